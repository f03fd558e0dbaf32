package external

import (
	"errors"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/cmd/internal/filesort/pages"
)

// A cursor is what is left of a run during a merge.
type cursor struct {
	*Sorter
	file   *runFile
	unread run
	buffer pages.Buffer
	used   int // how many of the buffer's bytes have gone into windows

	offer       []byte    // the next items, or none at the run's end
	first, last item.Keys // of those
	firstSize   int
	offerMemory int // the most that sorting an offer should take
	offerSize   int // the size that is likely to need that much
}

func (c *cursor) pending() []byte { return c.buffer.Bytes()[c.used:] }

// advance moves past so many bytes of the offer, and makes a new one.
func (c *cursor) advance(size int) (err error) {
	const slackDivisor = 4 // an offer may exceed its memory by a quarter
	c.used += size
	if c.offer, err = c.readItems(); len(c.offer) == 0 {
		return err
	}
	framing := c.Order.Framing()
	// Short items need more memory for each byte, so the offer may have to be shortened. The size that suits these items is
	// kept for the next offer.
	for {
		memory := c.memoryFor(len(c.offer), framing.Count(c.offer))
		c.offerSize = int(int64(len(c.offer)) * int64(c.offerMemory) / memory)
		shorter := framing.Front(c.offer, c.offerSize)
		if memory <= int64(c.offerMemory+c.offerMemory/slackDivisor) || len(shorter) == len(c.offer) {
			break
		}
		c.offer = shorter
	}
	first := framing.Front(c.offer, 1)
	c.first, c.last, c.firstSize = c.Order.KeysOf(first), c.Order.KeysOf(framing.Last(c.offer)), len(first)
	return nil
}

// readItems returns the next items: about c.offerSize bytes, and at least one item unless the run has ended.
func (c *cursor) readItems() ([]byte, error) {
	if len(c.pending()) == 0 && c.unread.start == c.unread.end {
		return nil, nil
	}
	framing := c.Order.Framing()
	for size := c.offerSize; ; size = min(2*size+1, c.unread.longest) {
		if err := c.fill(size); err != nil {
			return nil, err
		}
		if items := framing.Whole(c.pending()[:min(size, len(c.pending()))]); len(items) > 0 {
			return framing.Front(items, c.offerSize), nil
		}
		if size >= c.unread.longest {
			return nil, c.file.explain(errors.New("it has changed since it was written"))
		}
	}
}

// fill reads until so many bytes are pending, or all of the run.
func (c *cursor) fill(size int) error {
	missing := size - len(c.pending())
	if missing <= 0 || c.unread.start == c.unread.end {
		return nil
	}
	c.buffer.Drop(c.used)
	c.used = 0
	room, err := c.buffer.Extend(int(min(int64(missing+c.tuning.readAhead), c.unread.end-c.unread.start)))
	if err == nil {
		err = c.file.readAt(room, c.unread.start)
	}
	c.unread.start += int64(len(room))
	return err
}

// before returns those items of the offer that come before a bound, or with orEqual do not come after it.
func (c *cursor) before(bound item.Keys, orEqual bool) []byte {
	isBefore := func(boundCompared int) bool { return boundCompared > 0 || boundCompared == 0 && orEqual }
	if len(c.offer) == 0 || !isBefore(bound.Compare(c.first)) { // as for most runs, if the input was nearly sorted or has few keys
		return nil
	}
	size := c.firstSize
	for open := c.offer[size:]; len(open) > 0; {
		if start, end := c.Order.Framing().Around(open, len(open)/2); isBefore(bound.CompareItem(open[start:end])) {
			size, open = size+end, open[end:]
		} else {
			open = open[:start]
		}
	}
	return c.offer[:size]
}
