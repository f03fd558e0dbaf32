package index

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/archive/probe"
	"github.com/blocksort/blocksort/internal/caller"
)

// Why the blocks before a range are checked: if one of them were changed for another of the same compressed length,
// the range's own blocks would still be where the index says, with the right CRCs, but at other offsets in the
// output. A stream's CRC would not show it either, since that is blind to swapping blocks that are 32 apart. Each
// block's header holds its CRC, so a few bytes of each settle the matter, and nothing is decoded.

// Reads of headers wait for the disk and not for a core, so many are made at once.
const (
	checkers       = 16
	blocksPerChunk = 256
)

// checkThrough compares the file with the index, before a read of the blocks [first, last). Unless the index is trusted,
// that takes in all earlier blocks that have not been compared yet.
func (r *Reader) checkThrough(first, last int) error {
	if r.trusted.Load() {
		return r.checkBlocks(first, last)
	}
	if int64(last) <= r.checked.Load() {
		return nil
	}
	r.checking.Lock()
	defer r.checking.Unlock()
	first = int(r.checked.Load())
	if first >= last {
		return nil
	}
	err := r.checkBlocks(first, last)
	if err == nil {
		r.checked.Store(int64(last))
	}
	return err
}

// checkBlocks is checkHeaders, on several goroutines if there are many blocks.
func (r *Reader) checkBlocks(first, last int) error {
	if last-first <= blocksPerChunk || r.config.Concurrency == 1 {
		return r.checkHeaders(first, last)
	}
	var taken atomic.Int64 // chunks
	var failed atomic.Bool
	return cmp.Or(caller.Each(checkers, func(int) error {
		for !failed.Load() {
			start := first + int(taken.Add(1)-1)*blocksPerChunk
			if start >= last {
				break
			}
			if err := r.checkHeaders(start, min(start+blocksPerChunk, last)); err != nil {
				failed.Store(true)
				return err
			}
		}
		return nil
	})...)
}

// checkHeaders checks that each block follows the one before it, with none between, and has the CRC in the index.
func (r *Reader) checkHeaders(first, last int) error {
	file := probe.NewFile(r.source, r.config)
	for i := first; i < last; i++ {
		e, gap := r.index.Entries[i], file.Cross(r.index.endBefore(i))
		if gap.Stop != probe.AtBlock || gap.End != e.Bit || file.BlockCRC(e.Bit) != e.CRC {
			return cmp.Or(file.Err(), r.mismatch(i))
		}
	}
	return file.Err()
}

// checkEnd checks that the file's streams end where the index says, with no further block.
func (r *Reader) checkEnd() error {
	x, file := r.index, probe.NewFile(r.source, r.config)
	gap := file.Cross(x.endBefore(len(x.Entries)))
	if file.Err() == nil && (gap.End != 8*x.InputSize || gap.Stop != probe.AtEnd && gap.Stop != probe.AtTrailing) {
		return fmt.Errorf("%w: %s: the streams do not end at byte %d", Err, otherFile, x.InputSize)
	}
	return file.Err()
}

// endBefore returns the bit at which the block before block i ends, or 0 if there is none.
func (x *Index) endBefore(i int) int64 {
	if i == 0 {
		return 0
	}
	return x.Entries[i-1].end()
}

const otherFile = "it was made for another file, or this one has changed"

func (r *Reader) mismatch(i int) error {
	return fmt.Errorf("%w: %s: block %d at byte %d differs", Err, otherFile, i, r.index.Entries[i].Bit/8)
}
