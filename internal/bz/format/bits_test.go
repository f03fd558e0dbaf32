package format

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func randomBytes(r *rand.Rand, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	return data
}

func bitAt(data []byte, bit int) uint64 {
	if bit >= 8*len(data) {
		return 0
	}
	return uint64(data[bit/8] >> (7 - bit%8) & 1)
}

func TestBits(t *testing.T) {
	data := randomBytes(rand.New(rand.NewPCG(1, 1)), 20)
	for bit := range 8*len(data) + 100 {
		want := uint64(0)
		for n := range MaxBits + 1 {
			if got := Bits(data, bit, n); got != want {
				t.Fatalf("%d bits at %d: got %x, want %x", n, bit, got, want)
			}
			want = want<<1 | bitAt(data, bit+n)
		}
	}
}

func TestBitWriter(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var w BitWriter
	var want []uint64
	for range 500 {
		value, n := r.Uint64(), r.IntN(MaxBits+1)
		w.WriteBits(value, n)
		for i := range n {
			want = append(want, value>>(n-1-i)&1)
		}
		data := randomBytes(r, 1+r.IntN(100))
		from := r.IntN(8 * len(data))
		n = max(8*len(data)-from-r.IntN(20), 0)
		w.CopyBits(data, from, n)
		for i := range n {
			want = append(want, bitAt(data, from+i))
		}
	}
	if w.Len() != len(want) || len(w.Bytes()) != (len(want)+7)/8 {
		t.Fatalf("%d bits in %d bytes, want %d bits", w.Len(), len(w.Bytes()), len(want))
	}
	for bit, value := range append(want, 0, 0, 0, 0, 0, 0, 0) {
		if bitAt(w.Bytes(), bit) != value {
			t.Fatalf("bit %d is wrong", bit)
		}
	}
}

func TestWrap(t *testing.T) {
	var w BitWriter
	w.WriteBits(0b101, 3)
	w.WriteBits(BlockMagic, MagicBits)
	w.WriteBits(0xc0ffee42_a_f, CRCBits+8)
	want := "BZh9" + "1AY&SY" + "\xc0\xff\xee\x42" + "\xa1\x77\x24\x53\x85\x09\x0c\x0f\xfe\xe4\x20"
	if got := Wrap(w.Bytes(), 3, w.Len()-4); !bytes.Equal(got, []byte(want)) {
		t.Errorf("got %x, want %x", got, want)
	}
}
