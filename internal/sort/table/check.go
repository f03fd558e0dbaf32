package table

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/workers"
)

// IsOrder reports whether these are all the table's rows in sorted order. Each number must be below t.Len. A row that occurs
// twice is found too, since each must come strictly after the one before it.
func (t Table) IsOrder(w *workers.Team, rows []int) bool {
	var wrong atomic.Bool
	w.EachChunk(len(rows), func(_, start, end int) {
		for at := max(start-1, 0); at < end-1 && !wrong.Load(); at += batchLen - 1 {
			wrong.CompareAndSwap(false, !t.rises(rows[at:min(at+batchLen, end)]))
		}
	})
	return len(rows) == t.Len && !wrong.Load()
}

// rises reports whether each of at most batchLen rows comes after the one before it.
func (t Table) rises(rows []int) bool {
	var codes [batchLen]uint64
	signs := make([]int, len(rows)-1, batchLen) // how each row compares with the next, by the fields so far
	for _, f := range t.Fields {
		if !slices.Contains(signs, 0) {
			break
		}
		f.Load(codes[:len(rows)], rows, 0)
		for i, sign := range signs {
			if sign != 0 {
				continue
			}
			if sign = cmp.Compare(codes[i], codes[i+1]); sign == 0 && f.Texts != nil {
				sign = strings.Compare(f.Texts.At(rows[i]), f.Texts.At(rows[i+1]))
			}
			if f.Descending {
				sign = -sign
			}
			signs[i] = sign
		}
	}
	for i, sign := range signs {
		if cmp.Or(sign, rows[i]-rows[i+1]) >= 0 {
			return false
		}
	}
	return true
}
