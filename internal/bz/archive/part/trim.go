package part

import (
	"strings"

	"github.com/blocksort/blocksort/internal/bz/archive/record"
)

// MayCut reports whether the part could start or end inside a record that ends with a delimiter. Every occurrence of a
// single byte ends a record, but one of a longer delimiter may be overlapped by another.
func (d *Decoder) MayCut(delimiter string) bool {
	own := d.part.Delimiter
	endsWithIt := own == delimiter || len(delimiter) == 1 && strings.HasSuffix(own, delimiter)
	return d.part.Count > 1 && !endsWithIt
}

// A trimmer moves both ends of a part from the start of a block to the start of a record. Each end moves to the boundary
// that a record.BoundaryFinder finds from there, so the parts on both sides of it agree.
type trimmer struct {
	delimiter string                 // if empty, nothing moves
	start     *record.BoundaryFinder // nil once the part's first record has begun
	end       *record.BoundaryFinder // nil until the part's own blocks are done
}

func newTrimmer(p Part) trimmer {
	t := trimmer{delimiter: p.Delimiter}
	if p.Delimiter != "" && p.Number > 1 {
		t.start = record.NewBoundaryFinder(p.Delimiter)
	}
	return t
}

// trim returns what belongs to the part of the next block's bytes, and whether the part ends there.
func (t *trimmer) trim(data []byte) (own []byte, isLast bool) {
	from, to := 0, len(data)
	if t.end != nil {
		to, isLast = t.end.Find(data)
	}
	if t.start != nil {
		var found bool
		if from, found = t.start.Find(data[:to]); found {
			t.start = nil
		}
	}
	return data[from:to], isLast || t.isEmpty()
}

// goBeyond is called when the part's own blocks are done. It reports whether the part needs bytes of the next ones.
func (t *trimmer) goBeyond() bool {
	if t.delimiter == "" {
		return false
	}
	t.end = record.NewBoundaryFinder(t.delimiter)
	return !t.isEmpty()
}

func (t *trimmer) isBeyond() bool { return t.end != nil }

// isEmpty reports whether both ends will move to the same boundary. An earlier part then reads that far, and this one
// need not.
func (t *trimmer) isEmpty() bool { return t.start != nil && t.end != nil && t.end.CaughtUp() }
