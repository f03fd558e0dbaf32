package decode

import (
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A result is what a worker made of a task. The zero result has no good candidate.
type result struct {
	// The host decodes one candidate in a task, which starts at the bit `start`. fromHost is nil unless it is good.
	start      int64
	fromHost   *host.Decoded
	inspection any

	fromDevice *deviceResult
}

// free gives the result's memory back, and leaves it zero.
func (r *result) free() {
	if r.fromHost != nil {
		decodedPool.Put(r.fromHost)
	}
	if r.fromDevice != nil {
		r.fromDevice.free()
	}
	*r = result{}
}

// A deviceResult is consecutive candidates that a device has decoded. Once the schedule has accepted it, only the
// consumer uses it.
type deviceResult struct {
	device     *gpu.Device
	candidates []device.Result // in order
	output     *device.Output  // holds the good candidates' bytes, and perhaps other results' too; or nil
	download   *download       // nil until it is started
}

func newDeviceResult(d *gpu.Device, candidates []device.Result, output *device.Output) *deviceResult {
	if output != nil {
		output.Retain()
	}
	return &deviceResult{device: d, candidates: candidates, output: output}
}

// skipTo drops the candidates before a bit, which lie inside real blocks or have been committed. It returns the one
// that starts at that bit, or nil if the device missed it.
func (r *deviceResult) skipTo(bit int64) *device.Result {
	for len(r.candidates) > 0 && r.candidates[0].Start < bit {
		r.candidates = r.candidates[1:]
	}
	if len(r.candidates) == 0 || r.candidates[0].Start != bit {
		return nil
	}
	return &r.candidates[0]
}

func (r *deviceResult) free() {
	if r.download != nil {
		r.download.release()
	}
	if r.output != nil {
		r.output.Release()
	}
}

// inOutput returns a test for the results whose bytes are in an output.
func inOutput(output *device.Output) func(result) bool {
	return func(r result) bool { return r.fromDevice != nil && r.fromDevice.output == output }
}
