package table_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/table"
	"github.com/blocksort/blocksort/internal/workers"
)

func TestAnyPieceOfJoinedStrings(t *testing.T) {
	w, keys := workers.NewTeam(t.Context(), 2), input.AwkwardStrings(3*workers.MinElements, 20, 1)
	texts, want := table.Strings(keys).Texts, strings.Join(keys, "")
	joined := texts.Join(w)
	if size := texts.Size(w); size != int64(len(want)) || joined.Offsets[len(keys)] != size {
		t.Fatalf("the size is %d, and the last offset %d; want %d", size, joined.Offsets[len(keys)], len(want))
	}
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.IntRange(0, len(want)-1).Draw(t, "start")
		piece := make([]byte, rapid.IntRange(1, len(want)-start).Draw(t, "length"))
		if joined.Write(piece, int64(start)); !strings.HasPrefix(want[start:], string(piece)) {
			t.Fatal("wrong bytes")
		}
	})
}

func TestAnyPieceOfPackedFields(t *testing.T) {
	const n = 3 * workers.MinElements
	signed, falling, want := make([]int64, n), make([]uint16, n), make([]uint64, n)
	for i := range n {
		signed[i], falling[i] = int64(i-100), uint16(1000+i%7)
		want[i] = uint64(i<<3 | (6 - i%7))
	}
	fields := []table.Field{
		table.Numbers(signed), table.Numbers(make([]float64, n)), table.Numbers(falling),
		table.Numbers(input.Make[int64](input.Uniform, n, 1)),
	}
	fields[2].Descending = true
	packed := table.Pack(workers.NewTeam(t.Context(), 2), table.Table{Len: n, Fields: fields})
	if packed.Fields() != 3 || packed.Width != 17+0+3 {
		t.Fatalf("%d fields were packed, into %d bits", packed.Fields(), packed.Width)
	}
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.IntRange(0, n-1).Draw(t, "start")
		piece := slices.Repeat([]uint64{1}, rapid.IntRange(1, n-start).Draw(t, "length"))
		if packed.Write(gpu.Bytes(piece), start); !slices.Equal(piece, want[start:][:len(piece)]) {
			t.Fatal("wrong codes")
		}
	})
}
