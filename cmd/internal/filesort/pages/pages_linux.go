package pages

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/blocksort/blocksort/internal/gpu"
)

const canMap = true

// hugePage is the usual size of a huge page. Linux aligns a mapping to it if its length is a multiple.
const hugePage = 2 << 20

// moveToMapping returns data's bytes in a mapping of at least a capacity. If data is a mapping, the new one replaces it.
func moveToMapping(data []byte, mapped bool, capacity int) ([]byte, error) {
	capacity = gpu.DivideUp(capacity, hugePage) * hugePage
	if mapped {
		mapping, err := unix.Mremap(data[:cap(data)], capacity, unix.MREMAP_MAYMOVE)
		if err != nil {
			return nil, err
		}
		return mapping[:len(data)], nil
	}
	mapping, err := unix.Mmap(-1, 0, capacity, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // small pages work too
	return append(mapping[:0], data...), nil
}

// discardSpare frees the pages of a mapping that lie behind its length.
func discardSpare(mapping []byte) {
	used := gpu.DivideUp(len(mapping), os.Getpagesize()) * os.Getpagesize()
	_ = unix.Madvise(mapping[used:cap(mapping)], unix.MADV_DONTNEED) // if it fails, they are freed with the mapping
}

func unmap(mapping []byte) { _ = unix.Munmap(mapping[:cap(mapping)]) }
