package ocl_test

import (
	"math"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

func build(t *testing.T, d *ocl.Device, source string) *ocl.Program {
	t.Helper()
	program, err := ocl.Build(d, source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = program.Close() })
	return program
}

func TestAKernelMayDivideByZero(t *testing.T) {
	gputest.InOwnProcess(t, func() { divideByZero(t) })
}

// PoCL's basic device runs a kernel on the thread that queues it, which is one of Go's.
func TestAKernelMayDivideByZeroOnTheCallersThread(t *testing.T) {
	gputest.InOwnProcess(t, func() { divideByZero(t) }, "POCL_DEVICES=basic")
}

func divideByZero(t *testing.T) {
	d := testDevice(t)
	program := build(t, d, `kernel void divide(global int *x, global const int *by) {
		x[get_global_id(0)] /= by[get_global_id(0)];
	}`)
	x, by := upload(t, d, []int32{1, math.MinInt32, 6, 8}), upload(t, d, []int32{0, -1, 2, 2})
	if err := program.Run("divide", ocl.Range{Items: 4}, x, by); err != nil {
		t.Fatal(err)
	}
	got := make([]int32, 4)
	if err := x.Download(got); err != nil || !slices.Equal(got[2:], []int32{3, 4}) {
		t.Errorf("the divisions that are defined gave %v, and the error is %v", got[2:], err)
	}
}

func TestAKernelThatDeclaresTooMuchLocalMemoryIsRefused(t *testing.T) {
	gputest.InOwnProcess(t, func() {
		d := testDevice(t)
		program, err := ocl.Build(d, `kernel void large(global uint *x) {
			local uint words[4000000];
			words[x[0]] = 1;
			barrier(CLK_LOCAL_MEM_FENCE);
			x[1] = words[x[2]];
		}`)
		if err != nil && gputest.Runtime() != "pocl" {
			return // the compiler has refused it
		}
		defer program.Close()
		wantError(t, program.Run("large", ocl.Range{Items: 1}, upload(t, d, []uint32{0, 0, 0})), "local memory")
	})
}
