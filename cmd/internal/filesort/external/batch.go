package external

import (
	"errors"
	"fmt"
	"io"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/filesort/pages"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

// A batchReader cuts its source into batches of whole items.
type batchReader struct {
	*Sorter
	source io.Reader
	ended  bool

	buffer pages.Buffer // the latest batch, and the bytes that were read beyond it
	given  int          // the size of that batch
}

// next returns as many items as can be sorted in so much memory, and at least one if there is any. They are valid until
// the next call.
func (r *batchReader) next(memory int) (batch []byte, last bool, err error) {
	// The last read may bring bytes that do not fit the batch, and those take memory too. So each read is a small part of it.
	const leastReads = 8
	readSize := max(r.tuning.counted, min(memory/leastReads, workers.Threads()*r.tuning.readPerThread))
	r.buffer.Drop(r.given)
	size, items := 0, 0
	for {
		for _, count := range r.countFrom(size) {
			end := min(size+r.tuning.counted, r.buffer.Len())
			if items > 0 && r.memoryFor(end+readSize, items+count) > int64(memory) {
				return r.give(r.Order.Framing().Whole(r.buffer.Bytes()[:size])), false, nil
			}
			size, items = end, items+count
		}
		switch {
		case r.ended && len(r.Order.Framing().Whole(r.buffer.Bytes())) != size:
			return nil, false, errors.New("the input ends within a record")
		case r.ended:
			return r.give(r.buffer.Bytes()), true, nil
		case items == 0 && size > r.LongestItem:
			return nil, false, fmt.Errorf("a line or record is longer than %s, and there is no memory to sort that", cli.Bytes(int64(r.LongestItem)))
		}
		// Short input should not pay for a large buffer.
		if err := r.read(min(readSize, max(r.tuning.counted, leastReads*size))); err != nil {
			return nil, false, err
		}
	}
}

func (r *batchReader) give(batch []byte) []byte {
	r.given = len(batch)
	r.buffer.Trim() // an earlier batch may have had more bytes and fewer items
	return batch
}

// unread returns the bytes that were read beyond the latest batch.
func (r *batchReader) unread() []byte { return r.buffer.Bytes()[r.given:] }

// countFrom returns how many items end in each chunk of the buffer from an offset on.
func (r *batchReader) countFrom(from int) []int {
	data, chunk := r.buffer.Bytes(), r.tuning.counted
	counts := make([]int, gpu.DivideUp(len(data)-from, chunk))
	const bytesPerElement = 16 // the Team judges work by its elements, and counting a byte is much less work than most
	r.Place.Team.Each(len(counts), (len(data)-from)/bytesPerElement, func(i int) {
		start := from + i*chunk
		counts[i] = r.Order.Framing().CountFrom(data[:min(start+chunk, len(data))], start)
	})
	return counts
}

// read adds so many bytes to the buffer, unless the source ends before.
func (r *batchReader) read(size int) error {
	room, err := r.buffer.Extend(size)
	for len(room) > 0 && err == nil { // not io.ReadFull, whose io.ErrUnexpectedEOF may also be a damaged source's
		var n int
		n, err = r.source.Read(room)
		room = room[n:]
	}
	r.buffer.Truncate(r.buffer.Len() - len(room))
	r.ended = err == io.EOF
	if r.ended {
		return nil
	}
	return err
}
