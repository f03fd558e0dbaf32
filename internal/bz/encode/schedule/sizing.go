package schedule

import "github.com/blocksort/blocksort/internal/bz/format"

// Limits says how much the devices of one Writer take.
type Limits struct {
	BatchText  int64 // the bytes of text that fill a batch
	BatchInput int64 // the most bytes of input in a batch
	Workers    int   // how many batches run at once, on all the devices together
	Memory     int64 // how many bytes of input the Writer may keep, unless its next block needs more
}

// A sizing chooses how long spans are. A device's work depends on the length of the text, which can be a fiftieth of the
// input's, and is known only after the cut. So each span is sized by the one before.
type sizing struct {
	Limits
	blockText int64
	ratio     float64 // the bytes of input for a byte of text, in the last span
}

// leastBlocks is how many blocks the shortest span is expected to hold. With fewer, it would often hold no whole one.
const leastBlocks = 2

// leastSpan returns the size of the shortest span, apart from a stream's last. format.MaxSize holds any block.
func (s *sizing) leastSpan() int64 { return min(s.inputFor(leastBlocks*s.blockText), format.MaxSize) }

// span returns the size of a full span.
func (s *sizing) span() int64 {
	return max(s.leastSpan(), min(s.inputFor(s.BatchText), s.BatchInput, s.Memory/s.spansKept()))
}

// firstSpan returns the size of a span that is worth starting an idle device for.
func (s *sizing) firstSpan() int64 { return max(s.leastSpan(), s.span()/8) }

// mostKept returns how many bytes of input may be kept.
func (s *sizing) mostKept() int64 { return max(s.span(), min(s.span()*s.spansKept(), s.Memory)) }

// spansKept is a span for each worker, and one that is being filled.
func (s *sizing) spansKept() int64 { return int64(s.Workers) + 1 }

func (s *sizing) inputFor(text int64) int64 { return int64(float64(text) * s.ratio) }

// learn notes the cut of a span of that size. If it held no whole block, the next is at least twice as long, so that
// all the tries together take time in proportion to the block's size.
func (s *sizing) learn(span int64, cut Cut) {
	if cut.Size == 0 {
		s.ratio = float64(2*span) / float64(leastBlocks*s.blockText)
		return
	}
	s.ratio = float64(cut.Size) / float64(cut.Text)
}
