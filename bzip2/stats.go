package bzip2

import (
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

// Stats says how far a Reader or a Writer has got, and what did the work.
type Stats struct {
	// InputOffset is how many compressed bytes a Reader has consumed; more may have been read. After an error it is the
	// byte in which the damaged block or the trailing data starts, and at the end it is the size of the streams.
	// For a Writer it is how many bytes of input the written blocks hold; more may have been accepted.
	InputOffset int64
	// OutputOffset is how many bytes have been delivered, or written to a Writer's destination.
	OutputOffset int64
	// Blocks and Streams count those that have been delivered whole, or written.
	Blocks, Streams int64
	// HostBlocks counts the blocks that the host decoded or encoded. With a named device these are only unusual blocks
	// that a device leaves to the host's decoder, such as randomised ones, which no encoder writes today.
	HostBlocks int64
	// Devices are those that handled the other blocks.
	Devices []*ocl.Device
	// Fallback is why the library gave up the GPU that it had picked, or nil.
	Fallback error
}

// Stats may be called from any goroutine at any time, and after Close.
func (r *Reader) Stats() Stats {
	inner := r.pipeline.Load().Stats()
	return Stats{
		InputOffset: inner.Bit / 8, OutputOffset: max(inner.Output, r.taken.Load()), Blocks: inner.Blocks, Streams: inner.Streams,
		HostBlocks: inner.HostBlocks, Devices: publicDevices(inner.Devices), Fallback: inner.Fallback,
	}
}

// Stats may be called from any goroutine at any time, and after Close.
func (w *Writer) Stats() Stats {
	inner := w.pipeline.Load().Stats()
	return Stats{
		InputOffset: inner.Input, OutputOffset: inner.Written, Blocks: inner.Blocks, Streams: inner.Streams,
		HostBlocks: inner.HostBlocks, Devices: publicDevices(inner.Devices), Fallback: inner.Fallback,
	}
}

func publicDevices(inner []*gpu.Device) (devices []*ocl.Device) {
	for _, d := range inner {
		devices = append(devices, (*ocl.Device)(d))
	}
	return devices
}
