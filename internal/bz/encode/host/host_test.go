package host_test

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/bz/encode/host/assembly"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

// cut returns the blocks of data, which it gives to the Cutter `step` bytes at a time.
func cut(c *host.Cutter, data []byte, step int) (blocks []host.Block) {
	for write := range slices.Chunk(data, step) {
		for len(write) > 0 {
			used, full := c.Add(write)
			write = write[used:]
			if full {
				blocks = append(blocks, c.Take(nil))
			}
		}
	}
	if last := c.Take(nil); last.Size > 0 {
		blocks = append(blocks, last)
	}
	return blocks
}

func compress(e *host.Encoder, data []byte, level int) []byte {
	var w format.BitWriter
	w.BeginStream(level)
	var crc uint32
	out := bytes.Repeat([]byte{0xff}, 1000)
	for _, block := range cut(host.NewCutter(level, 0), data, 1<<16) {
		var bits int
		out, bits = e.Encode(out, block)
		w.CopyBits(out, 0, bits)
		crc = format.CombineCRC(crc, block.CRC)
	}
	w.EndStream(crc)
	return w.Bytes()
}

// copiesWithChanges returns copies of a string, each with another byte changed. That is the slowest kind of input that we
// know: it spends the allowance for sorting by comparison, and then has as many seeds for SA-IS as a text can have.
func copiesWithChanges(n int) []byte {
	const period = 700
	data := synth.Periodic(10, n, period)
	for i := range data {
		data[i] = data[i]/2 + byte(i%2*128)
	}
	for i := 0; i < n; i += period + 1 {
		data[i] ^= 1
	}
	return data
}

type sample struct {
	name string
	data []byte
}

// samples returns n bytes each of usual and of awkward input.
func samples(n int) []sample {
	return []sample{
		{"words", synth.Text(1, n)},
		{"bases", synth.DNA(2, n)},
		{"random", synth.Random(3, n)},
		{"runs", synth.Runs(4, n)},
		{"zeros", make([]byte, n)},
		{"fibonacci", synth.Fibonacci(n)},
		{"period2", synth.Periodic(5, n, 2)},
		{"period1001", synth.Periodic(6, n, 1001)},
		{"thrice", bytes.Repeat(synth.Text(7, n/3+7), 3)[:n]},
		{"changes", copiesWithChanges(n)},
		{"halfPeriodic", slices.Concat(synth.Random(8, n/2), synth.Periodic(9, n-n/2, 7))},
	}
}

// check holds both forms of the loops against the reference.
func check(t interface{ Errorf(string, ...any) }, e *host.Encoder, name string, data []byte, level int) {
	want := reference.Compress(data, level)
	for form := range assembly.Forms {
		if !bytes.Equal(compress(e, data, level), want) {
			t.Errorf("%s: %d bytes of %s differ", form, len(data), name)
		}
	}
}

func TestStreamsAreThoseOfTheReference(t *testing.T) {
	var e host.Encoder
	for _, n := range []int{120_000, 0, 1, 2, 3, 49, 50, 51, 300, 1000, 7000} {
		for _, s := range samples(n) {
			check(t, &e, s.name, s.data, 1)
		}
	}
	for shift := range format.MapWidth {
		check(t, &e, "a symbol map that spells a magic number", synth.SpellingMagic(shift), 1)
	}
}

func TestLongestBlocksAreThoseOfTheReference(t *testing.T) {
	inputs := samples(format.MaxLength + 1000)
	if os.Getenv("BLOCKSORT_TEST_FULL") == "" {
		inputs = inputs[:1]
	}
	var e host.Encoder
	for _, s := range inputs {
		check(t, &e, s.name, s.data, format.MaxLevel)
	}
}

func TestMixturesAreThoseOfTheReference(t *testing.T) {
	var e host.Encoder
	all := samples(3000)
	rapid.Check(t, func(t *rapid.T) {
		var data []byte
		for range rapid.IntRange(1, 8).Draw(t, "parts") {
			part := all[rapid.IntRange(0, len(all)-1).Draw(t, "sample")].data
			data = append(data, part[rapid.IntRange(0, len(part)).Draw(t, "from"):]...)
		}
		check(t, &e, "a mixture", data, 1)
	})
}

func TestAnEncoderNeedsUnder11MiB(t *testing.T) {
	liveBytes := func() int {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	var blocks []host.Block
	for _, s := range samples(format.MaxLength) {
		blocks = append(blocks, cut(host.NewCutter(format.MaxLevel, 0), s.data, len(s.data))...)
	}
	slices.SortFunc(blocks, func(a, b host.Block) int { return len(a.Text) - len(b.Text) }) // so that it grows often
	before := liveBytes()
	e, out := new(host.Encoder), []byte(nil)
	for _, block := range blocks {
		out, _ = e.Encode(out, block)
	}
	if used := liveBytes() - before; used > 11<<20 {
		t.Errorf("it holds %d bytes, with its output", used)
	}
	runtime.KeepAlive([]any{e, out, blocks})
}

func TestMTFIsThatOfTheReference(t *testing.T) {
	for _, s := range samples(5000) {
		got := make([]byte, len(s.data))
		if host.MTF(got, s.data); !bytes.Equal(got, reference.MTF(s.data)) {
			t.Errorf("%s differs", s.name)
		}
	}
}

func TestCutsAreThoseOfTheReference(t *testing.T) {
	noRuns := bytes.Repeat([]byte("xy"), reference.CutSpacing(1)/2)
	rapid.Check(t, func(t *rapid.T) {
		var data []byte
		for range 2 { // the runs lie around the boundaries
			data = append(data, noRuns[rapid.IntRange(0, 40).Draw(t, "short"):]...)
			for range rapid.IntRange(0, 12).Draw(t, "runs") {
				length := rapid.SampledFrom([]int{1, 2, 3, 4, 5, 12, 254, 255, 256, 258, 259, 510, 3000}).Draw(t, "length")
				data = append(data, bytes.Repeat([]byte{rapid.ByteRange(0, 2).Draw(t, "value")}, length)...)
			}
		}
		overhang := rapid.IntRange(0, 4).Draw(t, "overhang")
		step := rapid.SampledFrom([]int{1, 17, 255, 4096, len(data)}).Draw(t, "step")
		for i, got := range cut(host.NewCutter(1, overhang), data, step) {
			var size int
			size, overhang = reference.NextCut(data, 1, overhang)
			text, _ := reference.CollapseRuns(data[:size], format.MaxLength)
			if got.Size != size || !bytes.Equal(got.Text, text) || got.CRC != format.UpdateCRC(0, data[:size]) {
				t.Fatalf("block %d has %d bytes and a text of %d, want %d and %d", i, got.Size, len(got.Text), size, len(text))
			}
			data = data[size:]
		}
		if len(data) > 0 {
			t.Fatalf("%d bytes are in no block", len(data))
		}
	})
}

func FuzzAgainstTheReference(f *testing.F) {
	for _, s := range samples(200) {
		f.Add(s.data, byte(0))
	}
	var e host.Encoder
	f.Fuzz(func(t *testing.T, data []byte, copies byte) {
		data = slices.Concat(bytes.Repeat(data[:min(len(data), 100)], int(copies)), data)
		check(t, &e, "the input", data, 1)
	})
}
