package bzcmd

import (
	"context"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A digest is the length and the CRC of some data. The zero value is that of no data.
type digest struct {
	size int64
	crc  uint32
}

// Write adds p to the data.
func (d *digest) Write(p []byte) (int, error) {
	*d = digest{d.size + int64(len(p)), format.UpdateCRC(d.crc, p)}
	return len(p), nil
}

// append adds the data of which next is the digest.
func (d *digest) append(next digest) {
	*d = digest{d.size + next.size, format.ShiftCRC(d.crc, next.size) ^ next.crc}
}

func (d digest) String() string {
	return fmt.Sprintf("%s with CRC %08x", cli.Counted(d.size, "byte"), d.crc)
}

// digestChunk is how much of a file one goroutine digests.
const digestChunk = 8 << 20

// A digestBuffer is small enough to stay in a core's cache between the read and the CRC.
type digestBuffer [256 << 10]byte

var digestBuffers = sync.Pool{New: func() any { return new(digestBuffer) }}

// digestFile returns the digest of a file, whose chunks it reads in parallel. It reads to the file's end, even if that
// is not at expectedSize.
func digestFile(ctx context.Context, file io.ReaderAt, expectedSize int64, threads int) (digest, error) {
	const toTheEnd = 1 << 62
	chunks := make([]digest, expectedSize/digestChunk+1)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(threads)
	for i := range chunks {
		chunk := io.NewSectionReader(file, int64(i)*digestChunk, digestChunk)
		if i == len(chunks)-1 {
			chunk = io.NewSectionReader(file, int64(i)*digestChunk, toTheEnd)
		}
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			buffer := digestBuffers.Get().(*digestBuffer)
			defer digestBuffers.Put(buffer)
			_, err := io.CopyBuffer(&chunks[i], chunk, buffer[:])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return digest{}, err
	}
	var whole digest
	for _, chunk := range chunks {
		whole.append(chunk)
	}
	return whole, nil
}
