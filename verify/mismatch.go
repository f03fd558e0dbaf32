package verify

import (
	"errors"
	"fmt"
	"strings"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

// A BlockError is a bzip2 block that we decoded wrongly, refused wrongly, skipped or invented. It matches
// [ErrMismatch].
type BlockError struct {
	Block  int64 // how many blocks came before, in all streams
	Offset int64 // the byte of the input in which it starts

	// FirstDifference is the offset in the block's output of the first wrong byte, or -1 if none is known.
	FirstDifference int64
	// Device is the one at fault. It is nil for the host, or if that is not known.
	Device *ocl.Device
	// Stage names, for people to read, the first stage whose output on the device differs from that of the same
	// stage in Go, when the block is decoded again by itself. It is empty if none does.
	Stage string
	// Stream is the block as a bzip2 file of its own, for a bug report. It is nil if there is no such block.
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

func (a *audit) newBlockError(block excerpt, reason string) *BlockError {
	return &BlockError{Block: a.report.Blocks, Offset: block.start / 8, FirstDifference: -1, reason: reason}
}

// diagnose is the error for a block that failed its trial.
func (a *audit) diagnose(t *trial) error {
	e := a.newBlockError(t.compressed, t.fault)
	e.Stream = t.compressed.stream()
	if t.opinion.good {
		e.FirstDifference = t.opinion.difference
	}
	var suspects []*gpu.Device
	if t.Device != nil {
		suspects = append(suspects, t.Device)
	} else if t.Corrected { // the decoder does not say by which
		suspects = a.config.Choice.Devices
	}
	if len(suspects) == 1 {
		e.Device = (*ocl.Device)(suspects[0])
	}
	if len(suspects) > 0 {
		a.findStage(e, t, suspects)
	}
	return e
}

// findStage decodes the block again on each device, stage by stage, until one goes wrong.
func (a *audit) findStage(e *BlockError, t *trial, suspects []*gpu.Device) {
	for _, d := range suspects {
		engine := device.EngineFor(d, a.config.MemoryLimit)
		again, err := engine.Compare(a.config.Context, t.compressed.data, int(t.compressed.start%8))
		if err != nil {
			e.reason += fmt.Sprintf("; decoding it again stage by stage failed: %v", err)
			return
		}
		if again.Agreed == device.Stages || again.LeftToHost {
			continue
		}
		e.Device, e.Stage = (*ocl.Device)(d), again.Agreed.String()
		// What the device made of a block that it refused is gone, and t.Data is the host's.
		if n := commonPrefix(again.Output, t.Data); t.Corrected && len(again.Output) > 0 && n < max(len(again.Output), len(t.Data)) {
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
