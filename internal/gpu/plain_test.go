package gpu_test

import (
	"runtime"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
)

func TestUnclearedIntsOwnTheirMemory(t *testing.T) {
	var all [][]int
	for _, n := range []int{0, 1, 1, 2, 3, 1000, 1 << 17} {
		ints := gpu.UnclearedInts(n)
		if len(ints) != n || cap(ints) != n {
			t.Fatalf("%d ints have the length %d and the capacity %d", n, len(ints), cap(ints))
		}
		for i := range ints {
			ints[i] = -len(all) - i
		}
		all = append(all, ints)
		runtime.GC()
	}
	for number, ints := range all {
		for i, got := range ints {
			if got != -number-i {
				t.Fatalf("int %d of slice %d has become %d", i, number, got)
			}
		}
	}
}
