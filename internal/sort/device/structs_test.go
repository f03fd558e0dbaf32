package device

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// structJob returns a job on n random items of a size, with the given body for less.
func structJob(algorithm Algorithm, n, size int, less string) (Job, []byte) {
	items := make([]byte, n*size)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(items)
	source := fmt.Sprintf("typedef struct { uchar bytes[%d]; } Item;\nbool less(Item a, Item b) { %s }", size, less)
	return Job{Algorithm: algorithm, Len: n, Order: key.Order{Size: size}, Less: source}, items
}

func TestStructs(t *testing.T) {
	d, largest := gputest.Device(t), MaxStructSize
	if gputest.Runtime() == "mesa" { // its compiler for the CPU needs more than five minutes for the largest
		largest = 40
	}
	for _, c := range []struct {
		algorithm  Algorithm
		size       int
		descending bool
	}{{Bitonic, 7, false}, {Quick, 12, true}, {Quick, largest, false}} {
		lengths := []int{2, 70}
		if !gputest.Simulated() {
			lengths = append(lengths, 20_001)
		}
		for _, n := range lengths {
			job, items := structJob(c.algorithm, n, c.size, "return a.bytes[sizeof a - 1] < b.bytes[sizeof b - 1];")
			job.Order.Descending = c.descending
			last := func(i int) int { return int(items[(i+1)*c.size-1]) }
			want := permuted(items, c.size, stableOrder(n, job, func(a, b int) int { return last(a) - last(b) }))
			var got result
			ran := launches(d, func() { got = run(t, d, job, items, nil) })
			if !bytes.Equal(got.Keys, want) {
				t.Errorf("%s of %d items of %d bytes: wrong order", algorithms[c.algorithm], n, c.size)
			}
			if c.algorithm == Quick && ran["sort_tiles"] > 0 {
				t.Errorf("the quicksort of %d random items gave up", n)
			}
		}
	}
}

func TestClashingNameIsFoundAtAnyLength(t *testing.T) {
	d := gputest.Device(t)
	for algorithm, name := range map[Algorithm]string{Quick: "Range", Bitonic: "held_of_half"} {
		job, _ := structJob(algorithm, 0, 1, "return a.bytes[0] < b.bytes[0];")
		job.Less += "typedef int " + name + ";"
		if err := job.BuildComparison(d); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got the error %v, want one about %s", algorithms[algorithm], err, name)
		}
	}
}

func TestComparisonThatIsNoOrder(t *testing.T) {
	d := gputest.Device(t)
	const size = 4
	n := 5*(testTuning(d).Entries.forSize(2*size).bitonicTileLen()) + 3
	multiset := func(items []byte) [][]byte { return slices.SortedFunc(slices.Chunk(items, size), bytes.Compare) }
	for _, less := range []string{"return true;", "return (a.bytes[0] * 7 + b.bytes[1]) % 3 == 0;", "return a.bytes[0] <= b.bytes[0];"} {
		for _, algorithm := range []Algorithm{Bitonic, Quick} {
			job, items := structJob(algorithm, n, size, less)
			if got := run(t, d, job, items, nil); !slices.EqualFunc(multiset(got.Keys), multiset(items), bytes.Equal) {
				t.Errorf("%s with %q lost items", algorithms[algorithm], less)
			}
		}
		if !gputest.Full() {
			return
		}
	}
}

// With no depth allowed past the first round, the open ranges lie in the other buffer when the quicksort gives up.
func TestQuicksortGivesUp(t *testing.T) {
	d := gputest.Device(t)
	const size = 4
	tuning := *testTuning(d)
	tuning.DepthFactor = 0
	job, items := structJob(Quick, 5*tuning.Entries.forSize(2*size).bitonicTileLen(), size, "return a.bytes[0] < b.bytes[0];")
	job.Tuning = &tuning
	want := permuted(items, size, stableOrder(job.Len, job, func(a, b int) int { return int(items[a*size]) - int(items[b*size]) }))
	var got result
	ran := launches(d, func() { got = run(t, d, job, items, nil) })
	if !bytes.Equal(got.Keys, want) || ran["partition_tiles"] != 1 || ran["sort_tiles"] == 0 {
		t.Errorf("in order: %t, after %v", bytes.Equal(got.Keys, want), ran)
	}
}
