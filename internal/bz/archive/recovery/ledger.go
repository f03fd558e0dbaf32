package recovery

import (
	"github.com/blocksort/blocksort/internal/bz/archive/probe"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A Report says what was saved and what was not.
type Report struct {
	Blocks, Size int64
	Lost         []Loss
}

// A Loss is a range of the input's bytes, and the place in the output where its data would have been.
type Loss struct {
	Offset, Length int64
	OutputOffset   int64
	Reason         string
}

// The reasons for a loss.
const (
	noStart   = "the file does not start with a stream's header"
	noBlock   = "no good block is here"
	noEnd     = "the file ends without a good end of its stream"
	noStream  = "data that is no stream follows a stream"
	streamCRC = "the stream's CRC does not match its blocks, so some may be missing or out of order"
)

// A ledger accounts for every bit of the file that is in no saved block.
type ledger struct {
	Report
	file *probe.File

	end   int64  // of the last saved block, in bits
	crc   uint32 // of its stream so far
	whole bool   // nothing of that stream has been lost
}

// add notes a saved block.
func (l *ledger) add(start, end int64, crc uint32, size int) {
	if start != l.end || l.end == 0 {
		gap := l.cross()
		l.crc, l.whole = 0, true
		if gap.Stop != probe.AtBlock || gap.End != start {
			l.whole = l.file.IsHeader(start - probe.HeaderBits)
			if l.whole {
				start -= probe.HeaderBits
			}
			l.lose(gap.End, start, reasonFor(gap, noBlock))
		}
	}
	l.end, l.crc = end, format.CombineCRC(l.crc, crc)
	l.Blocks, l.Size = l.Blocks+1, l.Size+int64(size)
}

// close accounts for what follows the last saved block.
func (l *ledger) close(size int64) {
	if gap := l.cross(); gap.Stop == probe.AtBlock {
		l.lose(gap.End, 8*size, noBlock)
	} else if gap.Stop != probe.AtEnd {
		l.lose(gap.End, 8*size, reasonFor(gap, noEnd))
	}
}

// cross returns the gap after the last saved block, and checks the CRC of any stream that ends there.
func (l *ledger) cross() probe.Gap {
	gap := l.file.Cross(l.end)
	if gap.Closes && l.whole && gap.CRC != l.crc {
		l.lose(l.end, l.end+format.MagicBits+format.CRCBits, streamCRC)
	}
	return gap
}

func reasonFor(gap probe.Gap, otherwise string) string {
	switch {
	case gap.End == 0:
		return noStart
	case gap.Stop == probe.AtTrailing:
		return noStream
	}
	return otherwise
}

// lose notes the loss of the bytes that hold a range of bits. After a failed read it notes nothing, because the gaps
// that the file then shows are not real.
func (l *ledger) lose(from, to int64, reason string) {
	if l.file.Err() != nil {
		return
	}
	l.Lost = append(l.Lost, Loss{from / 8, max((to+7)/8-from/8, 0), l.Size, reason})
}
