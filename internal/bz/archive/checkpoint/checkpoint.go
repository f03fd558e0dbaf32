// Package checkpoint stores a place in a file's output, as docs/formats.md describes.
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

// Version 2 adds Place.Skip. A place that needs none is stored as version 1, which every release can read.
var (
	version1 = stored.Format{Magic: "BSORTCKP", Version: 1, Err: Err}
	version2 = stored.Format{Magic: "BSORTCKP", Version: 2, Err: Err}
)

// A Place is a position in the output. The zero Place is a file's start.
type Place struct {
	Block chain.Position
	Skip  int64 // how many of the block's bytes come before the place, which may be all
}

// Marshal returns the stored form of a place.
func Marshal(p Place) []byte {
	if p.Skip == 0 {
		return stored.Seal(appendPosition(version1.Begin(), p.Block))
	}
	return stored.Seal(binary.LittleEndian.AppendUint64(appendPosition(version2.Begin(), p.Block), uint64(p.Skip)))
}

func appendPosition(record []byte, at chain.Position) []byte {
	for _, n := range []int64{at.Bit, at.Output, at.Blocks, at.Streams} {
		record = binary.LittleEndian.AppendUint64(record, uint64(n))
	}
	record = binary.LittleEndian.AppendUint32(record, uint32(at.Level))
	return binary.LittleEndian.AppendUint32(record, at.StreamCRC)
}

// Unmarshal undoes Marshal.
func Unmarshal(record []byte) (Place, error) {
	r := version2.Open(bytes.NewReader(record))
	p := Place{Block: chain.Position{Bit: r.Int64(), Output: r.Int64(), Blocks: r.Int64(), Streams: r.Int64()}}
	level := r.Uint32()
	p.Block.Level, p.Block.StreamCRC = int(level), r.Uint32()
	if r.Version == version2.Version {
		if p.Skip = r.Int64(); p.Skip < 1 || p.Skip > format.MaxSize {
			r.Refuse("it is damaged: it cannot skip %d bytes of a block", p.Skip)
		}
	}
	if p != (Place{}) && (level < 1 || level > format.MaxLevel) {
		r.Refuse("it is damaged: there is no level %d", level)
	}
	if err := r.End(); err != nil {
		return Place{}, err
	}
	return p, nil
}
