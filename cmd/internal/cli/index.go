package cli

import (
	"io"
	"os"

	"github.com/blocksort/blocksort/internal/bz/archive/index"
)

// IndexSuffix is added to a file's name to name its index.
const IndexSuffix = ".bzidx"

// IsIndex reports whether a file starts like an index.
func IsIndex(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	magic, _ := io.ReadAll(io.LimitReader(file, int64(len(index.Magic)))) // a file that cannot be read counts as no index
	return string(magic) == index.Magic
}
