package verify

import (
	"bytes"
	stdbzip2 "compress/bzip2"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/encode"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/host"
	plain "github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

// threeBlocksOfInput makes three blocks at level 1.
func threeBlocksOfInput() []byte {
	return slices.Concat(synth.Text(1, 90_000), synth.Runs(2, 60_000), synth.DNA(3, 120_000))
}

func TestWriterPasses(t *testing.T) {
	for name, where := range map[string]bzip2.Option{"host": bzip2.HostOnly(), "device": onDevice(gputest.Device(t))} {
		for blocks, input := range map[int64][]byte{0: nil, 1: []byte("a"), 3: threeBlocksOfInput()} {
			var calls int64
			got, err := Bzip2Writer(iotest.HalfReader(bytes.NewReader(input)), func(Bzip2Report) { calls++ }, where, bzip2.WithLevel(1))
			want := Bzip2Report{
				Blocks: blocks, Verified: blocks, ReferenceTime: got.ReferenceTime,
				InputBytes: int64(len(input)), OutputBytes: int64(len(plain.Compress(input, 1))),
			}
			if name == "host" {
				want.HostBlocks = blocks
			}
			if err != nil || got != want || calls != blocks {
				t.Errorf("%s: got %+v and %v after %d calls; want %+v", name, got, err, calls, want)
			}
		}
	}
}

func TestWriterNamesTheStageOfAPlantedFault(t *testing.T) {
	d, input := gputest.Device(t), synth.Text(1, 700)
	for stage := range device.Stages {
		t.Run(stage.String(), func(t *testing.T) {
			defer device.EngineFor(d, 0).PlantFault(stage)()
			report, err := Bzip2Writer(bytes.NewReader(input), nil, onDevice(d))
			e := wantMismatch(t, err)
			if e.Stage != stage.String() || e.Block != 0 || e.Offset != 0 || e.Device != (*ocl.Device)(d) || report.Blocks > 0 {
				t.Errorf("got %+v, %v", report, e)
			}
			if saved, err := io.ReadAll(stdbzip2.NewReader(bytes.NewReader(e.Stream))); !bytes.Equal(saved, input) {
				t.Errorf("the saved stream does not hold the input: %v", err)
			}
		})
	}
}

// A spoiler passes a stream on once all its bytes have arrived, after an edit.
type spoiler struct {
	bytes.Buffer
	size        int
	edit        func([]byte) []byte
	destination io.Writer
}

func (s *spoiler) Write(p []byte) (int, error) {
	if s.Buffer.Write(p); s.Len() == s.size {
		_, _ = s.destination.Write(s.edit(s.Bytes()))
	}
	return len(p), nil
}

func verifySpoiled(t *testing.T, input []byte, size int, where bzip2.Option, edit func([]byte) []byte) *BlockError {
	t.Helper()
	opts := []bzip2.Option{where, bzip2.WithLevel(1)}
	config, err := encode.Configure(opts...)
	if err != nil {
		t.Fatal(err)
	}
	v := newWriterVerifier(config, nil)
	return wantMismatch(t, v.run(bytes.NewReader(input), &spoiler{size: size, edit: edit, destination: &v.stream}, opts))
}

func flipping(bit int) func([]byte) []byte {
	return func(stream []byte) []byte {
		stream[bit/8] ^= 0x80 >> (bit % 8)
		return stream
	}
}

func TestWriterSeesEveryWrongBitAndLength(t *testing.T) {
	for _, input := range [][]byte{nil, []byte("banana")} {
		size := len(plain.Compress(input, 1))
		for bit := range 8 * size {
			_ = verifySpoiled(t, input, size, bzip2.HostOnly(), flipping(bit))
		}
		for length := range size {
			_ = verifySpoiled(t, input, size, bzip2.HostOnly(), func(stream []byte) []byte { return stream[:length] })
		}
		_ = verifySpoiled(t, input, size, bzip2.HostOnly(), func(stream []byte) []byte { return append(stream, 0) })
	}
}

func TestWriterNamesALaterBlockWhoseFaultDoesNotRepeat(t *testing.T) {
	d, input := gputest.Device(t), threeBlocksOfInput()
	stream := plain.Compress(input, 1)
	second := blocksOf(t, stream)[1].At
	e := verifySpoiled(t, input, len(stream), onDevice(d), flipping(int(second.Bit)+8*1000))
	if e.Block != 1 || e.Offset != second.Output || e.FirstDifference != 1000 || e.Device != (*ocl.Device)(d) ||
		!strings.Contains(e.Error(), "passes every stage") {
		t.Errorf("got %v", e)
	}
}

func TestDsnetCatchesAWrongBlockOfTheHosts(t *testing.T) {
	for name, cut := range map[string]host.Block{
		"other bytes": {Text: []byte("ward"), CRC: plainCRC([]byte("ward"))},
		"wrong CRC":   {Text: []byte("word")},
	} {
		b := expectedBlock{input: []byte("word")}
		if new(blockMaker).fill(&b, cut, 1); b.mismatch == "" {
			t.Errorf("%s: it passed", name)
		}
	}
}

func TestWriterErrorsThatAreNoMismatch(t *testing.T) {
	d, best := gputest.Device(t), gpu.Best
	defer func() { gpu.Best = best }()
	gpu.Best = func() *gpu.Device { return nil }
	defer cl.PlantFaults(func(call string) bool { return call == "clEnqueueNDRangeKernel" })()
	ctx, cancel := context.WithCancel(t.Context())
	stalling := readerFunc(func([]byte) (int, error) {
		cancel()
		<-t.Context().Done()
		return 0, io.EOF
	})
	for _, c := range []struct {
		src  io.Reader
		opts []bzip2.Option
		want error
	}{
		{strings.NewReader("word"), nil, ocl.ErrDevice},
		{strings.NewReader("word"), []bzip2.Option{onDevice(d)}, ocl.ErrDevice},
		{strings.NewReader("word"), []bzip2.Option{bzip2.SingleStream()}, bzip2.ErrOption},
		{iotest.ErrReader(io.ErrUnexpectedEOF), []bzip2.Option{bzip2.HostOnly()}, io.ErrUnexpectedEOF},
		{stalling, []bzip2.Option{bzip2.HostOnly(), bzip2.WithContext(ctx)}, context.Canceled},
	} {
		if _, err := Bzip2Writer(c.src, nil, c.opts...); !errors.Is(err, c.want) || errors.Is(err, ErrMismatch) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}

func TestWriterComparesBlocksBeforeTheInputEnds(t *testing.T) {
	const most = 50 // blocks, which is far more than a Writer with one thread holds
	input, stop := bytes.NewReader(synth.Periodic(1, most*100_000, 3)), errors.New("stop")
	var compared int64
	src := readerFunc(func(p []byte) (int, error) {
		if compared > 0 {
			return 0, stop
		}
		return input.Read(p[:50_000])
	})
	_, err := Bzip2Writer(src, func(r Bzip2Report) { compared = r.Blocks }, bzip2.HostOnly(), bzip2.WithLevel(1), bzip2.WithConcurrency(1))
	if err != stop {
		t.Errorf("got %v", err)
	}
}
