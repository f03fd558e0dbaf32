package cli

import (
	"bytes"
	"io"
	"os"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// PeekHeader returns the first bytes of r, as far as they may be a stream's header, and a reader of all of r. That is r
// itself if it is a file that can seek, which a decoder can then read on several threads. PeekHeader waits for no more of
// a pipe than it needs.
func PeekHeader(r io.Reader) (head []byte, whole io.Reader, err error) {
	for next := make([]byte, 1); len(head) < format.StreamHeaderBytes && format.IsCutHeader(head) && err == nil; {
		var n int
		n, err = r.Read(next)
		head = append(head, next[:n]...)
	}
	whole = io.MultiReader(bytes.NewReader(head), r)
	if err == io.EOF {
		whole, err = bytes.NewReader(head), nil // a terminal would wait for a second end
	}
	if f, ok := r.(*os.File); ok && seeksBack(f, len(head)) {
		whole = f
	}
	return head, whole, err
}

func seeksBack(f *os.File, distance int) bool {
	if info, err := f.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 { // which may seek in name only
		return false
	}
	_, err := f.Seek(-int64(distance), io.SeekCurrent)
	return err == nil
}
