package gpu

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// directLimit is the size up to which a staging buffer costs more time than it saves.
const directLimit = 256 << 10

// A Spread says how a transfer is shared among threads.
type Spread struct {
	Threads int   // the most that copy on the host at once
	Piece   int64 // how many bytes a thread takes at a time, up to StagingSize
}

// UsualSpread has as many threads as it takes to copy on the host as fast as the link to the device transfers.
var UsualSpread = Spread{Threads: 8, Piece: StagingSize}

// Upload copies src into the buffer, through pinned memory, on several threads.
func (b *Buffer) Upload(ctx context.Context, offset int64, src []byte) error {
	if len(src) <= directLimit {
		q := b.Device().Queue()
		q.Write(b, offset, src)
		return q.Close()
	}
	return b.UploadFrom(ctx, offset, int64(len(src)), UsualSpread, func(piece []byte, at int64) { copy(piece, src[at:]) })
}

// UploadFrom uploads size bytes that are not in one slice. It calls fill to write each piece of them, from `at` on, into
// a staging buffer. Several calls of fill run at once.
func (b *Buffer) UploadFrom(ctx context.Context, offset, size int64, spread Spread, fill func(piece []byte, at int64)) error {
	return inPieces(ctx, b.Device(), size, spread, func(q *Queue, piece []byte, at int64) {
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
	return b.DownloadTo(ctx, offset, int64(len(dst)), UsualSpread, func(piece []byte, at int64) { copy(dst[at:], piece) })
}

// DownloadTo is the reverse of UploadFrom. It calls drain with each piece of the size bytes, from `at` on, in a staging
// buffer.
func (b *Buffer) DownloadTo(ctx context.Context, offset, size int64, spread Spread, drain func(piece []byte, at int64)) error {
	return inPieces(ctx, b.Device(), size, spread, func(q *Queue, piece []byte, at int64) {
		if q.Read(piece, b, offset+at) == nil {
			drain(piece, at)
		}
	})
}

// CopyFrom copies bytes from a buffer of the same device, and waits.
func (b *Buffer) CopyFrom(offset int64, src *Buffer, srcOffset, size int64) error {
	q := b.Device().Queue()
	q.Copy(b, offset, src, srcOffset, size)
	return q.Close()
}

// ReadPinned is like Read, but goes through pinned memory however small dst is. NVIDIA's driver then delivers several
// times sooner, which matters when the next launches depend on the result.
func (q *Queue) ReadPinned(dst []byte, b *Buffer, offset int64) error {
	staging := q.device.staging.take(len(dst), true)
	defer staging.Release()
	if q.Read(staging.Bytes, b, offset) == nil {
		copy(dst, staging.Bytes)
	}
	return q.err
}

// Swap exchanges size bytes between buffers of two devices. It goes through the host's pinned memory, which is the only
// route that every driver has.
func Swap(ctx context.Context, a *Buffer, offsetA int64, b *Buffer, offsetB, size int64) error {
	return inPieces(ctx, a.Device(), size, UsualSpread, func(qa *Queue, fromA []byte, at int64) {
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

// A mover transfers one piece, which starts `at` bytes into the whole, through the staging memory that it is given.
type mover func(q *Queue, piece []byte, at int64)

// inPieces cuts size bytes into pieces, and calls move for each on one of several threads. Each thread has a queue and a
// staging buffer of its own, so one can copy on the host while another's piece is being transferred.
func inPieces(ctx context.Context, d *Device, size int64, spread Spread, move mover) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(spread.Threads, runtime.GOMAXPROCS(0), int(DivideUp(size, spread.Piece))) {
		group.Go(func() error {
			staging := d.Staging(int(min(size, spread.Piece)))
			defer staging.Release()
			q := d.Queue()
			defer q.Close()
			for {
				at := taken.Add(spread.Piece) - spread.Piece
				if err := q.Finish(); err != nil || at >= size {
					return err
				}
				if err := ctx.Err(); err != nil {
					return err
				}
				move(q, staging.Bytes[:min(size-at, spread.Piece)], at)
			}
		})
	}
	return group.Wait()
}
