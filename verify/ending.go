package verify

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A misplacedError says that the decoder returned a block between two bits where the framing has none.
type misplacedError struct{ start, end int64 }

func (e misplacedError) Error() string {
	return fmt.Sprintf("a block from bit %d to bit %d", e.start, e.end)
}

// A crcOnlyBlock is a block that dsnet refused but whose bytes match its CRC. It is kept with the report from before it
// was counted, in case it turns out that the decoder put its end too early.
type crcOnlyBlock struct {
	*blockCheck
	before Bzip2Report
}

// checkEnding is called with the error that ended the decoding, which may be io.EOF. It checks with the framing and
// dsnet that the input really has what that error says, and returns the error for the caller.
func (v *verifier) checkEnding(decoderErr error) error {
	if err := v.collect(0); err != nil {
		return err
	}
	reported, aboutInput := itemOf(decoderErr)
	if !aboutInput {
		return withStage(decoderErr)
	}
	v.decoder.Close()
	actual, err := v.framing.readOn(v.config.Context)
	if err != nil {
		return err
	}
	rest := v.framing.rest()
	if err := v.checkMissedBlock(actual, rest, decoderErr); err != nil {
		return err
	}
	switch {
	case reported == itemDamage && (actual == itemDamage || actual == itemBlock):
		v.report.InputBytes = rest.start / 8
		return decoderErr
	case reported != actual || actual == itemBlock:
		return v.newBlockError(rest, fmt.Sprintf("the input has %s at bit %d, but the decoder found %s", actual, rest.start, describe(decoderErr)))
	}
	v.report.InputBytes = rest.start / 8
	if actual == itemTrailingData && !v.config.IgnoreTrailing {
		return decoderErr
	}
	return nil
}

// checkMissedBlock returns a mismatch if dsnet finds a good block where the decoder stopped. There are two cases: the
// last block is good but ends later than the decoder said, or a good block follows it.
func (v *verifier) checkMissedBlock(actual item, rest excerpt, decoderErr error) error {
	r := new(reference)
	if last := v.lastCRCOnly; last != nil && last.End == rest.start {
		longer := last.compressed
		longer.data, longer.end = slices.Concat(longer.data[:last.End/8-longer.start/8], rest.data), rest.end
		if block, ok := r.findEnd(longer); ok {
			v.report = last.before
			last.setWrongEnd(r, block)
			return v.diagnose(last.blockCheck)
		}
	}
	if actual == itemBlock {
		if block, ok := r.findEnd(rest); ok {
			e := v.newBlockError(block, "it is good, but the decoder found "+describe(decoderErr))
			e.Stream = block.stream()
			return e
		}
	}
	return nil
}

// itemOf returns what comes next in the input according to the decoder's error, if that is about the input at all.
func itemOf(decoderErr error) (next item, aboutInput bool) {
	switch {
	case errors.Is(decoderErr, gpu.ErrDevice):
		return 0, false
	case decoderErr == io.EOF:
		return itemEnd, true
	case decoderErr == bzip2.ErrTrailingData:
		return itemTrailingData, true
	case decoderErr == io.ErrUnexpectedEOF, errors.As(decoderErr, new(bzip2.StructuralError)):
		return itemDamage, true
	}
	return itemBlock, errors.As(decoderErr, new(misplacedError))
}

func describe(decoderErr error) string {
	switch next, _ := itemOf(decoderErr); next {
	case itemBlock:
		return decoderErr.Error()
	case itemDamage:
		return fmt.Sprintf("damage (%v)", decoderErr)
	default:
		return next.String()
	}
}
