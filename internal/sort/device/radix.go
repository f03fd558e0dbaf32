package device

import (
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
)

const (
	// digits is how many values a digit of the stable radix sort has. There is a pass for each byte of the key.
	digits = 256
	// countedPerItem is how many keys an item of count_digits loads at once.
	countedPerItem = 16
)

// radix sorts evenly spread keys alone from their top digits down, and all else from the lowest digit up.
func (s sorter) radix() Plan {
	msd, lsd := s.msdScratch(), s.onesweepScratch()
	return Plan{
		Scratch: Around([]int64{s.keyBytes(), s.valueBytes(), s.surveyScratch()}, Plan{Scratch: msd}, Plan{Scratch: lsd}),
		run: func(q *gpu.Queue, data Data, scratch gpu.Buffers) {
			spare := Data{scratch[0], scratch[1]}
			ranks, done := s.survey(q, data.Keys, scratch[2])
			if !done && !s.msd(q, ranks, data.Keys, spare.Keys, scratch[3:]) {
				s.onesweep(q, ranks, data, spare, scratch[3:])
			}
		},
	}
}

func (s sorter) sweepTiling() sweepTiling {
	return s.Tuning.sweepFor(s.Len, s.Order.Size, s.ValueSize)
}

func (s sorter) sweepTiles() int {
	t := s.sweepTiling()
	return gpu.DivideUp(s.Len, t.Group*t.PerItem)
}

// A sweepRecipe is all that the stable radix sort's program depends on.
type sweepRecipe struct {
	keys                     keyKind
	tiling                   sweepTiling
	valueSize, counterTables int
}

func (s sorter) sweepRecipe() sweepRecipe {
	return sweepRecipe{s.keyKind(), s.sweepTiling(), s.ValueSize, s.Tuning.CounterTables}
}

func (r sweepRecipe) Source() gpu.Source {
	t := r.tiling
	macros := defines{
		"GROUP": t.Group, "PER_ITEM": t.PerItem, "ROUNDS": t.Rounds, "TILES_AHEAD": t.TilesAhead,
		"COUNTER_TABLES": r.counterTables, "COUNTED_PER_ITEM": countedPerItem,
	}
	if t.LookBack > 0 {
		macros["LOOK_BACK"] = t.LookBack
	}
	if size := r.valueSize; size > 0 {
		word := min(size&-size, 8)
		macros["VALUE_WORD"], macros["VALUE_WORDS"] = unsignedTypes[word], size/word
	}
	return capped(r.keys.source(macros, "digits", "tile_places", "onesweep"), t.Registers)
}

// onesweepScratch sizes the ledger of tile_places.cl, and the scratch memory of its scan.
func (s sorter) onesweepScratch() []int64 {
	passes, tiles := s.Order.Size, s.sweepTiles()
	if s.sweepTiling().LookBack > 0 {
		return []int64{wordBytes((passes + 1 + 2*tiles) * digits)}
	}
	return []int64{wordBytes(max(passes, tiles) * digits), primitive.ScanScratch}
}

// onesweep is the stable radix sort.
func (s sorter) onesweep(q *gpu.Queue, ranks sample, data, spare Data, scratch gpu.Buffers) {
	program, ledger, flip := s.programOf(q, s.sweepRecipe()), scratch[0], s.Order.Flip()
	grid := gpu.Groups(s.sweepTiles(), s.sweepTiling().Group)

	from, to := data, spare
	for turn, pass := range s.countDigits(q, program, ranks, data.Keys, ledger) {
		if s.sweepTiling().LookBack == 0 {
			q.Run(program, "count_tile_digits", grid, from.Keys, s.Len, flip, pass, ledger)
			primitive.Scan(q, ledger, grid.Groups*digits, scratch[1])
		}
		q.Run(program, "sweep", grid, from.Keys, from.Values, to.Keys, to.Values, s.Len, flip, pass, turn, ledger)
		from, to = to, from
	}
	if from != data {
		q.Copy(data.Keys, 0, from.Keys, 0, s.keyBytes())
		q.Copy(data.Values, 0, from.Values, 0, s.valueBytes())
	}
}

// countDigits starts the ledger, and returns the passes to make. If a digit does not vary in the sample, it waits
// for the counts to tell whether that pass can be left out.
func (s sorter) countDigits(q *gpu.Queue, program *gpu.Program, ranks sample, keys, ledger *gpu.Buffer) []int {
	const groupsPerUnit = 6
	t, passes, varying := s.sweepTiling(), []int{0, 1, 2, 3, 4, 5, 6, 7}[:s.Order.Size], ranks.varying()
	maySkip := ranks != nil && slices.ContainsFunc(passes, func(pass int) bool { return uint8(varying>>(8*pass)) == 0 })
	words := len(passes) * digits
	if t.LookBack > 0 {
		words += (1 + s.sweepTiles()) * digits // the tickets, and the first table of statuses
	} else if !maySkip {
		return passes // each counts for itself
	}
	zeroWords(q, ledger, words)
	q.Run(program, "count_digits", s.striding(t.Group*countedPerItem, t.Group, groupsPerUnit), keys, s.Len, s.Order.Flip(), ledger)
	if !maySkip {
		return passes
	}
	totals := readWords(q, ledger, len(passes)*digits)
	return slices.DeleteFunc(passes, func(pass int) bool {
		return slices.Contains(totals[pass*digits:][:digits], uint32(s.Len))
	})
}
