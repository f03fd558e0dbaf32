package device

import (
	"sort"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A layout gives slices of the host's memory their places in a buffer of the device. They are in order, do not overlap,
// and may have gaps between them.
type layout []placedBytes

type placedBytes struct {
	offset int64
	bytes  []byte
}

func (p placedBytes) end() int64 { return p.offset + int64(len(p.bytes)) }

// upload copies the slices to the buffer. The gaps get arbitrary bytes.
func (l layout) upload(b *batch, buffer *gpu.Buffer) error {
	return buffer.UploadFrom(b.ctx, 0, l[len(l)-1].end(), b.tuning.Upload, func(staged []byte, offset int64) {
		l.overlaps(staged, offset, func(staged, host []byte) { copy(staged, host) })
	})
}

// download waits for the batch's queue, and fills the slices from the buffer.
func (l layout) download(b *batch, buffer *gpu.Buffer) error {
	if err := b.queue.Finish(); err != nil {
		return err
	}
	return buffer.DownloadTo(b.ctx, 0, l[len(l)-1].end(), b.tuning.Download, func(staged []byte, offset int64) {
		l.overlaps(staged, offset, func(staged, host []byte) { copy(host, staged) })
	})
}

// overlaps calls visit for each slice that overlaps `staged`, which stands for the buffer from an offset on. Both of
// visit's arguments start where the overlap does.
func (l layout) overlaps(staged []byte, offset int64, visit func(staged, host []byte)) {
	first := sort.Search(len(l), func(i int) bool { return l[i].end() > offset })
	for _, part := range l[first:] {
		if part.offset >= offset+int64(len(staged)) {
			return
		}
		start := max(part.offset, offset)
		visit(staged[start-offset:], part.bytes[start-part.offset:])
	}
}
