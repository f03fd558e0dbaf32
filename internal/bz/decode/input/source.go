package input

import (
	"io"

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
	file      caller.Seekable // Reader again, if it has been inspected and is a file
}

// Size returns roughly how many bytes the source holds, or 0 if it does not say. No read may be pending.
func (s *Source) Size() int64 { return caller.Size(s.Reader) }

func (s *Source) isFile() bool {
	if !s.inspected {
		s.inspected = true
		s.file = caller.AsSeekable(s.Reader)
	}
	return s.file != nil
}

// A space is the memory that a read fills: consecutive pages, of which the first already holds `used` bytes.
type space struct {
	pages []*page
	used  int
}

// read reads into the start of a space, which may have several pages only if isFile has returned true.
func (s *Source) read(to space) (int, error) {
	first := to.pages[0].bytes[to.used:]
	if len(to.pages) == 1 {
		return caller.Read(s.Reader, first)
	}
	buffers := [][]byte{first}
	for _, p := range to.pages[1:] {
		buffers = append(buffers, p.bytes[:])
	}
	return caller.ReadParallel(s.file, buffers, pagesPerReader)
}
