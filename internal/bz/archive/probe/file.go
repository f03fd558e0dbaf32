// Package probe looks at any place in a bzip2 file, without following the chain of blocks from the file's start. Indexes,
// parts and recovery are built on it.
package probe

import (
	"io"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/caller"
)

// A File reads any place of a source through a buffer, for one goroutine. Its methods treat a failed read, and the end of the
// context, as the end of the source. So check Err before you draw a conclusion from their results.
type File struct {
	source caller.File

	buffer []byte
	base   int64 // the offset of the buffer
	ended  bool  // the buffer reaches the source's end
	err    error
}

// After a jump a File reads firstStep bytes. As it is read straight on, its reads double up to searchStep.
const (
	firstStep  = 64
	searchStep = 32 << 10
)

// NewFile returns a File that has read nothing yet.
func NewFile(source io.ReaderAt, config decode.Config) *File {
	return &File{source: caller.File{Context: config.Context, Source: source, Serial: config.Serial}}
}

// Err returns the first error of the source or the context.
func (f *File) Err() error { return f.err }

// bytes returns n bytes from an offset, or fewer at the source's end. They are valid until the next call.
func (f *File) bytes(offset int64, n int) []byte {
	const behind = format.MaxCompressed // kept, since a block is decoded from its start after its end has been found
	switch skipped := offset - f.base; {
	case skipped < 0 || skipped > int64(len(f.buffer)):
		f.buffer, f.base, f.ended = f.buffer[:0], offset, false
	case skipped > 2*behind:
		f.buffer, f.base = slices.Delete(f.buffer, 0, int(skipped-behind)), offset-behind
	}
	from := int(offset - f.base)
	if missing := from + n - len(f.buffer); missing > 0 && !f.ended && f.err == nil {
		f.extend(max(missing, firstStep, min(len(f.buffer), searchStep)))
	}
	return f.buffer[from:min(from+n, len(f.buffer))]
}

func (f *File) extend(n int) {
	held := len(f.buffer)
	f.buffer = slices.Grow(f.buffer, n)
	got, err := f.source.ReadAt(f.buffer[held:held+n], f.base+int64(held))
	f.buffer, f.ended = f.buffer[:held+got], got < n
	if f.ended && err != io.EOF {
		f.err = err
	}
}

// bits returns n bits, for n up to format.MaxBits, and whether the file has them all.
func (f *File) bits(bit int64, n int) (uint64, bool) {
	size := (int(bit%8) + n + 7) / 8
	data := f.bytes(bit/8, size)
	return format.Bits(data, int(bit%8), n), len(data) == size
}

// BlockCRC returns the CRC in the header of a block that starts at a bit.
func (f *File) BlockCRC(bit int64) uint32 {
	crc, _ := f.bits(bit+format.MagicBits, format.CRCBits)
	return uint32(crc)
}

// nextMagic returns the first magic number, of either kind, that starts in the bits [from, before).
func (f *File) nextMagic(from, before int64) (int64, bool) {
	for from < before {
		data := f.bytes(from/8, searchStep)
		if bit, ok := format.FindMagic(data, int(from%8)); ok {
			found := from/8*8 + int64(bit)
			return found, found < before
		} else if len(data) < searchStep {
			break
		}
		from = (from/8+searchStep)*8 - format.MagicBits + 1
	}
	return 0, false
}
