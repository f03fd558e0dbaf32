package format

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestJoinIsCopyingBitsInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	shuffled := func(count int, do func(int)) {
		for _, i := range r.Perm(count) {
			do(i)
		}
	}
	var joined, copied BitWriter
	var dropped []byte
	for range 2000 {
		parts := make([]BitString, r.IntN(5))
		for i := range parts {
			part := &parts[i]
			part.Bits = 8 + r.IntN(300)
			for range bytesFor(part.Bits) + r.IntN(2) {
				part.Data = append(part.Data, byte(r.Uint32())) // the bits past the end are not zeros
			}
			copied.CopyBits(part.Data, 0, part.Bits)
		}
		joined.Join(parts, shuffled)
		dropped = append(dropped, joined.WholeBytes()...)
		joined.DropWholeBytes()
	}
	if !bytes.Equal(append(dropped, joined.Bytes()...), copied.Bytes()) || 8*len(dropped)+joined.Len() != copied.Len() {
		t.Error("the joined bits differ from the copied ones")
	}
}
