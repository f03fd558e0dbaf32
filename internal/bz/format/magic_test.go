package format

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// checkMagics holds both searches against trying every bit.
func checkMagics(t *testing.T, data []byte) (want []int) {
	t.Helper()
	for bit := 0; bit+MagicBits <= 8*len(data); bit++ {
		if found := Bits(data, bit, MagicBits); found == BlockMagic || found == EndMagic {
			want = append(want, bit)
		}
	}
	for from := range 8*len(data) + 300 {
		i, _ := slices.BinarySearch(want, from)
		if bit, ok := FindMagic(data, from); ok != (i < len(want)) || ok && bit != want[i] {
			t.Fatalf("FindMagic(%x, %d) = %d, %v; magics are at %v", data, from, bit, ok, want)
		}
	}
	if bit, ok := LastMagic(data); ok != (len(want) > 0) || ok && bit != want[len(want)-1] {
		t.Fatalf("LastMagic(%x) = %d, %v; magics are at %v", data, bit, ok, want)
	}
	return want
}

func TestMagicAtEveryOffset(t *testing.T) {
	noise := randomBytes(rand.New(rand.NewPCG(3, 3)), 100)
	for _, magic := range []uint64{BlockMagic, EndMagic} {
		for bit := range 8*probeSpan + 70 {
			var w BitWriter
			w.CopyBits(noise, 0, bit)
			w.WriteBits(magic, MagicBits)
			end := len(w.Bytes())
			w.CopyBits(noise, 0, bit%90)
			w.WriteBits(BlockMagic, MagicBits)
			w.CopyBits(noise, 0, 400)
			for want, n := range []int{end - 1, end, len(w.Bytes())} {
				if found := checkMagics(t, w.Bytes()[:n]); len(found) != want {
					t.Fatalf("%d magics in %d bytes, want %d", len(found), n, want)
				}
			}
		}
	}
}

func FuzzMagic(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte("BZh91AY&SY, and far enough on to be in another span, \x17rE8P\x90"))
	f.Fuzz(func(t *testing.T, data []byte) { checkMagics(t, data[:min(len(data), 300)]) })
}

func BenchmarkMagic(b *testing.B) {
	data := randomBytes(rand.New(rand.NewPCG(4, 4)), 1<<20)
	b.Run("first", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			FindMagic(data, 0)
		}
	})
	b.Run("last", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			LastMagic(data)
		}
	})
}
