package decode

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
)

// downloadsAhead is how many results are downloaded before the consumer has reached them. One is enough to keep the bus
// busy while the consumer works on the current result. More would only delay the small transfers that running batches
// wait for.
const downloadsAhead = 1

// errEvicted says that the budget has given a result's output to another call.
var errEvicted = errors.New("the output was evicted")

// oneDownload returns how many candidates, from the first, have output that fits in one usual staging buffer, and the
// size of that output. It takes at least one good candidate, however large.
func oneDownload(candidates []device.Result) (count int, size int64) {
	for i, c := range candidates {
		if c.Verdict != device.Good {
			continue
		}
		if size > 0 && size+int64(c.Size) > gpu.StagingSize {
			return i, size
		}
		size += int64(c.Size)
	}
	return len(candidates), size
}

// A download is a deviceResult's output on its way to the host.
type download struct {
	offset int // in the device's output, of the first byte

	done    chan struct{} // closed once staging and err are set
	staging *gpu.Staging
	err     error

	holders atomic.Int32 // the transfer and the result; the last to release the download frees its memory
}

// startDownload starts the transfer of the good candidates' bytes, unless it has been started or there are none. It
// starts one that is too large for a usual staging buffer only if that is allowed.
func (r *deviceResult) startDownload(allowLarge bool) {
	if r.download != nil {
		return
	}
	from, to := -1, 0
	for _, c := range r.candidates {
		if c.Verdict == device.Good {
			if from < 0 {
				from = c.Offset
			}
			to = c.Offset + c.Size
		}
	}
	if from < 0 || to-from > gpu.StagingSize && !allowLarge {
		return
	}
	r.download = &download{offset: from, done: make(chan struct{})}
	r.download.holders.Store(2)
	r.output.Retain()
	go r.download.run(r.output, to-from)
}

func (d *download) run(output *device.Output, size int) {
	defer d.release()
	defer close(d.done)
	defer output.Release()
	if !output.Buffer.PreventEviction() {
		d.err = errEvicted
		return
	}
	defer output.Buffer.AllowEviction()
	d.staging = output.Buffer.Device().LargeStaging(size)
	queue := output.Buffer.Device().Queue()
	_ = queue.Read(d.staging.Bytes, output.Buffer, int64(d.offset)) // Close returns the same error
	d.err = queue.Close()
}

// await returns the bytes of a good candidate, once they have arrived.
func (d *download) await(ctx context.Context, c *device.Result) ([]byte, error) {
	select {
	case <-d.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if d.err != nil {
		return nil, d.err
	}
	start := c.Offset - d.offset
	return d.staging.Bytes[start : start+c.Size : start+c.Size], nil
}

func (d *download) release() {
	if d.holders.Add(-1) == 0 && d.staging != nil {
		d.staging.Release()
	}
}
