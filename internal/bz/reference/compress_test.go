package reference_test

import (
	"bytes"
	"compress/bzip2"
	"io"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

func TestCompressComesBackInTheStandardLibrary(t *testing.T) {
	for _, data := range [][]byte{nil, {7}, synth.Text(1, 120_000), synth.Runs(2, 900_000)} {
		got, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(reference.Compress(data, 1))))
		if err != nil || !bytes.Equal(got, data) {
			t.Errorf("%d bytes came back as %d, with the error %v", len(data), len(got), err)
		}
	}
}

func TestABlockTakesThePiecesThatStartBeforeItsBoundary(t *testing.T) {
	spacing := reference.CutSpacing(1)
	noRuns := bytes.Repeat([]byte("ab"), spacing)
	for _, c := range []struct{ overhang, before, run, wantSize, wantOverhang int }{
		{0, spacing, 9, spacing, 0},
		{0, spacing - 1, 3, spacing + 2, 2},
		{0, spacing - 1, 4, spacing + 3, 4},
		{0, spacing - 1, 600, spacing + 254, 4},
		{0, spacing - 6, 600, spacing + 504, 4},
		{4, spacing - 4, 9, spacing - 4, 0},
	} {
		data := slices.Concat(noRuns[:c.before], make([]byte, c.run), noRuns)
		if size, overhang := reference.NextCut(data, 1, c.overhang); size != c.wantSize || overhang != c.wantOverhang {
			t.Errorf("%+v: got the size %d and the overhang %d", c, size, overhang)
		}
	}
}

func TestTheSymbolMapNeverSpellsAMagicNumber(t *testing.T) {
	for shift := range 3 * format.MapWidth {
		data := synth.SpellingMagic(shift)
		hasMagic := func(alphabet []byte) bool {
			var w format.BitWriter
			format.WriteSymbolMap(&w, alphabet)
			_, found := format.FindMagic(w.Bytes(), 0)
			return found
		}
		plain := reference.Alphabet(data)
		guarded := reference.WithoutMagic(plain)
		if !hasMagic(plain) || hasMagic(guarded) || len(guarded) != len(plain)+1 {
			t.Errorf("shift %d: the alphabet %v became %v", shift, plain, guarded)
		}
		got, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(reference.Compress(data, 1))))
		if err != nil || !bytes.Equal(got, data) {
			t.Errorf("shift %d: got %v, %v", shift, got, err)
		}
	}
}
