package host_test

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

const firstBlock = 32 // the bit where a file's first block starts

// A checker compares a Decoder with the reference stages. Tests reuse it, to show that nothing that one block leaves
// in the Decoder affects the next.
type checker struct {
	decoder host.Decoder
	block   host.Decoded
	spare   []byte
}

// decode fails t unless the Decoder, with and without assembly, agrees with the reference.
func (w *checker) decode(t *testing.T, data []byte, bit int) (reference.Stages, error) {
	t.Helper()
	want, wantErr := reference.Trace(data, bit)
	if _, damage := wantErr.(format.Damage); wantErr != nil && !damage && wantErr != io.ErrUnexpectedEOF {
		t.Fatalf("bit %d: an error of no known kind: %v", bit, wantErr)
	}
	for form := range host.Forms {
		b := &w.block
		if err := w.decoder.Decode(data, bit, b); err != wantErr {
			t.Fatalf("bit %d, %s: got %v, want %v", bit, form, err, wantErr)
		}
		if wantErr == nil && (b.End != want.End || b.CRC != want.CRC || b.Length != len(want.Text) ||
			b.Size != len(want.Output) || !bytes.Equal(b.Bytes(&w.spare), want.Output)) {
			t.Fatalf("bit %d, %s: the block differs from the reference's", bit, form)
		}
	}
	return want, wantErr
}

// decodeAll decodes at every magic number, true or false. It returns the output of
// the good blocks that do not lie inside another.
func (w *checker) decodeAll(t *testing.T, data []byte) (output []byte) {
	t.Helper()
	end := 0
	for bit, ok := format.FindMagic(data, 0); ok; bit, ok = format.FindMagic(data, bit+1) {
		if stages, err := w.decode(t, data, bit); err == nil && bit >= end {
			output, end = append(output, stages.Output...), stages.End
		}
	}
	return output
}

func TestCases(t *testing.T) {
	var w checker
	for _, c := range synth.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			output := w.decodeAll(t, c.Data)
			if !bytes.HasPrefix(output, c.Want) || c.Verdict == synth.Good && len(output) != len(c.Want) {
				t.Errorf("got %d bytes, which are not the %d wanted", len(output), len(c.Want))
			}
		})
	}
}

func TestDamageIsNamed(t *testing.T) {
	for name, want := range map[string]string{
		"origin one past the last row":                   "origin is past its end",
		"origin of all ones":                             "origin is beyond",
		"empty symbol map":                               "symbol map is empty",
		"block with no bytes":                            "origin is past its end",
		"1 table":                                        "number of Huffman tables",
		"7 tables":                                       "number of Huffman tables",
		"no selectors":                                   "no selectors",
		"one selector too few":                           "more symbols than its selectors",
		"surplus selector names no table":                "a selector names",
		"bits fall in an incomplete code's gap":          "match no Huffman code",
		"length steps to 0 and back":                     "not from 1 to 20",
		"length steps to 21 and back":                    "not from 1 to 20",
		"zero run of 2 to the 64":                        "longer than",
		"zero runs that add up to just over 2 to the 32": "longer than",
		"one byte too long for level 9":                  "longer than",
		"block ends before a run's count":                "no count",
		"block of zeros ends before a run's count":       "no count",
		"wrong CRC on a block that expands":              "CRC",
		"randomised flag set by mistake":                 "CRC",
		synth.OverOurLimit:                               "8 MiB",
	} {
		data := synth.Cases()[slices.IndexFunc(synth.Cases(), func(c synth.Case) bool { return c.Name == name })].Data
		var d host.Decoder
		var err error
		for b := (host.Decoded{End: firstBlock}); err == nil; {
			err = d.Decode(data, b.End, &b)
		}
		if damage, _ := errors.AsType[format.Damage](err); !bytes.Contains([]byte(damage), []byte(want)) {
			t.Errorf("%s: got %v, want damage that says %q", name, err, want)
		}
	}
}

func TestMutatedFiles(t *testing.T) {
	var w checker
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 2000 {
		if i%8 == 0 {
			w = checker{} // so that its buffers grow again
		}
		// What follows a block decides whether the assembly may read it to its end.
		w.decodeAll(t, append(synth.Mutate(r), make([]byte, 200*r.IntN(2))...))
	}
}

// On a prefix of a block, the decoder either says that it needs more input or gives the whole block's result.
func TestEveryPrefix(t *testing.T) {
	var w checker
	r := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		data := synth.Mutate(r)
		data = data[:min(len(data), 600)]
		whole, wholeErr := w.decode(t, data, firstBlock)
		for n := range data {
			_, err := w.decode(t, data[:n:n], firstBlock)
			if err != wholeErr && err != io.ErrUnexpectedEOF || wholeErr == nil && (err == nil) != (8*n >= whole.End) {
				t.Fatalf("%d bytes of %x give %v, and all of them %v", n, data, err, wholeErr)
			}
		}
	}
}

// Each size meets a new Decoder, whose buffers must grow part way through the block.
func TestGrowth(t *testing.T) {
	for size := 1; size < 400_000; size += 1 + size/2 {
		for _, sample := range []func(uint64, int) []byte{synth.Text, synth.Runs, synth.Random} {
			b := synth.FromColumn(sample(1, size), size/2)
			for form := range host.Forms {
				var block host.Decoded
				err := new(host.Decoder).Decode(synth.NewStream(9).Add(b).End().Bytes(), firstBlock, &block)
				if (err == nil) != (b.Output != nil) || err == nil && !bytes.Equal(block.Bytes(new([]byte)), b.Output) {
					t.Fatalf("size %d, %s: wrong output, with error %v", size, form, err)
				}
			}
		}
	}
}

func TestWaitingBlockIsSmall(t *testing.T) {
	var w checker
	for size := 2<<20 - 700; size < 2<<20+200; size += 100 {
		w.decodeAll(t, synth.Blocks(append(make([]byte, size-5000), synth.Text(1, 5000)...)))
		if w.block.Size != size || w.block.Held() > 2<<20 {
			t.Errorf("a block of %d bytes has size %d, and holds %d", size, w.block.Size, w.block.Held())
		}
	}
}

func TestSteadyDecodingAllocatesNothing(t *testing.T) {
	data := synth.Blocks(synth.Text(1, 50_000), []byte("tiny"), make([]byte, 3<<20), synth.Runs(1, 200_000))
	var w checker
	allocations := testing.AllocsPerRun(20, func() {
		w.block.End = firstBlock
		for range 4 {
			if err := w.decoder.Decode(data, w.block.End, &w.block); err != nil {
				t.Fatal(err)
			}
			w.block.Bytes(&w.spare)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations for four blocks", allocations)
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range synth.Cases() {
		if len(c.Data) < 1000 && !c.Large {
			f.Add(c.Data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var w checker
		stages, _ := w.decode(t, data, firstBlock)
		if stages.Output != nil { // mend the CRC, to compare the output too
			var mended format.BitWriter
			mended.CopyBits(data, 0, firstBlock+format.MagicBits)
			mended.WriteBits(uint64(stages.CRC), format.CRCBits)
			mended.CopyBits(data, mended.Len(), 8*len(data)-mended.Len())
			if _, err := w.decode(t, mended.Bytes(), firstBlock); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func FuzzMutate(f *testing.F) {
	f.Add(uint64(1), uint8(200))
	f.Fuzz(func(t *testing.T, seed uint64, padding uint8) {
		new(checker).decodeAll(t, append(synth.Mutate(rand.New(rand.NewPCG(seed, 0))), make([]byte, padding)...))
	})
}

func BenchmarkDecode(b *testing.B) {
	const full = format.MaxLength - 1000
	for _, sample := range []struct {
		name string
		data []byte
	}{
		{"text", synth.Text(1, full)}, {"dna", synth.DNA(1, full-50_000)}, {"random", synth.Random(1, full)},
		{"runs", synth.Runs(1, full)}, {"periodic", synth.Periodic(1, full, 1757)},
		{"1kB", synth.Text(1, 1000)}, {"tiny", []byte("line 1234\n")},
	} {
		file := synth.Blocks(sample.data)
		for form := range host.Forms {
			b.Run(sample.name+"/"+form, func(b *testing.B) {
				var w checker
				b.SetBytes(int64(len(sample.data)))
				for b.Loop() {
					if err := w.decoder.Decode(file, firstBlock, &w.block); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		b.Run(sample.name+"/standard library", func(b *testing.B) {
			b.SetBytes(int64(len(sample.data)))
			for b.Loop() {
				if _, err := io.Copy(io.Discard, bzip2.NewReader(bytes.NewReader(file))); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
