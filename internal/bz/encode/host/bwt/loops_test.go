package bwt

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/synth"
)

// These tests hold each loop against its twin, at every length up to a few vectors.

func TestListBits(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	var words []uint64
	count := 0
	for range 100 {
		word := []uint64{0, 1<<64 - 1, r.Uint64()}[r.IntN(3)]
		words, count = append(words, word), count+bits.OnesCount64(word)
		got, want := make([]uint32, count, count+8), make([]uint32, count)
		listBits(got, words)
		if listBitsGo(want, words); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestPlaceEntries(t *testing.T) {
	data := slices.Concat(synth.DNA(6, 30), synth.Random(6, 100))
	var positions []uint32
	for n := range 40 {
		positions = append(positions, uint32(2*n))
		next := new(pairTable)
		countPairs(next, positions, data)
		countsToStarts(next[:])
		got, want, wantNext := make([]uint64, n+1), make([]uint64, n+1), *next
		placeEntries(got, positions, data, next)
		if placeEntriesGo(want, positions, data, &wantNext); !slices.Equal(got, want) || *next != wantNext {
			t.Fatalf("got %x, want %x", got, want)
		}
	}
}

func randomEntries(r *rand.Rand, n int) []uint64 {
	entries := make([]uint64, n)
	for i := range entries {
		keys := []uint64{0, 1<<keyBits - 1, r.Uint64N(4), r.Uint64N(1 << keyBits)}
		entries[i] = entryOf(keys[r.IntN(len(keys))], r.IntN(positionMask))
	}
	return entries
}

func TestSortFewLeavesTheLaterEntries(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 10_000 {
		n := i % (fewEntries() + 1)
		src, got := randomEntries(r, networkEntries), randomEntries(r, networkEntries)
		if r.IntN(2) == 0 {
			got = src
		}
		want := slices.Clone(got)
		sortFewGo(want, src[:n])
		if sortFew(got, src[:n]); !slices.Equal(got, want) || !slices.IsSorted(got[:n]) {
			t.Fatalf("%d entries: got %x, want %x", n, got, want)
		}
	}
}

func TestPartitionLeavesTheLaterEntries(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for i := range 2000 {
		n := fewEntries() + 1 + i%50
		src, got := randomEntries(r, n), randomEntries(r, n+networkEntries)
		want, pivot := slices.Clone(got), src[r.IntN(n)]
		low, wantLow := partition(got, src, pivot), partitionGo(want, src, pivot)
		for _, side := range [][]uint64{got[:low], got[low:n], want[:low], want[low:n]} {
			slices.Sort(side)
		}
		if low != wantLow || !slices.Equal(got, want) {
			t.Fatalf("got %x with %d low, want %x with %d", got, low, want, wantLow)
		}
	}
}

func TestCommonLength(t *testing.T) {
	const period = 301
	for same := range 140 {
		data := synth.Periodic(3, 2*period, period)
		data[period+same]++
		for most := 1; most < 140; most++ {
			got, twin := commonLength(data, 0, period, most), commonLengthGo(data, 0, period, most)
			if want := min(same, most); got != want || twin != want {
				t.Fatalf("got %d and %d, want %d", got, twin, want)
			}
		}
	}
}

func TestLoopsOverRows(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	data := synth.Random(4, 1000)
	for n := 1; n < 100; n++ {
		rows := make([]uint32, n, n+networkEntries)
		for i, position := range r.Perm(len(data) - 2)[:n] {
			rows[i] = rowOf(data, uint32(position+2))
		}

		var got, want selection
		least := r.IntN(byteValues + 1)
		end := least + r.IntN(byteValues+1-least)
		if !slices.Equal(got[:selectRows(&got, rows, least, end)], want[:selectRowsGo(&want, rows, least, end)]) {
			t.Errorf("selecting from %d rows differs", n)
		}

		place := func(loop func(rows, sources []uint32, data []byte, next *[byteValues]uint32)) []uint32 {
			placed, next := make([]uint32, (byteValues+2)*n), new([byteValues]uint32)
			for value := range next {
				next[value] = uint32((value + 1) * n)
			}
			loop(placed, rows, data, next)
			return slices.Concat(placed, next[:])
		}
		if !slices.Equal(place(placeForward), place(placeForwardGo)) || !slices.Equal(place(placeBackward), place(placeBackwardGo)) {
			t.Errorf("placing %d rows differs", n)
		}

		for origin, original := range rows {
			got, want := make([]byte, len(rows)), make([]byte, len(rows))
			if lastColumn(got, rows, original) != origin || lastColumnGo(want, rows, original) != origin || !slices.Equal(got, want) {
				t.Fatalf("the column of %d rows, with the origin %d, differs", len(rows), origin)
			}
		}
	}
}
