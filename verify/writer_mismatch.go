package verify

import (
	"bytes"
	"fmt"

	dsnet "github.com/dsnet/compress/bzip2"

	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/ocl"
)

// newBlockError returns the error for the first block that has not been counted, or if there is none for the stream's end.
func (v *writerVerifier) newBlockError(reason string) *BlockError {
	e := &BlockError{Block: v.report.Blocks, Offset: v.report.InputBytes, FirstDifference: -1, reason: reason}
	if len(v.expected) > 0 {
		e.Stream = compressWithDsnet(v.expected[0].input, v.config.Level)
	}
	return e
}

// compressWithDsnet is for a bug report, which cannot trust our own encoders.
func compressWithDsnet(data []byte, level int) []byte {
	var stream bytes.Buffer
	w, _ := dsnet.NewWriter(&stream, &dsnet.WriterConfig{Level: level}) // with a valid level, none of these calls can fail
	_, _ = w.Write(data)
	_ = w.Close()
	return stream.Bytes()
}

// diagnose returns the error for a block whose bits differ from the host's, with the device and the stage if it can find them.
func (v *writerVerifier) diagnose(difference int64) error {
	e := v.newBlockError("its bits are not those of the host's encoder")
	e.FirstDifference = difference
	devices := v.config.Choice.Devices
	if len(devices) == 1 {
		e.Device = (*ocl.Device)(devices[0])
	}
	if err := v.findStage(e, v.expected[0]); err != nil {
		e.reason += fmt.Sprintf("; encoding it again stage by stage failed: %v", err)
	} else if len(devices) > 0 && e.Stage == "" {
		e.reason += "; encoded again by itself it passes every stage, so the fault comes and goes, or needs other blocks"
	}
	return e
}

// diagnoseFailure is for a device that failed after the Writer had written so many blocks. A wrong result of one stage
// often shows as an impossible result of a later one. So if a stage differs on the next block, that is a mismatch.
func (v *writerVerifier) diagnoseFailure(failure error, written int64) error {
	v.endBlock()
	unwritten := int(written - v.report.Blocks) // the next block's index among the expected ones
	if unwritten < 0 || unwritten >= len(v.expected) {
		return failure
	}
	e := &BlockError{Block: written, Offset: v.report.InputBytes, FirstDifference: -1, reason: failure.Error()}
	for _, b := range v.expected[:unwritten] {
		e.Offset += int64(len(b.input))
	}
	if b := v.expected[unwritten]; v.findStage(e, b) == nil && e.Stage != "" {
		e.Stream = compressWithDsnet(b.input, v.config.Level)
		return e
	}
	return failure
}

// findStage encodes the block again on each device, stage by stage, until one goes wrong.
func (v *writerVerifier) findStage(e *BlockError, b *expectedBlock) error {
	for _, d := range v.config.Choice.Devices {
		agreed, err := device.EngineFor(d, v.config.MemoryLimit).Compare(v.config.Context, b.input, v.config.Level)
		if err != nil {
			return err
		}
		if agreed < device.Stages {
			e.Device, e.Stage = (*ocl.Device)(d), agreed.String()
			break
		}
	}
	return nil
}
