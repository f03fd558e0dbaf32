package probe

import (
	"bytes"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

// endless returns the start of a block that takes any bits after it for its symbols, until it is too long.
func endless() []byte {
	b := synth.FromData([]byte("abc"))
	b.Lengths = [][]byte{{2, 2, 1, 1, 2}, {2, 2, 1, 1, 2}} // the two codes of one bit leave no room for the end
	b.Selectors = make([]byte, format.MaxLength/format.GroupSize+1)
	var w format.BitWriter
	b.Write(&w)
	return w.Bytes()
}

func TestFalseBlocksCostTimeInProportion(t *testing.T) {
	good := synth.Blocks([]byte("good"))
	for name, junk := range map[string][]byte{"magic numbers": synth.Magics(10_000), "endless blocks": bytes.Repeat(endless(), 300)} {
		file := slices.Concat(junk, good)
		p := NewProber(bytes.NewReader(file), decode.Defaults())
		p.allowance = 1 << 20 // spending the whole of the first allowance takes seconds
		var found []int64
		size := 8 * int64(len(file))
		for bit, ok := p.Candidate(0, size); ok; bit, ok = p.Candidate(bit+1, size) {
			if _, good := p.Try(bit); good {
				found = append(found, bit)
			}
		}
		most := int64(50 * len(file))
		if name == "endless blocks" {
			most = int64(20 * len(file)) // with no allowance it is over 100 times
		}
		if !slices.Equal(found, []int64{8*int64(len(junk)) + HeaderBits}) || p.tried > most || p.Exhausted != (name == "endless blocks") {
			t.Errorf("%s: found %v, tried %d bytes of %d, exhausted: %v", name, found, p.tried, len(file), p.Exhausted)
		}
	}
}

func TestAMagicIsFoundAcrossEverySeam(t *testing.T) {
	for bit := 8*searchStep - 2*format.MagicBits; bit < 8*searchStep+8; bit++ {
		var w format.BitWriter
		w.CopyBits(make([]byte, 2*searchStep), 0, bit)
		w.WriteBits(format.BlockMagic, format.MagicBits)
		f := NewFile(bytes.NewReader(w.Bytes()), decode.Defaults())
		if found, ok := f.nextMagic(0, int64(bit)+1); !ok || found != int64(bit) {
			t.Errorf("at bit %d: found %d, %v", bit, found, ok)
		}
		if _, ok := f.nextMagic(0, int64(bit)); ok {
			t.Errorf("at bit %d: found past the limit", bit)
		}
	}
}

func TestTheBufferSlides(t *testing.T) {
	file := synth.Periodic(1, 5*format.MaxCompressed, 1009)
	f := NewFile(bytes.NewReader(file), decode.Defaults())
	for offset := 0; offset < len(file); offset += 100_000 {
		got := f.bytes(int64(offset), 100_001)
		if !bytes.Equal(got, file[offset:min(offset+100_001, len(file))]) || len(f.buffer) > 3*format.MaxCompressed {
			t.Fatalf("at byte %d: wrong bytes, or a buffer of %d", offset, len(f.buffer))
		}
	}
}
