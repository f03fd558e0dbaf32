package gpu_test

import (
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// Two halves of a buffer may go to one kernel, so the first must not stand for the whole.
func TestAViewOfTheStartOpensAsNoMoreThanItself(t *testing.T) {
	const size = 8192
	whole, err := gputest.Device(t).AllocForCaller(t.Context(), size)
	if err != nil {
		t.Fatal(err)
	}
	h := gpu.NewHandle(whole, size)
	defer h.Close()
	half, err := h.View(0, size/2, 1)
	if err != nil {
		t.Fatal(err)
	}
	opened, done, err := half.Open()
	if err != nil {
		t.Fatal(err)
	}
	if err := done(true); err != nil || opened.Size() != size/2 {
		t.Errorf("it has %d bytes, and the error is %v", opened.Size(), err)
	}
}
