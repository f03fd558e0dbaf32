// Package stored is the frame that our stored formats share: a magic number, a version, a body and a checksum.
// docs/formats.md describes it. Numbers are little-endian.
package stored

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/blocksort/blocksort/internal/caller"
)

// A Format is one kind of record, in one version.
type Format struct {
	Magic   string
	Version uint32
	Err     error // matches whatever is wrong with a record
}

// Begin returns the start of a record, to which the caller appends the body.
func (f Format) Begin() []byte {
	return binary.LittleEndian.AppendUint32([]byte(f.Magic), f.Version)
}

// Seal ends a record with its checksum.
func Seal(record []byte) []byte {
	return binary.LittleEndian.AppendUint32(record, crc32.ChecksumIEEE(record))
}

// A Reader reads the body of a record. After its first error it gives zeros.
type Reader struct {
	Version uint32 // the record's

	format Format
	source *bufio.Reader
	sum    uint32
	field  [8]byte
	err    error
}

// Open reads the start of a record, which must be all that source holds, in f's version or an earlier one. A failure of
// source is a *caller.Error.
func (f Format) Open(source io.Reader) *Reader {
	r := &Reader{format: f, source: bufio.NewReader(caller.Reader{Source: source})}
	if string(r.read(len(f.Magic))) != f.Magic {
		r.Refuse("it does not start with %q", f.Magic)
	}
	r.Version = r.Uint32()
	if r.Version > f.Version {
		r.Refuse("it has version %d, which is newer than this program's %d", r.Version, f.Version)
	} else if r.Version == 0 {
		r.Refuse("it is damaged: there is no version 0")
	}
	return r
}

// Uint32 reads the next field.
func (r *Reader) Uint32() uint32 { return binary.LittleEndian.Uint32(r.read(4)) }

// Int64 reads the next field, a count or an offset. It must be small enough that sums of a few cannot overflow.
func (r *Reader) Int64() int64 {
	const limit = 1 << 60
	n := binary.LittleEndian.Uint64(r.read(8))
	if n >= limit {
		r.Refuse("it is damaged: the number %d is out of range", n)
		return 0
	}
	return int64(n)
}

func (r *Reader) read(n int) []byte {
	field := r.field[:n]
	if r.err == nil {
		_, r.err = io.ReadFull(r.source, field)
		if r.err == io.EOF || r.err == io.ErrUnexpectedEOF {
			r.err = nil
			r.Refuse("it is cut short")
		}
	}
	if r.err != nil {
		clear(field)
	}
	r.sum = crc32.Update(r.sum, crc32.IEEETable, field)
	return field
}

// Refuse gives the reason that the record is bad, unless there has been an error.
func (r *Reader) Refuse(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%w: %s", r.format.Err, fmt.Sprintf(format, args...))
	}
}

// Err returns the first error so far.
func (r *Reader) Err() error { return r.err }

// End checks that the checksum comes next, and then nothing. It returns the first error.
func (r *Reader) End() error {
	if sum := r.sum; r.Uint32() != sum {
		r.Refuse("it is damaged: its checksum does not match")
	}
	if r.err != nil {
		return r.err
	}
	if _, err := r.source.ReadByte(); err == nil {
		r.Refuse("it is damaged: other data follows its checksum")
	} else if err != io.EOF {
		r.err = err
	}
	return r.err
}
