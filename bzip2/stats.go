package bzip2

import "github.com/blocksort/blocksort/ocl"

// Stats says how far a Reader has got, and what did the work.
type Stats struct {
	// InputOffset is how many compressed bytes have been consumed; more may have been read. After an error it is the
	// byte in which the damaged block or the trailing data starts, and at the end it is the size of the streams.
	InputOffset int64
	// OutputOffset is how many bytes have been delivered.
	OutputOffset int64
	// Blocks and Streams count those that have been delivered whole.
	Blocks, Streams int64
	// HostBlocks counts the blocks that the host decoded. With a named device these are only unusual blocks
	// that a device leaves to the host, such as randomised ones, which no encoder writes today.
	HostBlocks int64
	// Devices are those that decoded the other blocks.
	Devices []*ocl.Device
	// Fallback is why the library gave up the GPU that it had picked, or nil.
	Fallback error
}

// Stats may be called from any goroutine at any time, and after Close.
func (r *Reader) Stats() Stats {
	inner := r.pipeline.Load().Stats()
	stats := Stats{
		InputOffset: inner.Bit / 8, OutputOffset: max(inner.Output, r.taken.Load()),
		Blocks: inner.Blocks, Streams: inner.Streams, HostBlocks: inner.HostBlocks, Fallback: inner.Fallback,
	}
	for _, d := range inner.Devices {
		stats.Devices = append(stats.Devices, (*ocl.Device)(d))
	}
	return stats
}
