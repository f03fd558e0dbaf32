package verify

import (
	"errors"
	"fmt"
	"strings"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

// A BlockError is a bzip2 block that we decoded or encoded wrongly, refused wrongly, skipped or invented. It matches
// [ErrMismatch]. After encoding, the input is the plain data, and the block's output is its bits.
type BlockError struct {
	Block  int64 // how many blocks came before, in all streams
	Offset int64 // the byte of the input in which it starts

	// FirstDifference is the offset in the block's output of the first wrong byte, or -1 if none is known.
	FirstDifference int64
	// Device is the one at fault. It is nil for the host, or if that is not known.
	Device *ocl.Device
	// Stage names, for people to read, the first stage whose output on the device differs from that of the same
	// stage in Go, when the block goes through them again by itself. It is empty if none does.
	Stage string
	// Stream is the block as a bzip2 file of its own, for a bug report. It is nil if there is no such block. After
	// encoding, it is the block's input, compressed by dsnet.
	Stream []byte

	reason string
}

func (e *BlockError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%v: block %d at byte %d: %s", ErrMismatch, e.Block, e.Offset, e.reason)
	if e.FirstDifference >= 0 {
		fmt.Fprintf(&text, "; byte %d of its output is the first that differs", e.FirstDifference)
	}
	if e.Stage != "" {
		fmt.Fprintf(&text, "; the first stage that differs is %q, on %s", e.Stage, e.Device)
	}
	return text.String()
}

// Unwrap returns [ErrMismatch].
func (e *BlockError) Unwrap() error { return ErrMismatch }

func (v *verifier) newBlockError(block excerpt, reason string) *BlockError {
	return &BlockError{Block: v.report.Blocks, Offset: block.start / 8, FirstDifference: -1, reason: reason}
}

// diagnose returns the error for a block that failed its check, with the device and the stage if it can find them.
func (v *verifier) diagnose(c *blockCheck) error {
	e := v.newBlockError(c.compressed, c.mismatch)
	e.Stream = c.compressed.stream()
	if c.comparison.good {
		e.FirstDifference = c.comparison.difference
	}
	var devices []*gpu.Device
	if c.Device != nil {
		devices = append(devices, c.Device)
	} else if c.Corrected { // the decoder does not say which device refused the block
		devices = v.config.Choice.Devices
	}
	if len(devices) == 1 {
		e.Device = (*ocl.Device)(devices[0])
	}
	if len(devices) > 0 {
		v.findStage(e, c, devices)
	}
	return e
}

// findStage decodes the block again on each device, stage by stage, until one goes wrong.
func (v *verifier) findStage(e *BlockError, c *blockCheck, devices []*gpu.Device) {
	for _, d := range devices {
		engine := device.EngineFor(d, v.config.MemoryLimit)
		again, err := engine.Compare(v.config.Context, c.compressed.data, int(c.compressed.start%8))
		if err != nil {
			e.reason += fmt.Sprintf("; decoding it again stage by stage failed: %v", err)
			return
		}
		if again.Agreed == device.Stages || again.LeftToHost {
			continue
		}
		e.Device, e.Stage = (*ocl.Device)(d), again.Agreed.String()
		// If the device refused the block, c.Data is the host's output, and only this second run shows the device's.
		if n := commonPrefix(again.Output, c.Data); c.Corrected && len(again.Output) > 0 && n < max(len(again.Output), len(c.Data)) {
			e.FirstDifference = int64(n)
		}
		return
	}
	e.reason += "; decoded again by itself it passes every stage, so the fault comes and goes, or needs other blocks"
}

// withStage adds the stage to a device's error that names a kernel.
func withStage(err error) error {
	if errors.Is(err, gpu.ErrDevice) {
		for part := range strings.SplitSeq(err.Error(), ": ") {
			if stage := device.StageOf(part); stage != part {
				return fmt.Errorf("%w, in the stage %q", err, stage)
			}
		}
	}
	return err
}
