package multi

import (
	"context"
	"errors"
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
)

// ErrDataLost is a device that failed while its results were overwriting the caller's slices.
var ErrDataLost = errors.New("the device failed during the last download, so the slices have lost elements")

// Slices is a job's data on the host.
type Slices struct {
	Keys, Values []byte
	OnlyValues   bool // the sorted keys are not wanted, so Keys is only read
}

// input returns the memory that a sort reads.
func (s Slices) input() host.Entries { return host.Entries{Keys: s.Keys, Values: s.Values} }

// output returns the memory that a sort writes. Its Keys is nil if they are not wanted.
func (s Slices) output() host.Entries {
	if s.OnlyValues {
		return host.Entries{Values: s.Values}
	}
	return s.input()
}

// chunkOf returns one chunk of `whole`, which has all the job's elements.
func (p Plan) chunkOf(whole host.Entries, chunk int) host.Entries {
	return p.hostLayout().Slice(whole, p.chunkStart(chunk), p.chunkStart(chunk+1))
}

// upload is the step that copies a chunk to a device.
func (p Plan) upload(ctx context.Context, to device.Data, chunk host.Entries) error {
	return p.step(ctx, Upload, to.Keys.Device(), func() error {
		if err := to.Keys.Upload(ctx, 0, chunk.Keys); err != nil {
			return err
		}
		if p.numberedOnDevice() {
			return nil
		}
		return to.Values.Upload(ctx, 0, chunk.Values)
	})
}

// download is the step that copies a chunk from a device, into memory whose old contents do not matter.
func (p Plan) download(ctx context.Context, chunk host.Entries, from device.Data) error {
	return p.step(ctx, Download, from.Keys.Device(), func() error {
		if err := from.Keys.Download(ctx, chunk.Keys, 0); err != nil {
			return err
		}
		return from.Values.Download(ctx, chunk.Values, 0)
	})
}

// overwrite is the step that copies a chunk from a device over the caller's slices. They are the only other copy of the
// data, so it ignores cancellation, and tries a failed transfer again.
func (p Plan) overwrite(ctx context.Context, chunk host.Entries, from device.Data) error {
	ctx = context.WithoutCancel(ctx)
	return p.step(ctx, Download, from.Keys.Device(), func() error {
		if err := downloadWithRetries(ctx, chunk.Keys, from.Keys); err != nil {
			return err
		}
		return downloadWithRetries(ctx, chunk.Values, from.Values)
	})
}

// downloadInto is a variable so that tests can make it fail.
var downloadInto = (*gpu.Buffer).Download

func downloadWithRetries(ctx context.Context, dst []byte, src *gpu.Buffer) (err error) {
	const attempts = 3
	if len(dst) == 0 {
		return nil
	}
	for range attempts {
		if err = downloadInto(src, ctx, dst, 0); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%w: %w", ErrDataLost, err)
}
