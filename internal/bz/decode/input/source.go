package input

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/blocksort/blocksort/internal/caller"
)

// One thread copies less than a GPU decodes, so for a device a file is read by several at once.
const (
	parallelReaders = 8
	pagesPerReader  = 8
)

// A Source is the caller's reader.
type Source struct {
	Reader io.Reader

	inspected bool
	file      file // Reader again, if it has been inspected and is one
}

// Size returns roughly how many bytes the source holds, or 0 if it does not say. No read may be pending.
func (s *Source) Size() int64 {
	const unbounded = 1 << 50 // an io.SectionReader larger than this only means "to the end"
	switch r := s.Reader.(type) {
	case interface{ Size() int64 }:
		if size := r.Size(); size < unbounded {
			return size
		}
	case interface{ Stat() (fs.FileInfo, error) }:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}

// A file is a source whose ReadAt gives the same bytes as its Read.
type file interface {
	io.ReaderAt
	io.Seeker
}

func (s *Source) isFile() bool {
	if !s.inspected {
		s.inspected = true
		s.file = asFile(s.Reader)
	}
	return s.file != nil
}

// asFile returns a source as a file, or nil. It goes by the type and not by the methods, because a wrapper that
// decrypts or counts in its Read may have inherited a ReadAt that does not.
func asFile(source io.Reader) file {
	switch r := source.(type) {
	case *bytes.Reader, *strings.Reader, *io.SectionReader:
		return r.(file)
	case *os.File:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			return r
		}
	}
	return nil
}

// A space is the memory that a read fills: consecutive pages, of which the first already holds `used` bytes.
type space struct {
	pages []*page
	used  int
}

// part returns the free memory of page i, and how many free bytes come before it.
func (s space) part(i int) (free []byte, before int64) {
	if i == 0 {
		return s.pages[0].bytes[s.used:], 0
	}
	return s.pages[i].bytes[:], int64(i*PageSize - s.used)
}

// read reads into the start of a space, which may have several pages only if isFile has returned true.
func (s *Source) read(to space) (int, error) {
	if len(to.pages) > 1 {
		return readParallel(s.file, to)
	}
	free, _ := to.part(0)
	return caller.Read(s.Reader, free)
}

// readParallel reads from the file's current offset on several goroutines, and leaves that offset where Read would have.
func readParallel(f file, to space) (total int, err error) {
	start, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	var counts [parallelReaders]int
	errs := caller.Each((len(to.pages)+pagesPerReader-1)/pagesPerReader, func(reader int) error {
		for i := reader * pagesPerReader; i < min((reader+1)*pagesPerReader, len(to.pages)); i++ {
			free, before := to.part(i)
			n, err := caller.ReadAt(f, free, start+before)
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
	_, seekErr := f.Seek(start+int64(total), io.SeekStart)
	return total, cmp.Or(seekErr, err)
}
