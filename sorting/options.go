package sorting

import (
	"context"
	"errors"
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/ocl"
)

// An Option changes how one call sorts. Of two that disagree, the later wins. The zero Option does nothing.
type Option struct{ setter }

type setter = config.Setter

// Descending puts the greatest key first, and NaNs last. A stable sort still keeps equal keys in their order.
func Descending() Option {
	return Option{func(c *config.Config) error {
		c.Descending = true
		return nil
	}}
}

// WithDevices sorts slices on these devices, whatever their length; see [Strategy]. The failure of any is an error:
// there is no quiet fallback. [TopK] and a comparison use only the first. So do segments, strings and columns, if they fit
// there. A buffer is sorted on its own device, which must be among them. It is an error to name no device, or one device twice.
func WithDevices(devices ...*ocl.Device) Option {
	inner := make([]*gpu.Device, len(devices))
	for i, d := range devices {
		inner[i] = (*gpu.Device)(d)
	}
	return Option{func(c *config.Config) error {
		c.Choice = gpu.Choice{Devices: inner}
		return gpu.CheckList(inner)
	}}
}

// HostOnly sorts in Go, and never loads OpenCL.
func HostOnly() Option {
	return Option{func(c *config.Config) error {
		c.Choice = gpu.Choice{Host: true}
		return nil
	}}
}

// OnFallback calls report with the reason when a GPU that the library picked has failed, and the host sorts instead.
// Nothing is lost, and the reason matches [ocl.ErrDevice]. report runs at most once a call, on the caller's goroutine.
func OnFallback(report func(reason error)) Option {
	return Option{func(c *config.Config) error {
		c.OnFallback = report
		return nil
	}}
}

// WithConcurrency sorts and merges on at most n threads of the host. All calls share GOMAXPROCS threads, which is also
// the default. With 1 a sort on the host starts no goroutine. Copying to and from a device is not counted: each
// transfer takes up to eight threads of its own.
func WithConcurrency(n int) Option {
	return Option{func(c *config.Config) error {
		c.Threads = n
		if n < 1 {
			return fmt.Errorf("the concurrency must be at least 1, not %d", n)
		}
		return nil
	}}
}

// WithDeviceMemoryLimit allocates at most this many bytes on each device, not counting buffers that the caller passes.
// By default a call may take a device's whole budget. Slices that need more are sorted in chunks, unless they have
// a comparison or the strategy [P2P]. With no device named they may go to the host instead, and with segments they do.
// The error for a limit that is too small matches [ErrOption], and says how much the sort needs.
func WithDeviceMemoryLimit(bytes int64) Option {
	return Option{func(c *config.Config) error {
		c.MemoryLimit = bytes
		if bytes < 1 {
			return fmt.Errorf("the limit on device memory must be above zero, not %d", bytes)
		}
		return nil
	}}
}

// WithContext gives up with ctx's error when ctx ends. Kernels that have started run to their end, as does the
// download of their result.
func WithContext(ctx context.Context) Option {
	return Option{func(c *config.Config) error {
		c.Context = ctx
		if ctx == nil {
			return errors.New("the context is nil")
		}
		return nil
	}}
}
