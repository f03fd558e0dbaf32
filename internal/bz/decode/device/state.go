package device

import (
	"fmt"
	"unsafe"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// A blockState is what is known about one candidate. It has the layout of the kernels' BlockState, and block.cl says
// what each field means and which kernel sets it.
type blockState struct {
	start, limit uint32
	verdict      Verdict

	header headerState

	end, symbols, length, cycle uint32
	size, output, crc           uint32
}

// A headerState is the part of a blockState that comes from the block's header.
type headerState struct {
	storedCRC, origin, tableSymbols, tables, selectors, firstCode uint32
}

const stateBytes = int64(unsafe.Sizeof(blockState{}))

// update takes into s what the device reports about the block during a stage, and returns false if no sound device
// could have reported that.
//
// The host sizes its launches and buffers by these numbers, and passes them on to clients. So it takes only the fields
// that have been computed since it last looked, checks their ranges, and requires the other fields to be unchanged.
func (s *blockState) update(reported blockState, stage Stage) (possible bool) {
	if s.verdict != Good {
		return reported.verdict == s.verdict
	}
	if reported.verdict != Good {
		s.verdict = reported.verdict
		return s.verdict == Damaged || s.verdict == LeftToHost
	}
	var inRange bool
	switch stage {
	case Huffman:
		s.header, s.end, s.symbols = reported.header, reported.end, reported.symbols
		inRange = s.end > s.start+format.MagicBits && s.end <= s.limit && s.symbols < maxSymbolGroups*format.GroupSize
	case MoveToFront:
		s.length = reported.length
		inRange = s.length > s.header.origin && s.length <= format.MaxLength
	case ByteRuns:
		s.cycle, s.size = reported.cycle, reported.size
		inRange = s.size > 0 && s.size <= format.MaxSize
	case CRC:
		s.crc = reported.crc
		inRange = s.crc == s.header.storedCRC
	}
	return inRange && *s == reported
}

// An impossibleError is a result that no input can cause, and that therefore shows the device to be faulty.
type impossibleError struct {
	stage  Stage
	result string
}

func (e *impossibleError) Error() string {
	return fmt.Sprintf("the stage %q gave an impossible result: %s", e.stage, e.result)
}
