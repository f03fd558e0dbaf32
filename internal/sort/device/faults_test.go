package device

import (
	"errors"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/segment"
)

// These tests imitate a compiler that gets a kernel wrong, by redefining one of OpenCL's built-in functions.
func redefine(function, replacement string) string {
	name, _, _ := strings.Cut(function, "(")
	return "#undef " + name + "\n#define " + function + " " + replacement
}

// wantFault uploads uniform keys for a sorter, runs launch, and expects a device error with a text.
func wantFault(t *testing.T, s sorter, text string, launch func(q *gpu.Queue, keys *gpu.Buffer, scratch Scratch)) {
	t.Helper()
	sizes := s.plan().Scratch
	buffers, err := s.device.Account(0).Alloc(t.Context(), append(sizes.List(), s.keyBytes())...)
	if err != nil {
		t.Fatal(err)
	}
	defer buffers.Release()
	q, keys := s.device.Queue(), buffers[len(buffers)-1]
	q.Write(keys, 0, gpu.Bytes(input.Make[uint32](input.Uniform, s.Len, 1)))
	launch(q, keys, sizes.Assign(buffers))
	if err := q.Close(); !errors.Is(err, gpu.ErrDevice) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want a device error with %q", err, text)
	}
}

func keysSorter(t *testing.T, algorithm Algorithm, n int) sorter {
	return Job{Algorithm: algorithm, Len: n, Order: key.OrderOf[uint32](false), Tuning: &shrunken}.on(gputest.Device(t))
}

func TestFaultyRoundsEndInADeviceError(t *testing.T) {
	for _, c := range []struct {
		name          string
		algorithm     Algorithm
		prelude, want string
	}{
		{"the pivot is the greatest key", Quick, redefine("hadd(a, b)", "(b)"), "not ended after 33 rounds"},
		{"all keys fall into one slice", Bucket, redefine("clz(x)", "0"), "not ended after 33 rounds"},
		{"the lists' lengths are far too great", Quick, redefine("atomic_inc(p)", "(atomic_or(p, 1u << 31), 0)"), "where the most are"},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := newEntrySorter(keysSorter(t, c.algorithm, shrunken.Entries.bitonicTileLen()+1))
			e.prelude = c.prelude
			wantFault(t, e.sorter, c.want, func(q *gpu.Queue, keys *gpu.Buffer, scratch Scratch) { e.sort(q, Data{Keys: keys}, scratch) })
		})
	}
}

// The bound on the rounds must not be too tight. With these keys each pivot of the quicksort splits off a single key, and
// each round of the bucket sort only one or two.
func TestTheDeepestInputEndsWithinTheBound(t *testing.T) {
	d := gputest.Device(t)
	keys := make([]uint32, shrunken.Entries.bitonicTileLen()+1+32) // too many zeros for a leaf, and each power of two
	for bit := range 32 {
		keys[bit] = 1 << bit
	}
	ran := launches(d, func() { check(t, d, Job{Tuning: &shrunken}, keys, "powers of two", Quick, Bucket) })
	if ran["split_ranges"] != 33 {
		t.Errorf("the quicksort took %d rounds, and so did not reach its bound", ran["split_ranges"])
	}
}

func TestAnImpossibleRangeIsNotSorted(t *testing.T) {
	e := newEntrySorter(keysSorter(t, Quick, 1000))
	wantFault(t, e.sorter, "left a range from 900 to 1100", func(q *gpu.Queue, keys *gpu.Buffer, scratch Scratch) {
		r := e.startRounds(q, e.quickSource(), e.tuning.Quick, e.quickLimits(), keys, scratch)
		q.Write(scratch.Ranges, 0, gpu.Bytes([]uint32{900, 200}))
		r.finishWithBitonic()
	})
}

func TestASampleOfImpossibleCodesIsADeviceError(t *testing.T) {
	s := keysSorter(t, Radix, 1000)
	wantFault(t, s, "has a code of 64 bits", func(q *gpu.Queue, keys *gpu.Buffer, scratch Scratch) {
		faulty := gpu.Source{Text: `kernel void sample_neighbours(global uint *keys, ulong flip, uint length, global ulong *sample) {
			vstore2((ulong2)ULONG_MAX, get_global_id(0), sample);
		}`}
		s.takeSample(q, s.program(q, faulty), keys, scratch.Sample)
	})
}

func TestImpossibleListsOfSegmentsAreDeviceErrors(t *testing.T) {
	const n = 1000
	job := keysSorter(t, Auto, n)
	job.Segments = segment.Offsets([]int{0, 500, n})
	s := newSegmentSorter(job)
	wantFault(t, job, "listed 3 segments", func(q *gpu.Queue, _ *gpu.Buffer, scratch Scratch) {
		q.Write(scratch.Outcome, 0, gpu.Bytes([]uint32{0, 0, 0, 0, 0, 3}))
		s.readClassSizes(q, scratch.Outcome)
	})
	wantFault(t, job, "a long segment of 500 keys at 501", func(q *gpu.Queue, _ *gpu.Buffer, scratch Scratch) {
		q.Write(scratch.SegmentLists, 0, gpu.Bytes([]keyRange{{501, 500}}))
		s.readLong(q, scratch.SegmentLists, 1)
	})
}

func TestImpossibleLeftoversAreADeviceError(t *testing.T) {
	const n, slots = 1000, 10
	s := newSampleSorter(keysSorter(t, Auto, n))
	for _, counts := range [][]uint32{{0, 0, 0, 0}, {slots + 1, 0, 0, 0}, {5, 6, 0, 0}, {5, 0, 6, n}, {5, 0, 2, n + 1}} {
		wantFault(t, s.sorter, "in at most 10 tiles counted", func(q *gpu.Queue, _ *gpu.Buffer, scratch Scratch) {
			q.Write(scratch.Outcome, 0, gpu.Bytes(counts))
			s.readLeftovers(q, scratch.Outcome, slots)
		})
	}
}

func TestWrongTotalsSkipNoPass(t *testing.T) {
	s := newSweepSorter(keysSorter(t, Radix, 1000))
	wantFault(t, s.sorter, "counted 2000 digits in 1000 keys", func(q *gpu.Queue, keys *gpu.Buffer, scratch Scratch) {
		faulty := s.recipe().Source()
		faulty.Text = redefine("atomic_inc(p)", "atomic_add(p, 2)")
		s.countDigits(q, s.program(q, faulty), keys, sample{0, 0}, scratch.Counters)
	})
}
