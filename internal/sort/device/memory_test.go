package device

import (
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/segment"
)

// documentedScratch is the bound on a job's scratch that docs/sorting.md states, under "Memory", in its letters.
func documentedScratch(job Job) float64 {
	const shortInput = 48 << 10
	n, k, v := float64(job.Len), float64(job.Order.Size), float64(job.ValueSize)
	switch {
	case job.EmptyValues:
		job.EmptyValues, job.ValueSize = false, 4
		return 4*n + documentedScratch(job)
	case job.Segments != nil && job.Algorithm == Auto && job.ValueSize > 8:
		job.ValueSize = 4
		return n*(4+v) + documentedScratch(job)
	case job.Segments != nil && job.Algorithm == Auto:
		return n*(1.1*(k+v)+1.5) + 4*float64(len(job.Segments.Bounds)) + shortInput
	case job.Segments != nil:
		pairs := Job{Algorithm: job.Algorithm, Len: job.Len, Order: key.Order{Size: max(job.Order.Size, 4)}, ValueSize: 4}
		if job.structs() {
			pairs.Order, pairs.Less = job.Order, job.Less
		}
		return n*(4+max(k, v, 4)) + 4*float64(len(job.Segments.Bounds)) + documentedScratch(pairs)
	}

	d, e, lists := n*(k+v), 8.0, 0.03
	switch {
	case job.structs():
		e, lists = 4+4*float64(gpu.DivideUp(job.Order.Size, 4)), 0.15
	case k == 8:
		e = 16
	}
	switch {
	case job.Algorithm == Auto && job.Len >= 1<<21:
		return 1.25 * d
	case job.Algorithm == Auto:
		return documentedScratch(job.Lean())
	case job.Algorithm == Radix && job.Len < 1<<19:
		return 1.2*d + shortInput
	case job.Algorithm == Radix:
		return 1.2 * d
	case job.Algorithm == Bitonic && !job.stable():
		return 0
	case job.Algorithm == Bitonic:
		return n * (e + max(k, v))
	case !job.stable():
		return (1+lists)*d + shortInput
	}
	return n*((2+lists)*e+max(k, v)) + shortInput
}

// eachKindOfJob calls do with jobs of every algorithm and form, and of many sizes of element.
func eachKindOfJob(n int, do func(Job)) {
	for _, segments := range []*segment.List{nil, segment.Offsets([]int{0, 1, n / 2, n})} {
		for algorithm := range algorithms {
			for _, keySize := range []int{1, 2, 4, 8} {
				job := Job{Algorithm: algorithm, Len: n, Order: key.Order{Size: keySize}, Segments: segments}
				for _, job.ValueSize = range []int{0, 1, 4, 8, 16, 20, 24, 100} {
					do(job)
				}
				job.ValueSize, job.EmptyValues = 0, true
				do(job)
			}
			if algorithm == Bitonic || algorithm == Quick {
				for size := 1; size <= MaxStructSize; size++ {
					do(Job{Algorithm: algorithm, Len: n, Order: key.Order{Size: size}, Less: "never built", Segments: segments})
				}
			}
		}
	}
}

func TestScratchIsWithinTheDocumentedBounds(t *testing.T) {
	d := gputest.Device(t)
	for _, device := range []gpu.Traits{gpu.H100, gputest.SmallGPU, gputest.LargeGPU, cpuRuntime} {
		for _, n := range []int{2, 100, 10_000, 1<<19 - 1, 1 << 19, 1<<21 - 1, 1<<22 + 1, 1 << 23, 1 << 28, 1 << 30} {
			eachKindOfJob(n, func(job Job) {
				job.Tuning = tuningOf(device)
				if got, bound := mustPlan(t, d, job).Scratch.Total(), documentedScratch(job); float64(got) > bound {
					job.Tuning = nil
					t.Errorf("%+v, %+v: %d bytes of scratch, where the bound is %.0f", device, job, got, bound)
				}
			})
		}
	}
}

// Lean leaves segments to Auto, so Auto must fit wherever Radix does.
func TestSegmentsNeedTheLeastScratchWithAuto(t *testing.T) {
	d := gputest.Device(t)
	for _, device := range []gpu.Traits{gpu.H100, gputest.SmallGPU, gputest.LargeGPU, cpuRuntime} {
		for _, n := range []int{2, 100, 3300, 6000, 10_000, 1 << 19, 1 << 28} {
			eachKindOfJob(n, func(job Job) {
				job.Tuning = tuningOf(device)
				radix := job
				radix.Algorithm = Radix
				if job.Algorithm == Auto && mustPlan(t, d, job.Lean()).Scratch.Total() > mustPlan(t, d, radix).Scratch.Total() {
					t.Errorf("%+v: %d keys of %d bytes with values of %d need more than with Radix", device, n, job.Order.Size, job.ValueSize)
				}
			})
		}
	}
}

// The first test above would prove nothing if a sort allocated more than its plan says.
func TestASortNeedsOnlyThePlannedScratch(t *testing.T) {
	d := gputest.Device(t)
	keys := gpu.Bytes(input.Make[uint32](input.Uniform, 700, 1))
	for algorithm, name := range algorithms {
		t.Run(name, func(t *testing.T) {
			plan := mustPlan(t, d, Job{Algorithm: algorithm, Len: 700, Order: key.OrderOf[uint32](false), Tuning: &shrunken})
			d.SetBudget(d.Budget()) // empties the pool, and starts a new peak
			data, err := d.Account(0).Alloc(t.Context(), int64(len(keys)))
			if err != nil {
				t.Fatal(err)
			}
			defer data.Release()
			if err := data[0].Upload(t.Context(), 0, keys); err != nil {
				t.Fatal(err)
			}
			before, planned := d.Peak(), plan.Scratch.Total()
			err = plan.Sort(t.Context(), d.Account(max(planned, 1)), Data{Keys: data[0]})
			if used := d.Peak() - before; err != nil || used != planned {
				t.Errorf("it took %d bytes where the plan says %d, with the error %v", used, planned, err)
			}
		})
	}
}
