package lines

import (
	"bufio"
	"bytes"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/cmd/internal/filesort/pages"
	"github.com/blocksort/blocksort/internal/workers"
	"github.com/blocksort/blocksort/sorting"
)

// The memory that each line takes during a sort.
const (
	stringBytes  = 16
	numberBytes  = 8 + 2*stringBytes // in the columns for long numbers
	libraryBytes = 16                // in sorting.ArgsortColumns
)

const (
	// chunkSize is how many bytes a thread splits into lines at a time.
	chunkSize = 1 << 20
	// fetchedLines is how many lines are fetched together for the output, so that their cache misses overlap.
	fetchedLines = 64
)

func (o *order) Scratch() int {
	size := stringBytes + libraryBytes
	for _, k := range o.keys {
		if k.numeric {
			size += numberBytes
		} else if !isWholeLine(k) {
			size += stringBytes
		}
	}
	return size
}

// A table is the lines of one sort, as rows from which it makes columns for the library.
type table struct {
	*order
	team   *workers.Team
	arrays pages.Arrays
	lines  []string // without their terminators
	sorted []int    // the row at each place
}

func (o *order) Sort(data []byte, place item.Place) (item.Sorted, error) {
	t := &table{order: o, team: place.Team}
	longest := t.split(data)
	var columns []sorting.Column
	for _, k := range o.keys {
		for _, column := range t.columnsOf(k) {
			if k.reverse != column.descending {
				column.Column = column.Descending()
			}
			columns = append(columns, column.Column)
		}
	}
	var err error
	if t.sorted, err = sorting.ArgsortColumns(columns, place.Options...); err != nil {
		t.arrays.Free()
		return item.Sorted{}, err
	}
	return item.Sorted{Len: len(t.lines), Longest: longest, Gather: t.gather, Free: t.arrays.Free}, nil
}

// split finds the lines, and returns the size of the longest.
func (t *table) split(data []byte) int {
	chunks := t.Framing().Cut(data, chunkSize)
	firstRows := make([]int, len(chunks)+1)
	t.team.Each(len(chunks), len(data), func(i int) { firstRows[i+1] = t.Framing().Count(chunks[i]) })
	for i := range chunks {
		firstRows[i+1] += firstRows[i]
	}
	t.lines = pages.Make[string](&t.arrays, firstRows[len(chunks)])
	longest := make([]int, len(chunks)+1) // one more, for data that is empty
	t.team.Each(len(chunks), len(data), func(i int) {
		longest[i] = splitChunk(t.lines[firstRows[i]:firstRows[i+1]], chunks[i], t.terminator)
	})
	return slices.Max(longest)
}

func splitChunk(lines []string, chunk []byte, terminator byte) (longest int) {
	for i := range lines {
		size := bytes.IndexByte(chunk, terminator) + 1
		lines[i], chunk = withoutTerminator(chunk[:size]), chunk[size:]
		longest = max(longest, size)
	}
	return longest
}

// A column is one of the columns by which a key is sorted. `descending` is its direction for a key that is not reversed.
type column struct {
	sorting.Column
	descending bool
}

func (t *table) columnsOf(k Key) []column {
	if isWholeLine(k) {
		return []column{{Column: sorting.StringColumn(t.lines)}}
	}
	if k.numeric {
		return t.numberColumns(k)
	}
	parts := pages.Make[string](&t.arrays, len(t.lines))
	t.team.EachChunk(len(t.lines), func(_, start, end int) {
		for row := start; row < end; row++ {
			parts[row] = k.of(t.lines[row], t.separator)
		}
	})
	return []column{{Column: sorting.StringColumn(parts)}}
}

// numberColumns returns a column of floats if they tell all the numbers apart, and else columns that are slower but exact.
func (t *table) numberColumns(k Key) []column {
	floats := pages.Make[float64](&t.arrays, len(t.lines))
	var tooLong atomic.Bool
	t.team.EachChunk(len(t.lines), func(_, start, end int) {
		for row := start; row < end && !tooLong.Load(); row++ {
			var ok bool
			if floats[row], ok = parseNumber(k.of(t.lines[row], t.separator)).float(); !ok {
				tooLong.Store(true)
			}
		}
	})
	if !tooLong.Load() {
		return []column{{Column: sorting.NumberColumn(floats)}}
	}
	scales := floats
	positives, negatives := pages.Make[string](&t.arrays, len(t.lines)), pages.Make[string](&t.arrays, len(t.lines))
	t.team.EachChunk(len(t.lines), func(_, start, end int) {
		for row := start; row < end; row++ {
			n := parseNumber(k.of(t.lines[row], t.separator))
			scales[row] = float64(n.scale())
			if n.negative {
				negatives[row] = n.digits
			} else {
				positives[row] = n.digits
			}
		}
	})
	return []column{
		{Column: sorting.NumberColumn(scales)},
		{Column: sorting.StringColumn(positives)},
		{Column: sorting.StringColumn(negatives), descending: true},
	}
}

func (t *table) gather(w *bufio.Writer, start, end int) {
	var fetched [fetchedLines]string
	var previous string
	if start > 0 {
		previous = t.lines[t.sorted[start-1]]
	}
	place := start
	for rows := range slices.Chunk(t.sorted[start:end], fetchedLines) {
		for _, line := range t.fetch(fetched[:len(rows)], rows) {
			if !t.unique || place == 0 || !t.equal(previous, line) {
				_, _ = w.Write(withTerminator(line)) // w keeps its error
			}
			previous = line
			place++
		}
	}
}

// fetch brings the lines of some rows into the cache. Its loops have no branch that would keep the loads from overlapping.
func (t *table) fetch(lines []string, rows []int) []string {
	for i, row := range rows {
		lines[i] = t.lines[row]
	}
	var touched byte
	for _, line := range lines {
		whole := withTerminator(line)
		touched |= whole[0] | whole[len(line)]
	}
	runtime.KeepAlive(touched)
	return lines
}
