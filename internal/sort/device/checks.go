package device

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// Checks says when a sort is checked on its device. The check covers the order, the contents of each segment, and the
// pairing of keys and values. It covers stability where the sort has the keys' positions at hand. A failed check is a
// fault of the device.
type Checks int

// The choices.
const (
	CheckIfUntrusted Checks = iota
	CheckAlways
	CheckNever // for a caller that checks what it makes of the result
)

// on settles the choice for a device.
func (c Checks) on(d *gpu.Device) Checks {
	if c == CheckIfUntrusted && !d.Trusted() {
		return CheckAlways
	}
	return c
}

// The words of Scratch.Checks.
const (
	wrongOrderWord = 0
	beforeLastWord = 1 // of check_top
	sumBeforeWords = 2
	sumAfterWords  = 4
	checkWords     = 6
)

// The failures of a check.
var (
	errWrongContents = errors.New("the sort failed its check: it lost or changed a key or a value")
	errWrongOrder    = errors.New("the sort failed its check: the order is wrong")
)

var contentsCheckSource = gpu.Source{Files: []string{"sorting/check_contents.cl"}}

// An orderCheckRecipe is the program that checks keys of an order.
type orderCheckRecipe key.Order

func (r orderCheckRecipe) Source() gpu.Source {
	return keyKind{key.Order(r), true}.source(defines{}, "sorting/check_order.cl")
}

func (e entrySorter) checkSource() gpu.Source { return e.source(defines{}, "sorting/check_entries.cl") }

func (s sorter) checked() bool { return s.Checks == CheckAlways }

// withChecks returns a plan that checks the whole job's result. The sorts that have positions add to the same words on
// their way.
func (s sorter) withChecks(plan Plan) Plan {
	sizes := plan.Scratch
	if !s.Segments.Whole() {
		sizes.SegmentBounds = wordBytes(len(s.Segments.Bounds))
	}
	return Plan{sizes, func(q *gpu.Queue, data Data, scratch Scratch) {
		seed, segments := rand.Uint64(), s.checkedSegments(q, data, scratch)
		sumHashes := func(numbered bool, words int) {
			q.Run(s.program(q, contentsCheckSource), "sum_hashes", s.elementGrid(), append(segments,
				uint64(s.Len), data.Keys, s.Order.Size, data.Values, s.ValueSize, numbered, seed, scratch.Checks, words)...)
		}
		var release func()
		scratch.Checks, release = newCheckWords(q)
		defer release()
		sumHashes(s.Numbered, sumBeforeWords)
		plan.Enqueue(q, data, scratch)
		sumHashes(false, sumAfterWords)
		switch {
		case s.structs():
			s.checkStructs(q, data, segments, scratch)
		case s.Prenumbered:
			s.checkKeys(q, data, segments, scratch)
		case !s.Numbered:
			s.checkKeys(q, Data{Keys: data.Keys}, segments, scratch)
		}
		s.readChecks(q, scratch.Checks)
	}}
}

func newCheckWords(q *gpu.Queue) (checks *gpu.Buffer, release func()) {
	checks, release = q.ResultBuffer(wordBytes(checkWords))
	zeroWords(q, checks, checkWords)
	return checks, release
}

func (s sorter) readChecks(q *gpu.Queue, checks *gpu.Buffer) {
	words := readWords(q, checks, checkWords)
	switch {
	case [2]uint32(words[sumBeforeWords:]) != [2]uint32(words[sumAfterWords:]):
		q.Fail(errWrongContents)
	case words[wrongOrderWord] != 0 && s.structs():
		q.Fail(fmt.Errorf("%w, or the comparison is not a strict weak order", errWrongOrder))
	case words[wrongOrderWord] != 0:
		q.Fail(errWrongOrder)
	}
}

// checkedSegments is segmentArguments for any job.
func (s sorter) checkedSegments(q *gpu.Queue, data Data, scratch Scratch) []any {
	if s.Segments.Whole() {
		return []any{(*gpu.Buffer)(nil), 0, false, 0, 0}
	}
	return s.segmentArguments(q, data, scratch)
}

// checkKeys checks the keys' order. The values are their positions, or nil.
func (s sorter) checkKeys(q *gpu.Queue, data Data, segments []any, scratch Scratch) {
	q.Run(s.programOf(q, orderCheckRecipe(s.Order)), "check_keys", s.elementGrid(),
		append(segments, uint64(s.Len), data.Keys, s.Order.Flip(), data.Values != nil, data.Values, scratch.Checks)...)
}

// checkStructs checks the structs' order, in the scratch that sorted them.
func (s sorter) checkStructs(q *gpu.Queue, data Data, segments []any, scratch Scratch) {
	if s.nothingToSort() {
		return
	}
	e, labelled := newEntrySorter(s), !s.Segments.Whole()
	if labelled {
		program := s.program(q, positionSource)
		q.Run(program, "number", s.elementGrid(), scratch.Positions, s.Len)
		q.Run(program, "label_segments", s.elementGrid(), append(segments, scratch.Positions, scratch.SegmentKeys)...)
	}
	q.Run(s.program(q, e.checkSource()), "check_sorted_structs", s.elementGrid(),
		e.makeEntries(q, data.Keys, scratch), s.Len, labelled, scratch.SegmentKeys, scratch.Checks)
}

// check checks the positions that a TopPlan has found.
func (p TopPlan) check(q *gpu.Queue, keys, top *gpu.Buffer) {
	s := Job{Len: p.Len}.on(keys.Device())
	checks, release := newCheckWords(q)
	defer release()
	q.Run(s.programOf(q, orderCheckRecipe(p.Order)), "check_top", s.elementGrid(), keys, p.Len, p.Order.Flip(), top, p.K, checks)
	if words := readWords(q, checks, checkWords); words[wrongOrderWord] != 0 || int(words[beforeLastWord]) != p.K-1 {
		q.Fail(errWrongOrder)
	}
}
