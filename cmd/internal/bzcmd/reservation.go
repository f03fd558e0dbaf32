package bzcmd

import (
	"golang.org/x/sync/semaphore"

	"github.com/blocksort/blocksort/cmd/internal/turn"
)

// A reservation is one job's part of a pool of memory.
type reservation struct {
	pool  *semaphore.Weighted
	bytes int64
}

// growTo waits until the job may hold so many bytes. A job whose turn has come needs nothing from the pool, so it never
// waits for the later jobs, which may be waiting for it.
func (r *reservation) growTo(bytes int64, t turn.Turn) error {
	if bytes <= r.bytes {
		return nil
	}
	if r.pool.Acquire(t.Waiting, bytes-r.bytes) != nil {
		return t.Await()
	}
	r.bytes = bytes
	return nil
}

func (r *reservation) release() { r.pool.Release(r.bytes) }
