package format

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestJoinAndSpliceAreCopyingBits(t *testing.T) {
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
			part.From, part.Bits = r.IntN(20), 8+r.IntN(300)
			for range bytesFor(part.End()) + r.IntN(2) {
				part.Data = append(part.Data, byte(r.Uint32())) // the bits past the end are not zeros
			}
			copied.CopyBits(part.Data, part.From, part.Bits)
		}
		joined.Join(parts, shuffled)
		dropped = append(dropped, joined.WholeBytes()...)
		joined.DropWholeBytes()
		if len(parts) > 0 && parts[0].From%8 == joined.Len() {
			copied.CopyBits(parts[0].Data, parts[0].From, parts[0].Bits)
			dropped = append(dropped, joined.Splice(parts[0])...)
		}
	}
	if !bytes.Equal(append(dropped, joined.Bytes()...), copied.Bytes()) || 8*len(dropped)+joined.Len() != copied.Len() {
		t.Error("the joined bits differ from the copied ones")
	}
}
