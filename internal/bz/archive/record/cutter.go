package record

import (
	"bytes"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
)

// A cutter makes chunks out of consecutive views. It runs on one goroutine, so it must touch few bytes: it looks only for
// a view's first and last delimiter, and copies only the records that cross from one view to the next.
type cutter struct {
	delimiter []byte
	maxSize   int
	open      Chunk // a copy of the record that has begun and not ended, or empty
}

// cut returns the records that end in a view, as at most two chunks: a copy of the record that began earlier, and a
// slice of the view.
func (c *cutter) cut(view View) (chunks []Chunk, err error) {
	data, offset := view.Data, view.Offset
	if len(c.open.Data) > 0 {
		end, ended := c.endOfOpenRecord(data)
		if err := c.extend(data[:end], view.Block); err != nil || !ended {
			return nil, err
		}
		chunks = append(chunks, c.open)
		data, offset = data[end:], offset+int64(end)
	}
	whole := lastEnd(data, c.delimiter)
	if whole > 0 {
		chunks = append(chunks, Chunk{Data: data[:whole:whole], Offset: offset, LastBlock: view.Block})
	}
	c.open = Chunk{Data: bytes.Clone(data[whole:]), Offset: offset + int64(whole), LastBlock: view.Block}
	return chunks, nil
}

// finish returns the last record as a chunk, if it has no delimiter.
func (c *cutter) finish() ([]Chunk, error) {
	switch {
	case len(c.open.Data) > c.maxSize:
		return nil, &SizeError{c.open.Offset}
	case len(c.open.Data) > 0:
		return []Chunk{c.open}, nil
	}
	return nil, nil
}

// endOfOpenRecord returns how many bytes of data belong to the open record, and whether they end it.
func (c *cutter) endOfOpenRecord(data []byte) (end int, ended bool) {
	// A delimiter that starts in the open record and ends in data comes before any that lies within data.
	reach := len(c.delimiter) - 1
	before := c.open.Data[max(len(c.open.Data)-reach, 0):]
	seam := append(bytes.Clone(before), data[:min(reach, len(data))]...)
	if i := bytes.Index(seam, c.delimiter); i >= 0 {
		return i + len(c.delimiter) - len(before), true
	}
	if i := bytes.Index(data, c.delimiter); i >= 0 {
		return i + len(c.delimiter), true
	}
	return len(data), false
}

// extend adds bytes of a block to the open record.
func (c *cutter) extend(data []byte, block chain.Position) error {
	size, limit := len(c.open.Data)+len(data), c.maxSize+len(c.delimiter)
	if size > limit {
		return &SizeError{c.open.Offset}
	}
	if size > cap(c.open.Data) { // append grows by a quarter, and would copy a long record five times over
		grown := make([]byte, 0, min(len(c.open.Data)+size, limit))
		c.open.Data = append(grown, c.open.Data...)
	}
	c.open.Data, c.open.LastBlock = append(c.open.Data, data...), block
	return nil
}

// lastEnd returns the offset just past the last delimiter in data, which starts with a record, or 0 if there is none.
// It scans ever longer stretches at the end of data, so its time is in proportion to the last record's length.
func lastEnd(data, delimiter []byte) int {
	const firstStretch = 256
	for stretch := firstStretch; stretch < len(data); stretch *= 2 {
		start := len(data) - stretch
		if isCrossed(data, start, delimiter) {
			continue
		}
		if end := scanToLastEnd(data[start:], delimiter); end > 0 {
			return start + end
		}
		data = data[:start]
	}
	return scanToLastEnd(data, delimiter)
}

// isCrossed reports whether an occurrence of the delimiter starts before an offset and ends after it.
func isCrossed(data []byte, offset int, delimiter []byte) bool {
	reach := len(delimiter) - 1
	return bytes.Contains(data[max(offset-reach, 0):min(offset+reach, len(data))], delimiter)
}

// scanToLastEnd is lastEnd by a scan of all of data.
func scanToLastEnd(data, delimiter []byte) (end int) {
	for {
		i := bytes.Index(data[end:], delimiter)
		if i < 0 {
			return end
		}
		end += i + len(delimiter)
	}
}
