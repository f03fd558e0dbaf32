package sorting

import (
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/ocl"
)

// TopK returns the first k positions that [Argsort] would, or all of them if there are fewer keys. Those are the least
// keys, or with [Descending] the greatest. It leaves keys as they are, and for a small k reads them only once.
//
// A negative k is an [ErrArgument]. Segments, an algorithm and a strategy are an [ErrOption]. The host reads keys faster than
// it can send them to a GPU, so the library never picks one for TopK.
func TopK[K Key](keys []K, k int, opts ...Option) ([]int, error) {
	c, err := newTopCall(len(keys), k, opts)
	if err != nil {
		return nil, err
	}
	k = min(k, len(keys))
	onHost := func() ([]int, error) { return host.Top(c.hostJob(), keys, k) }
	onDevices := func(on []*gpu.Device) ([]int, error) {
		if k == 0 {
			return onHost()
		}
		tops, err := c.multiJob(on, keyJob[K](c)).TopOfChunks(c.Context, gpu.Bytes(keys), k)
		switch {
		case err != nil:
			return nil, c.explain(err)
		case len(tops) == 1:
			return tops[0], nil
		}
		return topAmong(c, keys, slices.Concat(tops...), k)
	}
	return c.placeOrder(onlyWhereNamed, onDevices, onHost)
}

// topAmong returns the first k of some positions, in the order of their keys. Positions whose keys are equal must come in
// rising order.
func topAmong[K Key](c *call, keys []K, positions []int, k int) ([]int, error) {
	candidates := make([]K, len(positions))
	for i, position := range positions {
		candidates[i] = keys[position]
	}
	top, err := host.Top(c.hostJob(), candidates, k)
	for i, at := range top {
		top[i] = positions[at]
	}
	return top, err
}

// TopKBuffer is [TopK] for keys that are on a device. It only reads the buffer.
func TopKBuffer[K Key](b *ocl.Buffer[K], k int, opts ...Option) ([]int, error) {
	keys, done, err := openBuffer(b)
	if err != nil {
		return nil, err
	}
	defer func() { _ = done(false) }() // with nothing to copy back to a view, it cannot fail
	c, err := newTopCall(b.Len(), k, opts)
	if err != nil {
		return nil, err
	}
	if err := c.checkBufferPlace(keys.Device()); err != nil {
		return nil, err
	}
	keys.Device().ForgetCeiling()
	top, err := c.topOfBuffer(keys, device.TopJob{Len: b.Len(), K: min(k, b.Len()), Order: key.OrderOf[K](c.Descending), Checks: c.Checks})
	return top, c.explain(err)
}

func (c *call) topOfBuffer(keys *gpu.Buffer, job device.TopJob) ([]int, error) {
	if job.K == 0 {
		return []int{}, nil
	}
	plan, err := job.Plan(keys.Device())
	if err != nil {
		return nil, err
	}
	buffers, err := keys.Device().Account(c.MemoryLimit).Alloc(c.Context, plan.Sizes()...)
	if err != nil {
		return nil, err
	}
	defer buffers.Release()
	return plan.Run(keys, buffers)
}

func newTopCall(length, k int, opts []Option) (*call, error) {
	if k < 0 {
		return nil, fmt.Errorf("%w: k is %d, and must not be negative", ErrArgument, k)
	}
	return newPlainCall("top-k", length, opts)
}
