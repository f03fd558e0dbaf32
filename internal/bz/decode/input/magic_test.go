package input

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// readSome returns an Input that has read so many bytes of a file, which starts at an offset.
func readSome(t rapid.TB, source *Source, start, size int64) (*Input, View) {
	in := New(source, Config{Context: background, Start: start})
	view, err := in.Await(size)
	if err != nil {
		t.Fatal(err)
	}
	return in, view
}

// withMagics returns zeros with block magic numbers at some bits, which are in order and do not overlap.
func withMagics(size int, bits []int64) []byte {
	var w format.BitWriter
	zeros := make([]byte, size)
	for _, bit := range bits {
		w.CopyBits(zeros, 0, int(bit)-w.Len())
		w.WriteBits(format.BlockMagic, format.MagicBits)
	}
	return append(w.Bytes(), zeros[len(w.Bytes()):]...)
}

func TestMagicNumbersAreFoundAroundEveryPagesEdge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var magics []int64
		for edge := range int64(3) {
			if rapid.Bool().Draw(t, "has one") {
				magics = append(magics, 8*(edge+1)*PageSize+rapid.Int64Range(-120, 60).Draw(t, "bit"))
			}
		}
		file := withMagics(3*PageSize+100, magics)
		source := &Source{Reader: io.MultiReader(bytes.NewReader(file), stalled{})}
		in, view := readSome(t, source, 0, int64(len(file)))
		defer in.Close()

		var found []int64
		for bit, ok := view.NextMagic(0, 8*view.Size); ok; bit, ok = view.NextMagic(bit+1, 8*view.Size) {
			found = append(found, bit)
			if _, early := view.NextMagic(bit-100, bit); early || view.Bits(bit, format.MagicBits) != format.BlockMagic {
				t.Fatalf("the one at bit %d is found too early, or reads wrongly", bit)
			}
		}
		if !slices.Equal(found, magics) {
			t.Fatalf("found %v, want %v", found, magics)
		}

		// A Finder that sees the input grow by any steps always knows the last magic number that has arrived.
		var finder Finder
		for _, size := range slices.Sorted(slices.Values(rapid.SliceOfN(sizesNearEdges, 1, 6).Draw(t, "sizes"))) {
			partial, want := view, int64(0)
			partial.Size = size
			for _, bit := range magics {
				if bit+format.MagicBits <= 8*size {
					want = bit
				}
			}
			finder.Update(&partial)
			if got := finder.CompleteBefore(0, 8*size); got != want {
				t.Fatalf("%d bytes are complete before bit %d, want %d", size, got, want)
			}
		}
	})
}

var sizesNearEdges = rapid.Custom(func(t *rapid.T) int64 {
	return rapid.Int64Range(1, 3).Draw(t, "page")*PageSize + rapid.Int64Range(-20, 20).Draw(t, "byte")
})

func TestACandidateEndsAtTheNextMagicNumberOrAsLateAsABlockCan(t *testing.T) {
	const size, most = 2 * format.MaxOrdinaryCompressed, format.MaxOrdinaryCompressed
	source := &Source{Reader: io.MultiReader(bytes.NewReader(withMagics(size, []int64{35, 803})), stalled{})}
	in, view := readSome(t, source, 0, size)
	defer in.Close()
	finder := Finder{View: view}
	for from, want := range map[int64][2]int64{0: {35, 803}, 36: {803, 8 * (100 + most)}, 804: {}} {
		if start, end, _ := finder.FirstCandidate(from, 8*size); [2]int64{start, end} != want {
			t.Errorf("from bit %d: %d to %d, want %v", from, start, end, want)
		}
	}
	if got := finder.CompleteBefore(0, 803); got != 8*(size-most) {
		t.Errorf("complete before bit %d", got)
	}
	if near, far := finder.Reach(0, 36, 0), finder.Reach(0, 36, 1); near != 107 || far != 4+most {
		t.Errorf("a device needs %d bytes if it passes no false candidate, and %d if it passes one", near, far)
	}
}
