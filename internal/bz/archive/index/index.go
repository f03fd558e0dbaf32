// Package index lists the blocks of a file, stores that list, and reads any range of the output through it.
package index

import (
	"encoding/binary"
	"errors"
	"io"
	"sort"

	"github.com/blocksort/blocksort/internal/bz/archive/stored"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// Err matches the error for an index that is damaged, too new, or another file's.
var Err = errors.New("bzip2: bad index")

// Magic opens a stored index of any version.
const Magic = "BSORTIDX"

var version1 = stored.Format{Magic: Magic, Version: 1, Err: Err}

// An Entry is a block.
type Entry struct {
	Bit    int64 // where it starts in the input
	Output int64 // and in the output
	Bits   uint32
	CRC    uint32
}

func (e Entry) end() int64 { return e.Bit + int64(e.Bits) }

// An Index is all the blocks of a file, in order.
type Index struct {
	InputSize  int64 // of the streams, without any trailing data
	OutputSize int64
	Entries    []Entry
}

// Add appends the file's next block.
func (x *Index) Add(b decode.Block) {
	x.Entries = append(x.Entries, Entry{b.At.Bit, b.At.Output, uint32(b.End - b.At.Bit), b.CRC})
	x.OutputSize += int64(b.Size)
}

// size returns how many bytes block i decodes to.
func (x *Index) size(i int) int64 {
	if i+1 < len(x.Entries) {
		return x.Entries[i+1].Output - x.Entries[i].Output
	}
	return x.OutputSize - x.Entries[i].Output
}

// find returns the block that holds a byte of the output.
func (x *Index) find(offset int64) int {
	return sort.Search(len(x.Entries), func(i int) bool { return x.Entries[i].Output > offset }) - 1
}

// Marshal returns the stored form, which docs/formats.md describes.
func (x *Index) Marshal() []byte {
	le := binary.LittleEndian
	record := version1.Begin()
	for _, n := range []int64{x.InputSize, x.OutputSize, int64(len(x.Entries))} {
		record = le.AppendUint64(record, uint64(n))
	}
	for _, e := range x.Entries {
		record = le.AppendUint64(le.AppendUint64(record, uint64(e.Bit)), uint64(e.Output))
		record = le.AppendUint32(le.AppendUint32(record, e.Bits), e.CRC)
	}
	return stored.Seal(record)
}

// Read undoes Marshal. Its memory grows with the entries that arrive, not with the count that the record claims.
func Read(source io.Reader) (*Index, error) {
	r := version1.Open(source)
	x := &Index{InputSize: r.Int64(), OutputSize: r.Int64()}
	for count := r.Int64(); count > 0 && r.Err() == nil; count-- {
		x.Entries = append(x.Entries, Entry{r.Int64(), r.Int64(), r.Uint32(), r.Uint32()})
	}
	if r.End() == nil && !x.possible() {
		r.Refuse("it is damaged: no file could have these blocks")
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return x, nil
}

// possible reports whether the blocks cover the output without gaps, and lie in order within the input.
func (x *Index) possible() bool {
	var bit, output int64
	for i, e := range x.Entries {
		size := x.size(i)
		if e.Bit < bit || e.Bits <= format.MagicBits+format.CRCBits || e.Bits > 8*format.MaxCompressed ||
			e.Output != output || size < 1 || size > format.MaxSize {
			return false
		}
		bit, output = e.end(), output+size
	}
	return bit < 8*x.InputSize && output == x.OutputSize
}
