package caller

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"
)

type statter interface{ Stat() (fs.FileInfo, error) }

// Size returns roughly how many bytes a source holds, or 0 if it does not say. No read may be pending.
func Size(source io.Reader) int64 {
	const unbounded = 1 << 50 // an io.SectionReader larger than this only means "to the end"
	switch r := source.(type) {
	case interface{ Size() int64 }:
		if size := r.Size(); size < unbounded {
			return size
		}
	case statter:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}

// A Seekable is a source whose ReadAt gives the same bytes as its Read.
type Seekable interface {
	io.ReaderAt
	io.Seeker
}

// AsSeekable returns a source as a Seekable, or nil. It goes by the type and not by the methods, because a wrapper that
// decrypts or counts in its Read may have inherited a ReadAt that does not.
func AsSeekable(source io.Reader) Seekable {
	switch r := source.(type) {
	case *bytes.Reader, *strings.Reader, *io.SectionReader:
		return r.(Seekable)
	case interface {
		Seekable
		statter
	}:
		// io.Copy hands a ReadFrom method not the *os.File itself, but a wrapper from package os that hides its WriteTo.
		if _, isFile := source.(*os.File); !isFile && reflect.TypeOf(source).PkgPath() != "os" {
			return nil
		}
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			return r
		}
	}
	return nil
}

// ReadParallel fills the buffers in order from the source's current offset, and leaves that offset where Read would
// have. It starts a goroutine for each perReader buffers.
func ReadParallel(source Seekable, buffers [][]byte, perReader int) (total int, err error) {
	start, err := source.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	offsets := make([]int64, len(buffers))
	for i := 1; i < len(buffers); i++ {
		offsets[i] = offsets[i-1] + int64(len(buffers[i-1]))
	}
	counts := make([]int, (len(buffers)+perReader-1)/perReader)
	errs := Each(len(counts), func(reader int) error {
		for i := reader * perReader; i < min((reader+1)*perReader, len(buffers)); i++ {
			n, err := ReadAt(source, buffers[i], start+offsets[i])
			counts[reader] += n
			if err != nil {
				return err
			}
		}
		return nil
	})
	// What was read after a gap is of no use.
	for reader := 0; reader < len(errs) && err == nil; reader++ {
		total += counts[reader]
		err = errs[reader]
	}
	_, seekErr := source.Seek(start+int64(total), io.SeekStart)
	return total, cmp.Or(seekErr, err)
}
