package bzip2_test

import (
	"bytes"
	"context"
	"io"
	"slices"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

func recoverFrom(t rapid.TB, file []byte, opts ...bzip2.Option) ([]byte, bzip2.Recovery) {
	t.Helper()
	var saved bytes.Buffer
	recovery, err := bzip2.Recover(&saved, bytes.NewReader(file), int64(len(file)), opts...)
	if err != nil || recovery.Size != int64(saved.Len()) {
		t.Fatalf("wrote %d bytes and reported %d: %v", saved.Len(), recovery.Size, err)
	}
	return saved.Bytes(), recovery
}

// without returns the output of the blocks that lie clear of a range of bytes.
func (l layout) without(from, to int) (output []byte) {
	for _, b := range l.blocks {
		if b.end <= 8*from || b.start >= 8*to {
			output = append(output, b.output...)
		}
	}
	return output
}

func TestRecoverLosesNothingOfAGoodFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := awkwardLayouts.Draw(t, "file")
		saved, recovery := recoverFrom(t, l.file)
		wantOutput(t, saved, nil, l.output)
		if len(recovery.Lost) > 0 || recovery.Blocks != int64(len(l.blocks)) {
			t.Fatalf("%+v", recovery)
		}
		// With no header it is the search that must pass over what lies inside blocks.
		saved, recovery = recoverFrom(t, l.file[4:])
		wantOutput(t, saved, nil, l.output)
		if len(recovery.Lost) != 1 || recovery.Lost[0].Offset != 0 {
			t.Fatalf("%+v", recovery)
		}
	})
}

func TestAZeroedSectorCostsOnlyItsBlocks(t *testing.T) {
	const sector = 4096
	l := wideLayout()
	onHostAndDevice(t, func(t *testing.T, where bzip2.Option) {
		for _, at := range []int{l.blocks[3].start / 8, l.blocks[25].start / 8} {
			at -= at % sector
			file := bytes.Clone(l.file)
			clear(file[at:][:sector])
			saved, recovery := recoverFrom(t, file, where)
			wantOutput(t, saved, nil, l.without(at, at+sector))
			first := slices.IndexFunc(l.blocks, func(b placedBlock) bool { return b.end > 8*at })
			offset, end := int64(l.blocks[first].start/8), int64(l.blocks[first+2].start+7)/8
			if first == 24 {
				end -= 4 // the next stream's header is good
			}
			if want := (bzip2.Loss{Offset: offset, Length: end - offset, OutputOffset: int64(first * 30_000), Reason: "no good block is here"}); !slices.Equal(recovery.Lost, []bzip2.Loss{want}) {
				t.Errorf("lost %+v, want %+v", recovery.Lost, want)
			}
		}
	})
}

func TestRecoverSurvivesAnyOneWound(t *testing.T) {
	text := blocksOfText(8, 300)
	l := layOut(text[:4], nil, text[4:5], text[5:])
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(l.file)).Draw(t, "from")
		to := rapid.IntRange(from, len(l.file)).Draw(t, "to")
		file := slices.Concat(l.file[:from], rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "inserted"), l.file[to:])
		saved, recovery := recoverFrom(t, file)
		if _, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(file))); (err == nil) != (len(recovery.Lost) == 0) && !bytes.Equal(saved, l.output) {
			t.Fatalf("a Reader says %v, and the losses are %+v", err, recovery.Lost)
		}
		for i, b := range l.blocks { // one that was touched may have come through by luck
			var found bool
			if saved, found = bytes.CutPrefix(saved, b.output); !found && (b.end <= 8*from || b.start >= 8*to) {
				t.Fatalf("block %d was lost", i)
			}
		}
		wantOutput(t, saved, nil, nil)
	})
}

func TestRecoverSaysWhatWasLost(t *testing.T) {
	text := blocksOfText(3, 100)
	l := layOut(text)
	size, end := int64(len(l.file)), int64(l.blocks[2].end/8)
	wrongCRC := synth.NewStream(9).Add(text...)
	wrongCRC.CRC ^= 1
	for name, c := range map[string]struct {
		file []byte
		want [3]int64 // offset, length and output offset
	}{
		"an empty file":      {nil, [3]int64{0, 0, 0}},
		"a damaged header":   {slices.Concat([]byte("BZh0"), l.file[4:]), [3]int64{0, 4, 0}},
		"no header":          {l.file[4:], [3]int64{0, 0, 0}},
		"data before it":     {slices.Concat([]byte("junk!"), l.file), [3]int64{0, 5, 0}},
		"data between":       {slices.Concat(l.file, []byte("junk!"), l.file), [3]int64{size, 5, 300}},
		"data after it":      {slices.Concat(l.file, []byte("junk!")), [3]int64{size, 5, 300}},
		"half an end":        {l.file[:size-5], [3]int64{end, size - 5 - end, 300}},
		"a wrong stream CRC": {wrongCRC.End().Bytes(), [3]int64{end, size - end, 300}},
	} {
		_, recovery := recoverFrom(t, c.file)
		if lost := recovery.Lost; len(lost) != 1 || c.want != [3]int64{lost[0].Offset, lost[0].Length, lost[0].OutputOffset} {
			t.Errorf("%s: lost %+v, want %v", name, lost, c.want)
		}
	}
}

func TestALevelThatIsTooLowLosesNothing(t *testing.T) {
	l := layOut([]*synth.BlockSpec{synth.FromColumn(synth.Random(1, 100_001), 0)})
	l.file[3] = '1'
	saved, recovery := recoverFrom(t, l.file)
	if wantOutput(t, saved, nil, l.output); len(recovery.Lost) > 0 {
		t.Errorf("lost %+v", recovery.Lost)
	}
}

func TestRecoverEveryCase(t *testing.T) {
	for _, c := range synth.Cases() {
		if c.Large {
			continue
		}
		saved, recovery := recoverFrom(t, c.Data)
		if !bytes.HasPrefix(saved, c.Want) || (len(recovery.Lost) == 0) != (c.Verdict == synth.Good) {
			t.Errorf("%s: saved %d bytes, of at least %d, and lost %+v", c.Name, len(saved), len(c.Want), recovery.Lost)
		}
	}
}

func TestRecoverPassesAMillionFalseMagics(t *testing.T) {
	l := layOut([]*synth.BlockSpec{synth.HidingMagics(1000)})
	file := &meteredFile{data: slices.Concat(aMillionMagics(), l.file)}
	var saved bytes.Buffer
	recovery, err := bzip2.Recover(&saved, file, int64(len(file.data)))
	wantOutput(t, saved.Bytes(), err, l.output)
	if len(recovery.Lost) != 1 || file.read.Load() > 3*int64(len(file.data)) {
		t.Errorf("read %d bytes of %d, and lost %+v", file.read.Load(), len(file.data), recovery.Lost)
	}
}

func TestRecoverReadsLittleAgainAfterBreaks(t *testing.T) {
	const breaks = 20_000
	l := layOut(blocksOfText(1, 20))
	file := &meteredFile{data: bytes.Repeat(append(l.file, "junk"...), breaks)}
	recovery, err := bzip2.Recover(io.Discard, file, int64(len(file.data)))
	if err != nil || recovery.Blocks != breaks || len(recovery.Lost) != breaks || file.read.Load() > 20*int64(len(file.data)) {
		t.Errorf("read %d bytes of %d, saved %d blocks and lost %d: %v", file.read.Load(), len(file.data), recovery.Blocks, len(recovery.Lost), err)
	}
}

func TestRecoverErrors(t *testing.T) {
	const from, to = 20 * 4096, 21 * 4096
	l := wideLayout()
	size := int64(len(l.file))
	var saved bytes.Buffer
	_, err := bzip2.Recover(&saved, failingFile{l.file, from, to, syscall.EIO}, size)
	wantOutput(t, saved.Bytes(), err, l.without(from, to))

	if _, err := bzip2.Recover(io.Discard, failingFile{l.file, from, to, io.ErrClosedPipe}, size); err != io.ErrClosedPipe {
		t.Errorf("a failed source gave %v", err)
	}
	if recovery, err := bzip2.Recover(io.Discard, bytes.NewReader(l.file), size, bzip2.WithMaxOutput(70_000)); recovery.Blocks != 2 || err != bzip2.ErrMaxOutput {
		t.Errorf("a limit gave %+v and %v", recovery, err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := bzip2.Recover(io.Discard, bytes.NewReader(l.file), size, bzip2.WithContext(cancelled)); err != context.Canceled {
		t.Errorf("cancelling gave %v", err)
	}
}
