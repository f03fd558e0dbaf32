package bzip2_test

import (
	"bytes"
	"io"
	"iter"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func errorOf[T any](_ T, err error) error { return err }

func lastErrorOf[T any](items iter.Seq2[T, error]) (last error) {
	for _, err := range items {
		last = err
	}
	return last
}

func TestEveryWayToDecodeGivesADamageError(t *testing.T) {
	l := layOut(blocksOfText(3, 1000))
	seeker := seekIn(t, l.file)
	l.file[(l.blocks[1].start+l.blocks[1].end)/16] ^= 4
	open := fixture{file: l.file}.open
	for name, err := range map[string]error{
		"Read":               errorOf(io.ReadAll(open())),
		"WriteTo":            errorOf(open().WriteTo(io.Discard)),
		"Check":              errorOf(open().Check()),
		"BuildIndex":         errorOf(open().BuildIndex()),
		"Blocks":             lastErrorOf(open().Blocks()),
		"Batches":            errorOf(readBatches(t, open(onDevice(gputest.Device(t))))),
		"a part":             errorOf(readPart(bytes.NewReader(l.file), len(l.file), bzip2.Part{Number: 1, Count: 1})),
		"ReadAt":             errorOf(seeker.ReadAt(make([]byte, 3000), 0)),
		"WriteRange":         errorOf(seeker.WriteRange(io.Discard, 0, 3000)),
		"SeekReader.Read":    errorOf(io.ReadAll(seeker)),
		"SeekReader.WriteTo": errorOf(seeker.WriteTo(io.Discard)),
	} {
		if damage, ok := err.(*bzip2.DamageError); !ok || damage.Block != 1 {
			t.Errorf("%s gave the %T %v", name, err, err)
		}
	}
}

func TestAShortWriteIsAnError(t *testing.T) {
	short := writerFunc(func(p []byte) (int, error) { return len(p) - 1, nil })
	for name, write := range everyWrite(t) {
		_, err := write(short)
		if err != io.ErrShortWrite {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestABlockOverOurLimitHasOneReasonAtAnyBit(t *testing.T) {
	long := blocksOfText(1, 100)[0]
	long.Padding = 2 * (format.MaxCompressed + 1000) / (len(long.Lengths) * len(long.Lengths[0]))
	aligned, shifted := layOut([]*synth.BlockSpec{long}), layOut(append(blocksOfText(1, 100), long))
	if shifted.blocks[1].start%8 == 0 {
		t.Fatal("the second block starts on a byte too")
	}
	for _, l := range []layout{aligned, shifted} {
		_, err := fixture{file: l.file}.open(bzip2.HostOnly()).Check()
		if damage, ok := err.(*bzip2.DamageError); !ok || damage.Reason != string(format.ErrCompressed) {
			t.Errorf("got %v", err)
		}
	}
}
