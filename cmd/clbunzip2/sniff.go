package main

import (
	"bytes"
	"io"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// sniff tells whether r holds something other than bzip2, and returns a reader of all of r. As for bunzip2, input
// that ends part way through the header is bzip2, cut short.
func sniff(r io.Reader) (whole io.Reader, other bool, err error) {
	head, err := io.ReadAll(io.LimitReader(r, int64(format.StreamHeaderBytes)))
	if err != nil {
		return nil, false, err
	}
	return io.MultiReader(bytes.NewReader(head), r), format.StreamLevel(head) == 0 && !format.IsCutHeader(head), nil
}
