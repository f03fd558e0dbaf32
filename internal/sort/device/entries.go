package device

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
)

// An entrySorter runs the bitonic sort, the quicksort or the bucket sort. They work on the entries of entry.cl: a key's
// code if the sort need not be stable, and otherwise a key or a struct together with its position.
type entrySorter struct {
	sorter
	entrySize int         // in bytes
	tuning    entryTuning // scaled to entrySize
	prelude   string      // source that goes before the kernels: for structs, the caller's comparison
}

func newEntrySorter(s sorter) entrySorter {
	e := entrySorter{sorter: s, entrySize: s.Order.Size}
	switch {
	case s.structs():
		e.entrySize = wordSize * (1 + gpu.DivideUp(s.Order.Size, wordSize))
		// An array of negative length does not compile, and the compiler's message shows the type's name.
		e.prelude = fmt.Sprintf("%s\ntypedef char Item_must_have_%d_bytes_as_in_Go[sizeof(Item) == ITEM_SIZE ? 1 : -1];", s.Less, s.Order.Size)
	case s.stable():
		e.entrySize = 2 * max(s.Order.Size, wordSize)
	}
	e.tuning = s.Tuning.Entries.forSize(e.entrySize)
	return e
}

// source returns a program of a file that includes entry.cl. It adds that file's macros to the given ones.
func (e entrySorter) source(macros defines, file string) gpu.Source {
	macros["SORT_ENTRY_BYTES"] = e.entrySize
	if e.structs() {
		macros["ITEM_SIZE"] = e.Order.Size
		macros["DESCENDING"] = e.Order.Descending
	}
	return gpu.Source{Defines: macros, Text: e.prelude, Files: []string{file}}
}

func (e entrySorter) plan() Plan {
	var sizes ScratchSizes
	switch e.Algorithm {
	case Quick:
		sizes = e.quickScratch()
	case Bucket:
		sizes = e.bucketScratch().Max(e.surveyScratch())
	}
	if e.stable() {
		sizes.Entries = e.bytes(e.entrySize)
		sizes.SpareValues = max(e.keyBytes(), e.valueBytes())
	}
	return Plan{sizes, e.sort}
}

func (e entrySorter) sort(q *gpu.Queue, data Data, scratch Scratch) {
	nearlySorted := false
	if e.Algorithm == Bucket {
		codes, done := e.survey(q, data.Keys, scratch)
		if done {
			return
		}
		nearlySorted = codes.nearlySorted()
	}

	entries := e.makeEntries(q, data.Keys, scratch)
	switch e.Algorithm {
	case Quick:
		e.quick(q, entries, scratch)
	case Bucket:
		e.bucket(q, entries, nearlySorted, scratch)
	default:
		e.bitonic(q, entries, 0, e.Len)
	}

	if !e.stable() {
		e.recode(q, "decode_keys", data.Keys)
		return
	}
	if e.checked() {
		q.Run(e.program(q, e.checkSource()), "check_sorted_entries", e.elementGrid(), entries, e.Len, scratch.Checks)
	}
	order := permutation{entries, e.entrySize}
	e.permute(q, data.Keys, e.Order.Size, order, scratch.SpareValues)
	e.permute(q, data.Values, e.ValueSize, order, scratch.SpareValues)
}

// makeEntries returns a buffer with an entry for each key. Keys alone become their codes in place.
func (e entrySorter) makeEntries(q *gpu.Queue, keys *gpu.Buffer, scratch Scratch) *gpu.Buffer {
	switch {
	case e.structs():
		q.Run(e.program(q, e.bitonicTileSource()), "make_struct_entries", e.elementGrid(), keys, e.Len, scratch.Entries)
		return scratch.Entries
	case e.stable():
		q.Run(e.surveyProgram(q), "make_entries", e.elementGrid(), keys, uint64(e.Len), e.Order.Flip(), scratch.Entries)
		return scratch.Entries
	}
	e.recode(q, "encode_keys", keys)
	return keys
}

// recode runs encode_keys or decode_keys, unless the keys are their own codes.
func (e entrySorter) recode(q *gpu.Queue, kernel string, keys *gpu.Buffer) {
	if flip := e.Order.Flip(); flip != 0 || e.Order.Float {
		q.Run(e.surveyProgram(q), kernel, e.elementGrid(), keys, uint64(e.Len), flip)
	}
}
