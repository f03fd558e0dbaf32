package device

import (
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A sample holds the ranks of pairs of neighbouring keys, from evenly spread places in order.
type sample []uint64

// SurveyedFrom returns a length from which a device samples its input, and may take the paths that follow from that.
func SurveyedFrom(d *gpu.Device) int { return tunings[d.Class()].SurveyFrom }

func (s sorter) surveyed() bool { return s.Len >= s.Tuning.SurveyFrom>>(s.Order.Size/8) }

func (s sorter) surveyScratch() int64 {
	if !s.surveyed() {
		return 0
	}
	return 2 * 8 * int64(s.Tuning.SamplePairs)
}

// A surveyRecipe gives the kernels that look at keys and recode them.
type surveyRecipe keyKind

func (r surveyRecipe) Source() gpu.Source {
	return keyKind(r).source(defines{"GROUP": plainGroup}, "survey", "recode")
}

func (s sorter) surveyProgram(q *gpu.Queue) *gpu.Program {
	return s.programOf(q, surveyRecipe(s.keyKind()))
}

// survey samples a long job's keys, and finishes the job if they are in order, or if they are alone and in reverse.
// Only input whose sample suggests that is read in full.
func (s sorter) survey(q *gpu.Queue, keys, scratch *gpu.Buffer) (ranks sample, done bool) {
	if !s.surveyed() {
		return nil, false
	}
	program, pairs, flip := s.surveyProgram(q), s.Tuning.SamplePairs, s.Order.Flip()
	ranks = make(sample, 2*pairs)
	q.Run(program, "sample_neighbours", gpu.Groups(pairs/warp, warp), keys, flip, s.Len/pairs, scratch)
	if q.Peek(gpu.Bytes(ranks), scratch) != nil {
		return nil, true
	}

	inOrder := func(flip uint64) bool {
		zeroWords(q, scratch, 1)
		q.Run(program, "find_descent", s.eachElement(), keys, s.Len, flip, scratch)
		return readWords(q, scratch, 1)[0] == 0
	}
	if slices.IsSorted(ranks) && inOrder(flip) {
		return nil, true
	}
	if !s.stable() && ranks.falls() && inOrder(^flip) {
		q.Run(program, "reverse_keys", s.eachElement(), keys, s.Len)
		return nil, true
	}
	return ranks, false
}

// varying returns the bits that are not the same in all ranks.
func (ranks sample) varying() (bits uint64) {
	for _, rank := range ranks {
		bits |= rank ^ ranks[0]
	}
	return bits
}

func (ranks sample) falls() bool {
	for i := 1; i < len(ranks); i++ {
		if ranks[i] > ranks[i-1] {
			return false
		}
	}
	return true
}

// nearlySorted is the bucket sort's test: neighbours differ on average by less than a tenth of the keys' span.
func (ranks sample) nearlySorted() bool {
	if len(ranks) == 0 {
		return false
	}
	var steps float64
	for pair := range slices.Chunk(ranks, 2) {
		steps += float64(max(pair[0], pair[1]) - min(pair[0], pair[1]))
	}
	return steps/float64(len(ranks)/2) < float64(slices.Max(ranks)-slices.Min(ranks))/10
}
