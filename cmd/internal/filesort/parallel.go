package filesort

import (
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

// A parallelReader reads a regular file on all threads.
type parallelReader struct{ file *os.File }

func (r parallelReader) Read(p []byte) (n int, err error) {
	const leastChunk = 256 << 10
	if len(p) <= leastChunk {
		return r.file.Read(p)
	}
	offset, err := r.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	chunk := max(leastChunk, gpu.DivideUp(len(p), workers.Threads()))
	sizes := make([]int, gpu.DivideUp(len(p), chunk))
	var reads errgroup.Group
	for i := range sizes {
		reads.Go(func() (err error) {
			sizes[i], err = r.file.ReadAt(p[i*chunk:min((i+1)*chunk, len(p))], offset+int64(i*chunk))
			if err == io.EOF {
				return nil
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return 0, err
	}
	for _, size := range sizes {
		if n += size; size < chunk {
			break
		}
	}
	if n == 0 {
		return 0, io.EOF
	}
	_, err = r.file.Seek(int64(n), io.SeekCurrent)
	return n, err
}
