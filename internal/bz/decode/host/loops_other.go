//go:build !amd64 || purego

package host

import "github.com/blocksort/blocksort/internal/bz/format"

var useAssembly = false //nolint:unused // tests set it on every platform

// linkGroup leaves the whole symbol group to lookup.read and linker.add.
func linkGroup(_ *linker, _ *lookup, _ []byte, bit int) (next, left int) {
	return bit, format.GroupSize
}

func stepCursors(rows, links []uint32, offsets *[256]uint32, page []byte, left int) int {
	return stepCursorsGo(rows, links, offsets, page, left)
}

func expand(dst, text []byte) (written, used int) { return expandGo(dst, text) }
