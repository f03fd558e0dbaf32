package host_test

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/bz/encode/host"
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

func fibonacci(n int) []byte {
	a, b := []byte("a"), []byte("ab")
	for len(b) < n {
		a, b = b, slices.Concat(b, a)
	}
	return b[:n]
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
		{"fibonacci", fibonacci(n)},
		{"period2", synth.Periodic(5, n, 2)},
		{"period1001", synth.Periodic(6, n, 1001)},
		{"thrice", bytes.Repeat(synth.Text(7, n/3+7), 3)[:n]},
		{"halfPeriodic", slices.Concat(synth.Random(8, n/2), synth.Periodic(9, n-n/2, 7))},
	}
}

func TestStreamsAreThoseOfTheReference(t *testing.T) {
	var e host.Encoder
	for _, n := range []int{120_000, 0, 1, 2, 3, 49, 50, 51, 300, 1000, 7000} {
		for _, s := range samples(n) {
			if !bytes.Equal(compress(&e, s.data, 1), reference.Compress(s.data, 1)) {
				t.Errorf("%d bytes of %s differ", n, s.name)
			}
		}
	}
	for shift := range format.MapWidth {
		if data := synth.SpellingMagic(shift); !bytes.Equal(compress(&e, data, 1), reference.Compress(data, 1)) {
			t.Errorf("a symbol map that spells a magic number at bit %d differs", shift)
		}
	}
}

// repetitive draws a text that is made of a few byte values and of copies of its own parts.
func repetitive(t *rapid.T) []byte {
	values := rapid.SliceOfN(rapid.Byte(), 1, 5).Draw(t, "values")
	text := rapid.SliceOfN(rapid.SampledFrom(values), 1, 40).Draw(t, "start")
	for range rapid.IntRange(0, 8).Draw(t, "copies") {
		from := rapid.IntRange(0, len(text)-1).Draw(t, "from")
		for i := range rapid.IntRange(1, 600).Draw(t, "length") {
			text = append(text, text[from+i])
		}
		text = append(text, rapid.SliceOfN(rapid.SampledFrom(values), 0, 3).Draw(t, "between")...)
	}
	return bytes.Repeat(text, rapid.SampledFrom([]int{1, 1, 1, 2, 6}).Draw(t, "periods"))
}

func TestBWTIsThatOfTheReference(t *testing.T) {
	var e host.Encoder
	rapid.Check(t, func(t *rapid.T) {
		text := repetitive(t)
		want, wantOrigin := reference.BWT(text)
		got := make([]byte, len(text))
		if origin := e.BWT(got, text); origin != wantOrigin || !bytes.Equal(got, want) {
			t.Fatalf("got %q and %d, want %q and %d", got, origin, want, wantOrigin)
		}
	})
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
		if !bytes.Equal(compress(&e, data, 1), reference.Compress(data, 1)) {
			t.Error("the streams differ")
		}
	})
}
