package bzip2_test

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

// A layout is a file whose blocks' places are known from writing it.
type layout struct {
	file, output []byte
	blocks       []placedBlock
}

type placedBlock struct {
	start, end int // in bits
	output     []byte
}

// layOut writes a file of these streams.
func layOut(streams ...[]*synth.BlockSpec) layout {
	var s synth.Stream
	var l layout
	for i, blocks := range streams {
		s.Begin(9 - i%2)
		for _, b := range blocks {
			start := s.Len()
			l.blocks = append(l.blocks, placedBlock{start, s.Add(b).Len(), b.Output})
		}
		s.End()
	}
	l.file, l.output = s.Bytes(), s.Output
	return l
}

func blocksOfText(count, size int) (blocks []*synth.BlockSpec) {
	for i := range count {
		blocks = append(blocks, synth.FromData(synth.Text(uint64(i), size)))
	}
	return blocks
}

// awkwardBlocks have lines of every length, newlines at their edges, and false magic numbers.
var awkwardBlocks = sync.OnceValue(func() []*synth.BlockSpec {
	blocks := append(blocksOfText(3, 700), synth.HidingMagics(1), synth.HidingMagics(30), synth.HidingStreams(1), synth.HidingStreams(5))
	for _, data := range []string{"\n", "\n\n\n", "x", "ends a line\n", "\nstarts one", "no newline at all"} {
		blocks = append(blocks, synth.FromData([]byte(data)))
	}
	return append(blocks, synth.FromData(bytes.Repeat([]byte("long line "), 300)), synth.FromData(synth.Runs(1, 5000)))
})

var awkwardLayouts = rapid.Custom(func(t *rapid.T) layout {
	stream := rapid.SliceOfN(rapid.SampledFrom(awkwardBlocks()), 0, 6)
	return layOut(rapid.SliceOfN(stream, 1, 6).Draw(t, "streams")...)
})

// mixedLayout has empty streams and each awkward block.
func mixedLayout() layout {
	return layOut(nil, awkwardBlocks()[:8], nil, nil, awkwardBlocks()[8:9], awkwardBlocks()[9:], nil)
}

// wideLayout has 40 blocks of 30 KB that do not compress, so that it is far longer than a part's look ahead.
var wideLayout = sync.OnceValue(func() layout {
	var blocks []*synth.BlockSpec
	for i := range 40 {
		blocks = append(blocks, synth.FromColumn(synth.Random(uint64(i), 30_000), i)) // which saves sorting
	}
	return layOut(blocks[:25], blocks[25:26], blocks[26:])
})

// aMillionMagics returns that many false magic numbers, or fewer for the race detector's pass.
func aMillionMagics() []byte {
	if testing.Short() {
		return synth.Magics(50_000)
	}
	return synth.Magics(1_000_000)
}

// onHostAndDevice runs a test with the option for each.
func onHostAndDevice(t *testing.T, test func(t *testing.T, where bzip2.Option)) {
	t.Run("host", func(t *testing.T) { test(t, bzip2.HostOnly()) })
	t.Run("device", func(t *testing.T) { test(t, bzip2.WithDevices((*ocl.Device)(gputest.Device(t)))) })
}

// A meteredFile counts the bytes that are read from it.
type meteredFile struct {
	data []byte
	read atomic.Int64
}

func (f *meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := bytes.NewReader(f.data).ReadAt(p, offset)
	f.read.Add(int64(n))
	return n, err
}

// A failingFile cannot be read from one byte to before another.
type failingFile struct {
	data     []byte
	from, to int64
	err      error
}

func (f failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset < f.to && offset+int64(len(p)) > f.from {
		return 0, f.err
	}
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func wantOutput(t rapid.TB, got []byte, err error, want []byte) {
	t.Helper()
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes and the error %v, want %d others and none", len(got), err, len(want))
	}
}

func wantReads(t rapid.TB, r io.Reader, want []byte) {
	t.Helper()
	got, err := io.ReadAll(r)
	wantOutput(t, got, err, want)
}
