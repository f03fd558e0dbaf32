//go:build !noopencl

package cl_test

import (
	"errors"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// spinner opens a context, and returns a function that queues a kernel there. Each work-item loops for `steps` rounds.
func spinner(t *testing.T) func(grid gpu.Grid, steps int) *gpu.Queue {
	d := gputest.Twin(t)
	program, err := d.Program(gpu.Source{Text: `kernel void spin(volatile global uint *x, uint steps) {
		for (uint i = 0; i < steps; i++) x[0] = x[0] * x[0] + i;
	}`})
	if err != nil {
		t.Fatal(err)
	}
	x, err := d.Account(0).Alloc(t.Context(), 4)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.Release)
	return func(grid gpu.Grid, steps int) *gpu.Queue {
		q := d.Queue()
		q.Run(program, "spin", grid, x[0], steps)
		return q
	}
}

// PoCL 3.1 aborts if a launch starts while two narrower ones of the same kernel run, even in other contexts.
func TestAWideLaunchBesideNarrowOnes(t *testing.T) {
	gputest.InOwnProcess(t, func() {
		narrow, wide := spinner(t), spinner(t)
		for groups := 2; groups < 6; groups++ {
			const steps = 1 << 22
			first, second := narrow(gpu.Groups(1, 1), steps), narrow(gpu.Groups(1, 1), steps)
			third := wide(gpu.Groups(groups, 1), 0)
			if err := errors.Join(first.Close(), second.Close(), third.Close()); err != nil {
				t.Fatal(err)
			}
		}
	}, "POCL_MAX_PTHREAD_COUNT=4")
}
