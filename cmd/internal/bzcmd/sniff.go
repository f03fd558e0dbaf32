package bzcmd

import (
	"bytes"
	"io"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// sniff reports whether r starts like bzip2, and returns a reader of all of r. As in bunzip2, input that ends within
// the header counts as bzip2 that was cut short.
func sniff(r io.Reader) (whole io.Reader, isBzip2 bool, err error) {
	head, err := io.ReadAll(io.LimitReader(r, int64(format.StreamHeaderBytes)))
	if err != nil {
		return nil, false, err
	}
	return io.MultiReader(bytes.NewReader(head), r), format.StreamLevel(head) > 0 || format.IsCutHeader(head), nil
}
