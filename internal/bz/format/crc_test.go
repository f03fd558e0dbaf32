package format

import (
	"math/rand/v2"
	"testing"
)

func TestCRCCheckValue(t *testing.T) {
	if got := UpdateCRC(UpdateCRC(0, []byte("1234")), []byte("56789")); got != 0xfc891918 {
		t.Errorf("got %#x, which is not the published check value of CRC-32/BZIP2", got)
	}
	if got := CombineCRC(0x80000001, 0x10); got != 0x13 {
		t.Errorf("CombineCRC: got %#x", got)
	}
}

func TestFastCRCs(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	data := randomBytes(r, 20_000)
	for i := range 600 {
		n := i
		if i >= 400 {
			n = r.IntN(len(data) - 64)
		}
		p, crc := data[r.IntN(64):][:n], r.Uint32()
		if got, want := UpdateCRC(crc, p), ^updateBytewise(^crc, p); got != want {
			t.Fatalf("%d bytes: got %#x, want %#x", n, got, want)
		}
		if got, want := updateMirrored(crc, p[:n&^7]), updateBytewise(crc, p[:n&^7]); got != want {
			t.Fatalf("%d bytes, mirrored: got %#x, want %#x", n, got, want)
		}
	}
}

func TestShiftCRCJoinsTheCRCsOfTwoParts(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	data := randomBytes(r, 70_000)
	for _, cut := range []int{0, 1, 4464, 12_345, len(data) - 1, len(data)} {
		a, b := data[:cut], data[cut:]
		if got, want := ShiftCRC(UpdateCRC(0, a), int64(len(b)))^UpdateCRC(0, b), UpdateCRC(0, data); got != want {
			t.Errorf("cut at %d: got %#x, want %#x", cut, got, want)
		}
	}
	const long = 3 << 40
	if got, want := ShiftCRC(7, long), ShiftCRC(ShiftCRC(7, long-1), 1); got != want {
		t.Errorf("by %d bytes: got %#x, want %#x", int64(long), got, want)
	}
}

func BenchmarkCRC(b *testing.B) {
	data := make([]byte, 256<<10)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		UpdateCRC(0, data)
	}
}
