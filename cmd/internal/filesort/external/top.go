package external

import (
	"bytes"
	"io"
	"runtime/debug"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/cmd/internal/filesort/pages"
	"github.com/blocksort/blocksort/internal/workers"
)

// A selection drops the items that cannot be among the first Top, as it reads them.
//
// Whenever the kept items have doubled, it sorts them and keeps only Top. The last of those is a bound: a later item that does
// not come before it is dropped with one comparison.
type selection struct {
	in    batchReader
	kept  pages.Buffer // of equal items, the earlier ones are first
	items int          // how many are kept
	bound item.Keys    // nil until there have been Top items
}

func newSelection(s Sorter, source io.Reader) *selection {
	return &selection{in: batchReader{Sorter: &s, source: s.Meter.reading(source)}}
}

func (s *selection) free() {
	s.in.buffer.Free()
	s.kept.Free()
}

// read reads to the end of the input, or until the first Top items turn out to need much of the memory.
func (s *selection) read() error {
	// Pruning holds a batch, twice the kept items, and a copy.
	const batchDivisor, keptDivisor = 16, 6
	fullBatch := min(workers.Threads()*s.in.tuning.topBatch, s.in.Memory/batchDivisor)
	// The first batches are small, since there is no bound yet and all their items are kept.
	var pruneAt int64
	for batchMemory := min(s.in.tuning.topBatch, fullBatch); ; batchMemory = min(2*batchMemory, fullBatch) {
		batch, last, err := s.in.next(batchMemory)
		if err == nil {
			err = s.keep(batch)
		}
		if err != nil || last {
			return err
		}
		if s.memory() < pruneAt {
			continue
		}
		if err := s.prune(); err != nil || s.memory() > int64(s.in.Memory/keptDivisor) {
			return err
		}
		pruneAt = 2 * s.memory()
	}
}

func (s *selection) memory() int64 { return s.in.memoryFor(s.kept.Len(), s.items) }

// keep adds those items of a batch that come before the bound.
func (s *selection) keep(batch []byte) error {
	order := s.in.Order
	chunks := order.Framing().Cut(batch, s.in.tuning.counted)
	if s.bound != nil {
		s.in.Place.Team.Each(len(chunks), len(batch), func(i int) { chunks[i] = chunks[i][:order.KeepBefore(chunks[i], s.bound)] })
	}
	dropped := len(batch)
	for _, chunk := range chunks {
		dropped -= len(chunk)
		s.items += order.Framing().Count(chunk)
		if _, err := s.kept.Write(chunk); err != nil {
			return err
		}
	}
	s.in.Meter.skip(dropped)
	return nil
}

// prune keeps only the first Top items.
func (s *selection) prune() error {
	if int64(s.items) < s.in.Top {
		return nil
	}
	var first pages.Buffer
	_, err := s.in.sortTo(&first, s.kept.Bytes())
	s.in.Meter.pruned(s.kept.Len(), first.Len())
	s.kept.Free()
	s.kept = first
	if err != nil {
		return err
	}
	framing := s.in.Order.Framing()
	s.items = framing.Count(first.Bytes())
	if int64(s.items) == s.in.Top { // there are fewer if some were not unique
		s.bound = s.in.Order.KeysOf(bytes.Clone(framing.Last(first.Bytes())))
	}
	if s.memory() > int64(s.in.tuning.topBatch) {
		debug.FreeOSMemory()
	}
	return nil
}

// rest returns the kept items, and then the input that has not been looked at.
func (s *selection) rest() io.Reader {
	readers := []io.Reader{bytes.NewReader(s.kept.Bytes()), bytes.NewReader(s.in.unread())}
	if !s.in.ended { // a terminal would wait for a second end
		readers = append(readers, s.in.source)
	}
	return io.MultiReader(readers...)
}

// held returns the memory that stays taken while the rest is sorted.
func (s *selection) held() int { return s.kept.Len() + s.in.buffer.Len() }
