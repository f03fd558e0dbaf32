// Package checkpoint stores a place on the chain of blocks, as docs/formats.md describes.
package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/blocksort/blocksort/internal/bz/archive/stored"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// Err matches whatever is wrong with a stored checkpoint.
var Err = errors.New("bzip2: bad checkpoint")

var version1 = stored.Format{Magic: "BSORTCKP", Version: 1, Err: Err}

// Marshal returns the stored form of a block's position, or of a file's start.
func Marshal(at chain.Position) []byte {
	record := version1.Begin()
	for _, n := range []int64{at.Bit, at.Output, at.Blocks, at.Streams} {
		record = binary.LittleEndian.AppendUint64(record, uint64(n))
	}
	record = binary.LittleEndian.AppendUint32(record, uint32(at.Level))
	record = binary.LittleEndian.AppendUint32(record, at.StreamCRC)
	return stored.Seal(record)
}

// Unmarshal undoes Marshal.
func Unmarshal(record []byte) (chain.Position, error) {
	r := version1.Open(bytes.NewReader(record))
	at := chain.Position{Bit: r.Int64(), Output: r.Int64(), Blocks: r.Int64(), Streams: r.Int64()}
	level := r.Uint32()
	at.Level, at.StreamCRC = int(level), r.Uint32()
	if at != (chain.Position{}) && (level < 1 || level > format.MaxLevel) {
		r.Refuse("it is damaged: there is no level %d", level)
	}
	if err := r.End(); err != nil {
		return chain.Position{}, err
	}
	return at, nil
}
