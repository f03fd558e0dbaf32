package device

import (
	"fmt"
	"maps"

	"github.com/blocksort/blocksort/internal/gpu"
)

// An entrySorter runs one of the algorithms that work on the entries of entry.cl.
type entrySorter struct {
	sorter
	size int // of an entry, in bytes
	entryTiling
}

func (s sorter) entries() entrySorter {
	size := s.Order.Size
	switch {
	case s.structs():
		size = wordSize * (1 + gpu.DivideUp(size, wordSize))
	case s.stable():
		size = 2 * max(size, wordSize)
	}
	return entrySorter{s, size, s.Tuning.Entries.forSize(size)}
}

// source is for files that work on the job's entries.
func (e entrySorter) source(macros defines, files ...string) gpu.Source {
	all := defines{"TILE": e.tile()}
	var text string
	switch {
	case e.structs():
		all["ITEM_SIZE"], all["DESCENDING"] = e.Order.Size, e.Order.Descending
		text = fmt.Sprintf("%s\ntypedef char Item_must_have_%d_bytes_as_in_Go[sizeof(Item) == ITEM_SIZE ? 1 : -1];", e.Less, e.Order.Size)
	case e.size == 16:
		all["WIDE_ENTRY"] = 1
	default:
		all["ENTRY"] = unsignedTypes[e.size]
	}
	maps.Copy(all, macros)
	s := source(all, append([]string{"entry"}, files...)...)
	s.Text = text
	return s
}

// plan returns the scratch sizes of the job's algorithm, and the function that runs it.
func (e entrySorter) plan() ([]int64, func(q *gpu.Queue, entries *gpu.Buffer, ranks sample, scratch gpu.Buffers)) {
	switch e.Algorithm {
	case Quick:
		return e.quickScratch(), e.quick
	case Bucket:
		return e.bucketScratch(), e.bucket
	}
	return nil, func(q *gpu.Queue, entries *gpu.Buffer, _ sample, _ gpu.Buffers) { e.bitonic(q, entries, 0, e.Len) }
}

// adaptive gives the bucket sort its look at the keys, before they become entries.
func (s sorter) adaptive(own []int64, run func(q *gpu.Queue, data Data, ranks sample, scratch gpu.Buffers)) Plan {
	if s.Algorithm != Bucket {
		return Plan{own, func(q *gpu.Queue, data Data, scratch gpu.Buffers) { run(q, data, nil, scratch) }}
	}
	return Plan{
		Scratch: append([]int64{s.surveyScratch()}, own...),
		run: func(q *gpu.Queue, data Data, scratch gpu.Buffers) {
			if ranks, done := s.survey(q, data.Keys, scratch[0]); !done {
				run(q, data, ranks, scratch[1:])
			}
		},
	}
}

// byCodes sorts keys alone where they lie, as their codes.
func (s sorter) byCodes() Plan {
	sizes, sort := s.entries().plan()
	return s.adaptive(sizes, func(q *gpu.Queue, data Data, ranks sample, scratch gpu.Buffers) {
		recode := func(kernel string) {
			if flip := s.Order.Flip(); flip != 0 || s.Order.Float {
				q.Run(s.surveyProgram(q), kernel, s.eachElement(), data.Keys, uint64(s.Len), flip)
			}
		}
		recode("encode_keys")
		sort(q, data.Keys, ranks, scratch)
		recode("decode_keys")
	})
}

// byEntries makes an algorithm stable: it sorts keys with their positions, and then moves the data once.
func (s sorter) byEntries() Plan {
	e := s.entries()
	sizes, sort := e.plan()
	own := []int64{s.bytes(e.size), max(s.keyBytes(), s.valueBytes())}
	return s.adaptive(append(own, sizes...), func(q *gpu.Queue, data Data, ranks sample, scratch gpu.Buffers) {
		entries, spare := scratch[0], scratch[1]
		if s.structs() {
			q.Run(s.program(q, e.tileSource()), "make_entries", s.eachElement(), data.Keys, s.Len, entries)
		} else {
			q.Run(s.surveyProgram(q), "make_entries", s.eachElement(), data.Keys, uint64(s.Len), s.Order.Flip(), entries)
		}
		sort(q, entries, ranks, scratch[2:])
		s.permute(q, data.Keys, s.Order.Size, entries, e.size, spare)
		s.permute(q, data.Values, s.ValueSize, entries, e.size, spare)
	})
}
