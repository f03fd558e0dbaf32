package bzip2_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

func readPart(file io.ReaderAt, size int, part bzip2.Part, opts ...bzip2.Option) ([]byte, error) {
	r, err := bzip2.NewPartReader(file, int64(size), part, opts...)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// allParts returns each part's output, and all their errors.
func allParts(file []byte, count int, lines bool, opts ...bzip2.Option) (parts [][]byte, errs error) {
	for k := range count {
		part, err := readPart(bytes.NewReader(file), len(file), bzip2.Part{Number: k + 1, Count: count, Lines: lines}, opts...)
		parts, errs = append(parts, part), errors.Join(errs, err)
	}
	return parts, errs
}

func wantPartsToAddUp(t rapid.TB, l layout, count int, lines bool, opts ...bzip2.Option) [][]byte {
	t.Helper()
	parts, err := allParts(l.file, count, lines, opts...)
	wantOutput(t, slices.Concat(parts...), err, l.output)
	done := 0
	for k, part := range parts {
		if done += len(part); lines && done > 0 && done < len(l.output) && l.output[done-1] != '\n' {
			t.Fatalf("part %d of %d ends inside a line", k+1, count)
		}
	}
	return parts
}

func TestPartsAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, count := awkwardLayouts.Draw(t, "file"), rapid.IntRange(1, 40).Draw(t, "parts")
		wantPartsToAddUp(t, l, count, rapid.Bool().Draw(t, "lines"), bzip2.HostOnly())
	})
}

func TestPartsOfAMixedFile(t *testing.T) {
	onHostAndDevice(t, func(t *testing.T, where bzip2.Option) {
		wantPartsToAddUp(t, mixedLayout(), 5, false, where)
		wantPartsToAddUp(t, mixedLayout(), 9, true, where)
	})
}

func TestMorePartsThanBytes(t *testing.T) {
	l := layOut(nil, []*synth.BlockSpec{synth.HidingStreams(2), synth.FromData([]byte("a\nb"))}, blocksOfText(1, 30))
	wantPartsToAddUp(t, l, len(l.file)+7, false)
	wantPartsToAddUp(t, l, len(l.file)+7, true)
	got, err := readPart(bytes.NewReader(l.file), len(l.file), bzip2.Part{Number: math.MaxInt, Count: math.MaxInt})
	wantOutput(t, got, err, nil)
}

func TestPartsOfEveryCase(t *testing.T) {
	for _, c := range synth.Cases() {
		if c.Large {
			continue
		}
		for _, count := range []int{1, 2, 7} {
			parts, err := allParts(c.Data, count, count == 2, bzip2.IgnoreTrailingData())
			if err != nil && c.Verdict == synth.Good || err == nil && count == 1 && c.Verdict > synth.Trailing {
				t.Errorf("%s in %d parts: it is %v, and the error is %v", c.Name, count, c.Verdict, err)
			}
			// A stream's level and CRC go unchecked across parts, so a file with damage there may give more.
			if got := slices.Concat(parts...); err == nil && (!bytes.HasPrefix(got, c.Want) || c.Verdict != synth.Damaged && len(got) != len(c.Want)) {
				t.Errorf("%s in %d parts: they do not add up", c.Name, count)
			}
		}
	}
}

func TestAPartReadsLittleMoreThanItsShare(t *testing.T) {
	const count, atEachEnd = 4, 160 << 10 // a block to the start, 64 KiB of its chain, and a step of the search
	l := wideLayout()
	for k, want := range wantPartsToAddUp(t, l, count, false) {
		file := &meteredFile{data: l.file}
		got, err := readPart(file, len(l.file), bzip2.Part{Number: k + 1, Count: count})
		wantOutput(t, got, err, want)
		if each := len(l.file) / count; len(got) < each-40_000 || int(file.read.Load()) > each+2*atEachEnd {
			t.Errorf("part %d has %d bytes and read %d, where each has about %d", k+1, len(got), file.read.Load(), each)
		}
	}
}

// A part that followed its start's chain as far as the trailing data would refuse that start, and be empty.
func TestAPartLooksLittleAheadInAFileOfZeros(t *testing.T) {
	const count, size = 4, 600_000
	stream := layOut([]*synth.BlockSpec{synth.FromData(make([]byte, size))}).file
	parts, err := allParts(append(bytes.Repeat(stream, 4*count), 0), count, false, bzip2.IgnoreTrailingData())
	for _, part := range parts {
		wantOutput(t, part, err, make([]byte, 4*size))
	}
}

func TestAStreamAfterTrailingDataFailsAPart(t *testing.T) {
	l := layOut(blocksOfText(1, 100))
	_, err := allParts(slices.Concat(l.file, []byte("junk"), l.file), 2, false, bzip2.IgnoreTrailingData())
	if damage, ok := errors.AsType[*bzip2.DamageError](err); !ok || damage.Offset != int64(len(l.file)) || !strings.Contains(damage.Reason, "no stream") {
		t.Errorf("got %v", err)
	}
}

// The hidden streams form a chain only when the block before them leaves them on whole bytes.
func TestALongFalseChainFailsAPart(t *testing.T) {
	hiding, failed := synth.HidingStreams(3000), false
	for n := 1; n < 100 && !failed; n++ {
		l := layOut(append(blocksOfText(1, n), hiding, synth.FromData([]byte("after"))))
		got, err := readPart(bytes.NewReader(l.file), len(l.file), bzip2.Part{Number: 1, Count: 4})
		if failed = errors.As(err, new(*bzip2.DamageError)); !failed {
			wantOutput(t, got, err, l.output[:len(l.output)-len("after")])
		}
	}
	if !failed {
		t.Error("part 1 never noticed that part 2 starts inside a block")
	}
}

func TestDamageFailsAPart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := layOut(blocksOfText(3, 200), nil, blocksOfText(2, 100), blocksOfText(1, 300))
		at := rapid.IntRange(0, len(l.file)-1).Draw(t, "byte")
		if rapid.Bool().Draw(t, "cut") {
			l.file = l.file[:at]
		} else {
			l.file[at] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		}
		parts, err := allParts(l.file, rapid.IntRange(1, 12).Draw(t, "parts"), rapid.Bool().Draw(t, "lines"))
		whole, wholeErr := io.ReadAll(bzip2.NewReader(bytes.NewReader(l.file)))
		if wholeErr == nil { // cut between streams
			l.output = whole
		}
		if err == nil && !bytes.Equal(slices.Concat(parts...), l.output) {
			t.Fatal("the parts do not add up, and none failed")
		}
	})
}

func TestAPartChecksTheStreamsWithinIt(t *testing.T) {
	l := layOut(blocksOfText(1, 3000), blocksOfText(2, 100))
	l.file[len(l.file)-2] ^= 1
	got, err := readPart(bytes.NewReader(l.file), len(l.file), bzip2.Part{Number: 2, Count: 2})
	if len(got) != 200 || !errors.As(err, new(*bzip2.DamageError)) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
}

func TestPartsOfAMillionFalseMagics(t *testing.T) {
	l := layOut(blocksOfText(2, 100))
	file := &meteredFile{data: slices.Concat(l.file, aMillionMagics())}
	for number, want := range map[int]error{1: bzip2.ErrTrailingData, 2: nil} {
		if _, err := readPart(file, len(file.data), bzip2.Part{Number: number, Count: 2}); err != want {
			t.Errorf("part %d: %v", number, err)
		}
	}
	if file.read.Load() > 3*int64(len(file.data)) {
		t.Errorf("read %d bytes of %d", file.read.Load(), len(file.data))
	}
}

func TestPartErrors(t *testing.T) {
	l, second := wideLayout(), bzip2.Part{Number: 2, Count: 2}
	for _, part := range []bzip2.Part{{}, {Number: 0, Count: 2}, {Number: 3, Count: 2}, {Number: 1, Count: 2, Lines: true, Delimiter: "x"}} {
		if _, err := readPart(bytes.NewReader(l.file), len(l.file), part); !errors.Is(err, bzip2.ErrOption) {
			t.Errorf("%+v: %v", part, err)
		}
	}
	if got, err := readPart(bytes.NewReader(l.file), len(l.file), second, bzip2.WithMaxOutput(40_000)); len(got) != 40_000 || err != bzip2.ErrMaxOutput {
		t.Errorf("a limit gave %d bytes and %v", len(got), err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := readPart(bytes.NewReader(l.file), len(l.file), second, bzip2.WithContext(cancelled)); err != context.Canceled {
		t.Errorf("cancelling gave %v", err)
	}
	for _, at := range []int64{0, int64(len(l.file) / 2), int64(len(l.file) - 1)} {
		if _, err := readPart(failingFile{l.file, at, at + 1, io.ErrClosedPipe}, len(l.file), second); err != io.ErrClosedPipe {
			t.Errorf("a failed read at byte %d gave %v", at, err)
		}
	}
}
