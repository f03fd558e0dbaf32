package gpu

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	// directLimit is the size up to which staging costs more than it saves.
	directLimit = 256 << 10
	// transferThreads is how many threads' copying fills the link.
	transferThreads = 8
)

// Upload copies src into the buffer, through pinned memory, on several threads.
func (b *Buffer) Upload(ctx context.Context, offset int64, src []byte) error {
	if len(src) <= directLimit {
		q := b.Device().Queue()
		q.Write(b, offset, src)
		return q.Close()
	}
	return b.UploadFrom(ctx, offset, int64(len(src)), transferThreads, func(piece []byte, at int64) { copy(piece, src[at:]) })
}

// UploadFrom is Upload for size bytes that fill makes, a piece at a time, on at most `threads` threads at once.
func (b *Buffer) UploadFrom(ctx context.Context, offset, size int64, threads int, fill func(piece []byte, at int64)) error {
	return b.Device().inPieces(ctx, size, threads, func(q *Queue, piece []byte, at int64) {
		fill(piece, at)
		q.Write(b, offset+at, piece)
	})
}

// Download fills dst from the buffer, through pinned memory, on several threads.
func (b *Buffer) Download(ctx context.Context, dst []byte, offset int64) error {
	if len(dst) <= directLimit {
		q := b.Device().Queue()
		_ = q.Read(dst, b, offset)
		return q.Close()
	}
	return b.Device().inPieces(ctx, int64(len(dst)), transferThreads, func(q *Queue, piece []byte, at int64) {
		if q.Read(piece, b, offset+at) == nil {
			copy(dst[at:], piece)
		}
	})
}

// Peek is Read, from the buffer's start, for a small result on which the next launches depend. It goes through pinned
// memory, into which NVIDIA's driver delivers several times sooner.
func (q *Queue) Peek(dst []byte, b *Buffer) error {
	staging := q.device.Staging(max(len(dst), StagingSize))
	defer staging.Release()
	if q.Read(staging.Bytes[:len(dst)], b, 0) == nil {
		copy(dst, staging.Bytes)
	}
	return q.err
}

// Swap exchanges size bytes between buffers of two devices. It goes through the host's pinned memory, which is the one
// way that every driver has.
func Swap(ctx context.Context, a *Buffer, offsetA int64, b *Buffer, offsetB, size int64) error {
	return a.Device().inPieces(ctx, size, transferThreads, func(qa *Queue, fromA []byte, at int64) {
		fromB, qb := b.Device().Staging(len(fromA)), b.Device().Queue()
		defer fromB.Release()
		if qa.Read(fromA, a, offsetA+at) == nil && qb.Read(fromB.Bytes, b, offsetB+at) == nil {
			qa.Write(a, offsetA+at, fromB.Bytes)
			qb.Write(b, offsetB+at, fromA)
		}
		qa.Fail(qb.Close())
		_ = qa.Finish() // before fromB is released; the error stays on the queue
	})
}

// inPieces shares size bytes out among threads that each have a queue and a staging buffer. While one of them
// copies on the host, the piece of another is on the link.
func (d *Device) inPieces(ctx context.Context, size int64, threads int, move func(q *Queue, piece []byte, at int64)) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(threads, runtime.GOMAXPROCS(0), int(DivideUp(size, StagingSize))) {
		group.Go(func() error {
			staging := d.Staging(int(min(size, StagingSize)))
			defer staging.Release()
			q := d.Queue()
			defer q.Close()
			for {
				at := taken.Add(StagingSize) - StagingSize
				if err := q.Finish(); err != nil || at >= size {
					return err
				}
				if err := ctx.Err(); err != nil {
					return err
				}
				move(q, staging.Bytes[:min(size-at, StagingSize)], at)
			}
		})
	}
	return group.Wait()
}
