// Package records orders binary records of one size by numbers in them. In a file of nothing but keys, each key is a
// record.
package records

import (
	"bufio"
	"cmp"
	"runtime"
	"slices"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/cmd/internal/filesort/pages"
	"github.com/blocksort/blocksort/internal/workers"
	"github.com/blocksort/blocksort/sorting"
)

const (
	// positionsBytes is the memory for each record in which the library sorts positions.
	positionsBytes = 16
	// narrowSize is the size up to which a key's codes are kept as uint32.
	narrowSize = 4
	// blockLen is how many records' codes are loaded at a time.
	blockLen = 512
	// fetchedRecords is how many records are fetched together for the output, so that their cache misses overlap.
	fetchedRecords = 64
)

type order struct {
	size   int
	coders []coder
}

// NewOrder returns the order of records by the first key, ties by the second, and so on. The keys must lie within the size.
func NewOrder(size int, keys ...Key) item.Order {
	o := &order{size: size}
	for _, k := range keys {
		o.coders = append(o.coders, coderOf(k))
	}
	return o
}

func (o *order) Framing() item.Framing { return item.Framing{Size: o.size} }

func (o *order) Unique() bool { return false }

func (o *order) onlyKeys() bool { return len(o.coders) == 1 && o.coders[0].size == o.size }

func (o *order) Scratch() int {
	if o.onlyKeys() {
		return rowScratch(o.coders[0].Key)
	}
	codes := 0
	for _, c := range o.coders {
		codes += max(c.size, narrowSize)
	}
	if len(o.coders) == 1 {
		return 3*codes + positionsBytes // sorting.Argsort has two copies of its keys
	}
	return codes + positionsBytes
}

// recordKeys keeps the record itself, since its keys need no finding.
type recordKeys struct {
	*order
	record []byte
}

func (o *order) KeysOf(record []byte) item.Keys { return &recordKeys{o, record} }

func (r *recordKeys) Compare(other item.Keys) int { return r.CompareItem(other.(*recordKeys).record) }

func (r *recordKeys) CompareItem(other []byte) int {
	for i := range r.coders {
		if result := cmp.Compare(r.coders[i].code(r.record), r.coders[i].code(other)); result != 0 {
			return result
		}
	}
	return 0
}

func (o *order) KeepBefore(data []byte, bound item.Keys) (kept int) {
	first := &o.coders[0]
	boundCode := first.code(bound.(*recordKeys).record)
	var buffer [blockLen]uint64
	for block := range slices.Chunk(data, min(blockLen, max(1, len(data)/o.size))*o.size) {
		codes := buffer[:len(block)/o.size]
		first.load(codes, block, o.size)
		for i, code := range codes {
			if code > boundCode {
				continue
			}
			if record := block[i*o.size:][:o.size]; code < boundCode || len(o.coders) > 1 && bound.CompareItem(record) > 0 {
				kept += copy(data[kept:], record)
			}
		}
	}
	return kept
}

// Sort sorts only the records' keys. The records are gathered in that order as the output is written.
func (o *order) Sort(data []byte, place item.Place) (item.Sorted, error) {
	sorted := item.Sorted{Len: len(data) / o.size, Longest: o.size, Free: func() {}}
	if o.onlyKeys() {
		return sorted, SortRows(o.coders[0].Key, data, sorted.Len, place)
	}
	positions, err := o.argsort(data, place)
	sorted.Gather = func(w *bufio.Writer, start, end int) { o.gather(w, data, positions[start:end]) }
	return sorted, err
}

func (o *order) argsort(data []byte, place item.Place) ([]int, error) {
	var arrays pages.Arrays
	defer arrays.Free()
	var columns []sorting.Column
	for i := range o.coders {
		switch c := &o.coders[i]; {
		case len(o.coders) == 1 && c.size <= narrowSize:
			return sorting.Argsort(codesOf[uint32](c, data, o.size, place.Team, &arrays), place.Options...)
		case len(o.coders) == 1:
			return sorting.Argsort(codesOf[uint64](c, data, o.size, place.Team, &arrays), place.Options...)
		case c.size <= narrowSize:
			columns = append(columns, sorting.NumberColumn(codesOf[uint32](c, data, o.size, place.Team, &arrays)))
		default:
			columns = append(columns, sorting.NumberColumn(codesOf[uint64](c, data, o.size, place.Team, &arrays)))
		}
	}
	return sorting.ArgsortColumns(columns, place.Options...)
}

// codesOf returns the codes of one key of records, which have a size.
func codesOf[C uint32 | uint64](c *coder, records []byte, size int, team *workers.Team, arrays *pages.Arrays) []C {
	codes := pages.Make[C](arrays, len(records)/size)
	team.EachChunk(len(codes), func(_, start, end int) {
		var buffer [blockLen]uint64
		for ; start < end; start += blockLen {
			block := buffer[:min(blockLen, end-start)]
			c.load(block, records[start*size:], size)
			for i, code := range block {
				codes[start+i] = C(code)
			}
		}
	})
	return codes
}

func (o *order) gather(w *bufio.Writer, data []byte, positions []int) {
	for some := range slices.Chunk(positions, fetchedRecords) {
		var touched byte
		for _, position := range some {
			touched |= data[position*o.size] | data[(position+1)*o.size-1]
		}
		runtime.KeepAlive(touched)
		for _, position := range some {
			_, _ = w.Write(data[position*o.size:][:o.size]) // w keeps its error
		}
	}
}
