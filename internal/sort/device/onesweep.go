package device

import (
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
)

const (
	// sweepRadix is how many values a digit of the stable radix sort has.
	sweepRadix = 256
	// digitCountPerItem is how many keys a work-item of count_digits loads at once.
	digitCountPerItem = 16
)

// A sweepSorter runs the stable radix sort of onesweep.cl. It makes a pass for each byte of the key, from the lowest up.
type sweepSorter struct {
	sorter
	tuning sweepTuning
}

func newSweepSorter(s sorter) sweepSorter {
	return sweepSorter{s, s.Tuning.sweepFor(s.Len, s.Order.Size, s.ValueSize)}
}

func (s sweepSorter) tiles() int      { return gpu.DivideUp(s.Len, s.tuning.tileLen()) }
func (s sweepSorter) looksBack() bool { return s.tuning.LookBack > 0 }

// scratch sizes Counters for the layouts that tile_places.cl describes.
func (s sweepSorter) scratch() ScratchSizes {
	sizes := ScratchSizes{SpareKeys: s.keyBytes(), SpareValues: s.valueBytes()}
	passes := s.Order.Size
	if s.looksBack() {
		sizes.Counters = wordBytes((passes + 1 + 2*s.tiles()) * sweepRadix)
	} else {
		sizes.Counters = wordBytes(max(passes, s.tiles()) * sweepRadix)
		sizes.ScanSums = primitive.ScanScratch
	}
	return sizes
}

// sort sorts the data in place. `codes` is the survey's sample, or nil if there was no survey.
func (s sweepSorter) sort(q *gpu.Queue, data Data, codes sample, scratch Scratch) {
	program, flip := s.programOf(q, s.recipe()), s.Order.Flip()
	grid := gpu.Groups(s.tiles(), s.tuning.GroupSize)

	from, to := data, Data{Keys: scratch.SpareKeys, Values: scratch.SpareValues}
	for passesDone, pass := range s.countDigits(q, program, data.Keys, codes, scratch.Counters) {
		if !s.looksBack() {
			q.Run(program, "count_tile_digits", grid, from.Keys, s.Len, flip, pass, scratch.Counters)
			primitive.Scan(q, scratch.Counters, s.tiles()*sweepRadix, scratch.ScanSums)
		}
		q.Run(program, "sweep", grid, from.Keys, from.Values, to.Keys, to.Values, s.Len, flip, pass, passesDone, scratch.Counters)
		from, to = to, from
	}
	if from != data {
		q.Copy(data.Keys, 0, from.Keys, 0, s.keyBytes())
		q.Copy(data.Values, 0, from.Values, 0, s.valueBytes())
	}
}

// countDigits counts the digits of all passes, if anything needs those totals, and returns the passes to make.
//
// The look-back needs the totals on the device. The host needs them if a digit does not vary in the sample: it then
// reads them back, and leaves out each pass in which all keys have the same digit.
func (s sweepSorter) countDigits(q *gpu.Queue, program *gpu.Program, keys *gpu.Buffer, codes sample, counters *gpu.Buffer) []int {
	const groupsPerUnit = 6
	passes := []int{0, 1, 2, 3, 4, 5, 6, 7}[:s.Order.Size]
	varying := codes.varyingBits()
	maySkip := codes != nil && slices.ContainsFunc(passes, func(pass int) bool { return uint8(varying>>(8*pass)) == 0 })
	if !maySkip && !s.looksBack() {
		return passes
	}

	words := len(passes) * sweepRadix
	if s.looksBack() {
		words += (1 + s.tiles()) * sweepRadix // the counts of taken tiles, and the first table of statuses
	}
	zeroWords(q, counters, words)
	grid := s.stridingGrid(s.tuning.GroupSize*digitCountPerItem, s.tuning.GroupSize, groupsPerUnit)
	q.Run(program, "count_digits", grid, keys, s.Len, s.Order.Flip(), counters)
	if !maySkip {
		return passes
	}

	totals := readWords(q, counters, len(passes)*sweepRadix)
	return slices.DeleteFunc(passes, func(pass int) bool {
		ofPass := totals[pass*sweepRadix:][:sweepRadix]
		var counted int64
		for _, total := range ofPass {
			counted += int64(total)
		}
		if counted != int64(s.Len) {
			q.Fail(fmt.Errorf("the radix sort counted %d digits in %d keys", counted, s.Len))
		}
		return slices.Contains(ofPass, uint32(s.Len))
	})
}

// A sweepRecipe is all that the stable radix sort's program depends on.
type sweepRecipe struct {
	keys             keyKind
	valueSize        int
	tuning           sweepTuning
	digitCountTables int
}

func (s sweepSorter) recipe() sweepRecipe {
	return sweepRecipe{s.keyKind(), s.ValueSize, s.tuning, s.Tuning.DigitCountTables}
}

func (r sweepRecipe) Source() gpu.Source {
	t := r.tuning
	macros := defines{
		"SWEEP_GROUP_SIZE": t.GroupSize, "SWEEP_PER_ITEM": t.PerItem, "SWEEP_PARTS": t.Parts, "SWEEP_TILES_AHEAD": t.TilesAhead,
		"DIGIT_COUNT_TABLES": r.digitCountTables, "DIGIT_COUNT_PER_ITEM": digitCountPerItem,
	}
	if t.LookBack > 0 {
		macros["SWEEP_LOOK_BACK"] = t.LookBack
	}
	defineValue(macros, r.valueSize)
	return withRegisterLimit(r.keys.source(macros, "sorting/onesweep.cl"), t.Registers)
}
