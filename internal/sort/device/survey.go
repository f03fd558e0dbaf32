package device

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
)

// Before the radix sort or the bucket sort starts on long input, a survey reads back a sample of the keys. The sample
// decides how they are sorted, and whether they need to be.

// SurveyedFrom returns the length from which a device surveys its input. For keys of 8 bytes it is half that.
func SurveyedFrom(d *gpu.Device) int { return tuningOf(d.Traits()).SurveyFrom }

func (s sorter) surveyed() bool {
	from := s.Tuning.SurveyFrom
	if s.Order.Size == 8 {
		from /= 2
	}
	return s.Len >= from && !s.NoSurvey
}

func (s sorter) surveyScratch() ScratchSizes {
	if !s.surveyed() {
		return ScratchSizes{}
	}
	return ScratchSizes{Sample: int64(2 * s.Tuning.SamplePairs * gpu.SizeOf[uint64]())}
}

// A surveyRecipe gives the program of the survey. It also has the small kernels that turn keys into entries, which
// saves building another program.
type surveyRecipe keyKind

func (r surveyRecipe) Source() gpu.Source {
	return keyKind(r).source(defines{"SURVEY_GROUP_SIZE": plainGroupSize}, "sorting/survey.cl", "sorting/recode.cl")
}

func (s sorter) surveyProgram(q *gpu.Queue) *gpu.Program {
	return s.programOf(q, surveyRecipe(s.keyKind()))
}

// survey returns a sample of the keys, or nil if the job is not surveyed. It reports done if nothing is left to do:
// the keys were in order, they were in reverse and it has reversed them, or the queue has an error. It reads all the
// keys only if the sample is in order or in reverse.
func (s sorter) survey(q *gpu.Queue, keys *gpu.Buffer, scratch Scratch) (codes sample, done bool) {
	if !s.surveyed() {
		return nil, false
	}
	program, flip := s.surveyProgram(q), s.Order.Flip()
	codes = s.takeSample(q, program, keys, scratch.Sample)
	if q.Err() != nil {
		return nil, true
	}

	inOrder := func(flip uint64) bool {
		found := scratch.Sample
		zeroWords(q, found, 1)
		q.Run(program, "find_descent", s.elementGrid(), keys, s.Len, flip, found)
		return readWords(q, found, 1)[0] == 0
	}
	if slices.IsSorted(codes) && inOrder(flip) {
		return nil, true
	}
	// Reversing would also reverse equal keys, which a stable sort must not do.
	if !s.stable() && codes.descending() && inOrder(^flip) {
		q.Run(program, "reverse_keys", s.elementGrid(), keys, s.Len)
		return nil, true
	}
	return codes, false
}

func (s sorter) takeSample(q *gpu.Queue, program *gpu.Program, keys, scratch *gpu.Buffer) sample {
	pairs := s.Tuning.SamplePairs
	codes := make(sample, 2*pairs)
	q.Run(program, "sample_neighbours", gpu.Groups(pairs/warp, warp), keys, s.Order.Flip(), s.Len/pairs, scratch)
	_ = q.ReadPinned(gpu.Bytes(codes), scratch, 0) // the error stays on the queue
	if width := bits.Len64(slices.Max(codes)); width > 8*s.Order.Size {
		q.Fail(fmt.Errorf("a sample of %d-bit keys has a code of %d bits", 8*s.Order.Size, width))
	}
	return codes
}

// A sample holds the canonical codes (see key.cl) of pairs of neighbouring keys: elements 0 and 1 are a pair, and so
// on. The pairs are spread evenly over the input, and keep its order.
type sample []uint64

// varyingBits returns a mask of the bits that are not the same in all codes.
func (codes sample) varyingBits() (mask uint64) {
	for _, code := range codes {
		mask |= code ^ codes[0]
	}
	return mask
}

// varyingBytes returns how many bytes are not the same in all codes.
func (codes sample) varyingBytes() (count int) {
	for mask := codes.varyingBits(); mask != 0; mask >>= 8 {
		if uint8(mask) != 0 {
			count++
		}
	}
	return count
}

// descending reports whether no code is greater than the one before it.
func (codes sample) descending() bool {
	for i := 1; i < len(codes); i++ {
		if codes[i] > codes[i-1] {
			return false
		}
	}
	return true
}

// nearlySorted is the test of the bucket sort's paper: on average, neighbours differ by less than a tenth of the
// distance from the least code to the greatest.
func (codes sample) nearlySorted() bool {
	if len(codes) == 0 {
		return false
	}
	var differences float64
	for pair := range slices.Chunk(codes, 2) {
		differences += float64(max(pair[0], pair[1]) - min(pair[0], pair[1]))
	}
	return differences/float64(len(codes)/2) < float64(slices.Max(codes)-slices.Min(codes))/10
}
