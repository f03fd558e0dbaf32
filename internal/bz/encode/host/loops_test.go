package host

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

// These tests hold each loop against its twin.

func TestCollapseStaysInItsRoom(t *testing.T) {
	for room := range 400 {
		data := synth.Runs(uint64(room), 300+5*room)
		for _, loop := range []func(dst, data []byte) (int, int){collapse, collapseGo} {
			dst := make([]byte, room+64)
			written, read := loop(dst[:room], data)
			want, _ := reference.CollapseRuns(data[:read], format.MaxLength)
			if !bytes.Equal(dst[:written], want) || slices.Max(dst[room:]) != 0 || room > 100 && read == 0 {
				t.Fatalf("with room for %d, %d bytes gave %x, want %x", room, read, dst, want)
			}
		}
	}
}

func TestFindHeads(t *testing.T) {
	var got, want heads
	for _, data := range [][]byte{synth.Runs(1, chunkBytes), synth.DNA(2, chunkBytes), synth.Random(3, chunkBytes)} {
		for n := 0; n <= chunkBytes; n += 16 {
			chunk, previous := data[:n], data[n%7]
			count := findHeads(&got, chunk, previous)
			if count != findHeadsGo(&want, chunk, previous) ||
				!slices.Equal(got.values[:count], want.values[:count]) || !slices.Equal(got.offsets[:count], want.offsets[:count]) {
				t.Fatalf("the heads of %x differ", chunk)
			}
		}
	}
}

func TestMoveToFront(t *testing.T) {
	list, wantList := newMTFList(nil), newMTFList(nil)
	for n := range 300 {
		for _, got := range [][]byte{synth.Text(uint64(n), n), synth.Random(uint64(n), n)} {
			want := slices.Clone(got)
			moveToFront(&list, got)
			moveToFrontGo(&wantList, want)
			if list != wantList || !bytes.Equal(got, want) {
				t.Fatalf("got %x and the list %x, want %x and %x", got, list, want, wantList)
			}
		}
	}
}

func TestWriteSymbols(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for n := range 200 {
		indices, offsets := synth.Random(uint64(n), n), make([]uint16, n)
		first := -1 - r.IntN(1<<r.IntN(21))
		var want []uint16
		for i, lastHead := 0, first; i < n; i++ {
			offsets[i] = uint16(max(lastHead+1, 0) + r.IntN(1<<r.IntN(10)))
			want = append(reference.AppendZeroRun(want, int(offsets[i])-lastHead-1), uint16(indices[i])+1)
			lastHead = int(offsets[i])
		}
		for _, loop := range []func([]uint16, []byte, []uint16, int) int{writeSymbols, writeSymbolsGo} {
			got := make([]uint16, len(want)+8)
			if got = got[:loop(got, indices, offsets, first)]; !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	}
}

func TestCountGroups(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	var h, twin histogram
	for groups := 1; groups < 20; groups++ {
		symbols, _ := randomGroups(r, groups)
		change := int32(1 - groups%2*2)
		countGroups(&h, symbols, change)
		countGroupsGo(&twin, symbols, change)
		got, want := make([]int, symbolSlots), make([]int, symbolSlots)
		h.read(got)
		if twin.read(want); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

// randomGroups returns symbol groups, and for each symbol code lengths that are close together, so that paths tie.
func randomGroups(r *rand.Rand, groups int) (symbols []uint16, tables [format.MaxTables][]byte) {
	distinct, longest := 1+r.IntN(format.MaxTableSymbols), 2+r.IntN(reference.LongestCode-1)
	for range groups*format.GroupSize - r.IntN(format.GroupSize) {
		symbols = append(symbols, uint16(r.IntN(distinct)))
	}
	for table := range tables {
		for range distinct {
			tables[table] = append(tables[table], byte(longest-r.IntN(2)))
		}
	}
	return padded(symbols), tables
}

func TestFindPaths(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for groups := 1; groups <= reference.PathGroups; groups++ {
		symbols, tables := randomGroups(r, groups)
		var s tableSearch
		s.setCosts(tables[:format.MinTables+r.IntN(format.MaxTables-format.MinTables+1)])
		got, want := make([]pathStep, groups), make([]pathStep, groups)
		findPaths(got, symbols, &s.costOf)
		if findPathsGo(want, symbols, &s.costOf); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestPackGroup(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for bit := range uint(500) {
		symbols, tables := randomGroups(r, 1)
		var table codeTable
		for symbol, length := range tables[0] {
			table.codes[symbol], table.lengths[symbol] = r.Uint32N(1<<length), uint32(length)
		}
		got := synth.Random(uint64(bit), 200)
		want := slices.Clone(got)
		end, wantEnd := packGroup(got, bit, groupOf(symbols, 0), &table), packGroupGo(want, bit, groupOf(symbols, 0), &table)
		if size := (end + 7) / 8; end != wantEnd || !bytes.Equal(got[:size], want[:size]) {
			t.Fatalf("got %x up to bit %d, want %x up to %d", got[:size], end, want[:size], wantEnd)
		}
	}
}
