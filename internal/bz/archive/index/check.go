package index

import (
	"cmp"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/bz/archive/scan"
)

// Why the blocks before a range are checked: if one of them were changed for another of the same compressed length,
// the range's own blocks would still be where the index says, with the right CRCs, but at other offsets in the
// output. A stream's CRC would not show it either, since that is blind to swapping blocks that are 32 apart. Each
// block's header holds its CRC, so a few bytes of each settle the matter, and nothing is decoded.

// Reads of headers wait for the disk and not for a core, so many are made at once.
const (
	checkers      = 16
	blocksPerTurn = 256
)

// checkThrough compares the file with the index, for a read of the blocks from first to before last.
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

func (r *Reader) checkBlocks(first, last int) error {
	if last-first <= blocksPerTurn || r.config.Concurrency == 1 {
		return r.checkHeaders(first, last)
	}
	group, ctx := errgroup.WithContext(r.config.Context)
	group.SetLimit(checkers)
	for i := first; i < last && ctx.Err() == nil; i += blocksPerTurn {
		group.Go(func() error { return r.checkHeaders(i, min(i+blocksPerTurn, last)) })
	}
	return cmp.Or(group.Wait(), r.config.Context.Err())
}

// checkHeaders checks that each block follows the one before it, with none between, and has the CRC in the index.
func (r *Reader) checkHeaders(first, last int) error {
	file := scan.NewFile(r.source)
	for i := first; i < last; i++ {
		if err := r.config.Context.Err(); err != nil {
			return err
		}
		e, gap := r.index.Entries[i], file.Cross(r.index.endBefore(i))
		if gap.Stop != scan.AtBlock || gap.End != e.Bit || file.BlockCRC(e.Bit) != e.CRC {
			return cmp.Or(file.Err(), r.mismatch(i))
		}
	}
	return file.Err()
}

// checkEnd checks that the file's streams end where the index says, with no further block.
func (r *Reader) checkEnd() error {
	x, file := r.index, scan.NewFile(r.source)
	gap := file.Cross(x.endBefore(len(x.Entries)))
	if file.Err() == nil && (gap.End != 8*x.InputSize || gap.Stop != scan.AtEnd && gap.Stop != scan.AtTrailing) {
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
