package bzip2

import (
	"context"
	"errors"
	"fmt"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/option"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

// An Option changes how and where the work is done. Of two that disagree, the later wins. The zero Option does nothing.
// An option for decompressing that is given to a Writer, or the reverse, is an error that matches [ErrOption].
type Option struct{ setter }

type setter = option.Setter

// WithDevices works on these devices, whatever the size of the work. Their failure is an error: there is no quiet
// fallback. No device, or one twice, is a bad option.
func WithDevices(devices ...*ocl.Device) Option {
	inner := make([]*gpu.Device, len(devices))
	for i, d := range devices {
		inner[i] = (*gpu.Device)(d)
	}
	return Option{func(v *option.Values) error {
		v.Choice = gpu.Choice{Devices: inner}
		return gpu.CheckList(inner)
	}}
}

// HostOnly works in Go, and never loads OpenCL.
func HostOnly() Option {
	return Option{func(v *option.Values) error {
		v.Choice = gpu.Choice{Host: true}
		return nil
	}}
}

// OnFallback calls report with the reason when a GPU that the library picked has failed, and the host does its work
// instead. Nothing is lost, and the reason matches [ocl.ErrDevice]. [Stats.Fallback] has it too.
//
// report runs inside the call that is working, on the caller's goroutine, and may use no method of its Reader or Writer
// but Stats. A [Reader] calls it once for a source, and a [Writer] once for a destination. Other work may try the GPU
// afresh, and so call it again.
func OnFallback(report func(reason error)) Option {
	return Option{func(v *option.Values) error {
		v.OnFallback = report
		return nil
	}}
}

// WithConcurrency works on at most n blocks at once on the host. All Readers and Writers share GOMAXPROCS threads, which
// is also the default. With 1 the host path starts no goroutine, so cancelling cannot interrupt a read of the source.
func WithConcurrency(n int) Option {
	return Option{func(v *option.Values) error {
		if n < 1 {
			return fmt.Errorf("the concurrency must be at least 1, not %d", n)
		}
		v.Concurrency, v.Serial = n, n == 1
		return nil
	}}
}

// WithDeviceMemoryLimit uses at most so many bytes on each device. Readers with the same limit share it. Writers with the
// same limit share as much again, or twice that if only some of them have [CheckBlocks]. The default is a quarter of the
// device's memory, and for Readers at most 16 GiB. The error for a limit that is too small names the least.
func WithDeviceMemoryLimit(bytes int64) Option {
	return Option{func(v *option.Values) error { return v.SetMemoryLimit(bytes) }}
}

// WithContext ends the work, and any call that is waiting for it, when ctx ends. A read of the source that is pending
// then is left to end by itself, in memory that is used for nothing else. A write to a destination is not interrupted.
func WithContext(ctx context.Context) Option {
	return Option{func(v *option.Values) error {
		if ctx == nil {
			return errors.New("the context is nil")
		}
		v.Context = ctx
		return nil
	}}
}

// WithMaxOutput stops decompressing with [ErrMaxOutput] if there are more bytes of output than this. Read and WriteTo
// first deliver exactly that many, and the other methods the blocks that fit whole. By default there is no limit,
// and 40 bytes of input can give 46 MB.
func WithMaxOutput(bytes int64) Option {
	return Option{option.Only(option.Decode, "WithMaxOutput", func(v *option.Values) error {
		if bytes < 0 {
			return fmt.Errorf("the limit on the output must not be negative, as %d is", bytes)
		}
		v.Decoding.MaxOutput = bytes
		return nil
	})}
}

// IgnoreTrailingData ends with io.EOF where [ErrTrailingData] would be.
func IgnoreTrailingData() Option {
	return Option{option.Only(option.Decode, "IgnoreTrailingData", func(v *option.Values) error {
		v.Decoding.IgnoreTrailing = true
		return nil
	})}
}

// SingleStream ends after the first stream. [Stats.InputOffset] is then exactly its size, though more of the source
// may have been read. Close the Reader before using the source again.
func SingleStream() Option {
	return Option{option.Only(option.Decode, "SingleStream", func(v *option.Values) error {
		v.Decoding.SingleStream = true
		return nil
	})}
}

// WithLevel sets the size of a Writer's blocks to level × 100,000 bytes, as the flags -1 to -9 of bzip2 do. The default
// is 9, which compresses best.
func WithLevel(level int) Option {
	return Option{option.Only(option.Encode, "WithLevel", func(v *option.Values) error {
		if level < 1 || level > format.MaxLevel {
			return fmt.Errorf("the level must be from 1 to %d, not %d", format.MaxLevel, level)
		}
		v.Encoding.Level = level
		return nil
	})}
}

// CheckBlocks has a Writer decode each block before it writes it, and compare the size and the CRC with those of the
// input. A block that a device encoded is decoded there too, unless [WithDeviceMemoryLimit] leaves no room for that. If
// such a block is wrong, the device has failed. A wrong block from the host ends the Writer.
func CheckBlocks() Option {
	return Option{option.Only(option.Encode, "CheckBlocks", func(v *option.Values) error {
		v.Encoding.Check = true
		return nil
	})}
}

// KeepIndex has a Writer note where each block is, in 24 bytes of memory a block, for [Writer.Index].
func KeepIndex() Option {
	return Option{option.Only(option.Encode, "KeepIndex", func(v *option.Values) error {
		v.Encoding.KeepIndex = true
		return nil
	})}
}

// configureForFile applies the options of a call that works on a file as a whole.
func configureForFile(opts []Option) (decode.Config, error) {
	config, err := decode.Configure(opts...)
	if err != nil {
		return config, err
	}
	return config, refuseSingleStream(config)
}

func refuseSingleStream(config decode.Config) error {
	if config.SingleStream {
		return fmt.Errorf("%w: SingleStream does not go with an index, a part or recovery", ErrOption)
	}
	return nil
}
