package ocl_test

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

func view[T any](t *testing.T, b *ocl.Buffer[T], first, end int) *ocl.Buffer[T] {
	t.Helper()
	v, err := b.View(first, end)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func wantContents[T comparable](t *testing.T, b *ocl.Buffer[T], want []T) {
	t.Helper()
	got := make([]T, b.Len())
	if err := b.Download(got); err != nil || !slices.Equal(got, want) {
		t.Fatalf("the buffer does not hold what it should (error %v)", err)
	}
}

// Each step does the same to a view and to a slice of a model on the host.
func TestViewsBehaveAsSlices(t *testing.T) {
	d := testDevice(t)
	program := build(t, d, `kernel void scramble(global uint *x, global const uint *y) {
		x[get_global_id(0)] = x[get_global_id(0)] * 2654435761u + y[get_global_id(0)] + get_global_id(0);
	}`)
	const half, aligned = 2048, 1024
	random, model := rand.New(rand.NewPCG(2, 2)), make([]uint32, 2*half)
	whole := upload(t, d, model)
	start := func() int { return []int{0, aligned, random.IntN(aligned)}[random.IntN(3)] }
	for step := range 60 {
		length, at, otherAt := []int{0, 1, random.IntN(aligned)}[min(random.IntN(8), 2)], start(), start()
		v, other := view(t, whole, at, at+length), view(t, view(t, whole, half, 2*half), otherAt, otherAt+length)
		part, otherPart := model[at:][:length], model[half+otherAt:][:length]
		if random.IntN(2) == 0 {
			v, other, part, otherPart = other, v, otherPart, part
		}
		var err error
		switch step % 5 {
		case 0:
			for i := range part {
				part[i] = random.Uint32()
			}
			err = v.Upload(part)
		case 1:
			copy(part, otherPart)
			err = v.CopyFrom(other)
		case 2:
			other, otherPart = v, part // the same view may be passed twice
			fallthrough
		case 3:
			for i := range part {
				part[i] = part[i]*2654435761 + otherPart[i] + uint32(i)
			}
			err = program.Run("scramble", ocl.Range{Items: length}, v, other)
		case 4:
			err = errors.Join(sorting.SortBufferPairs(v, other), sorting.SortPairs(part, otherPart, sorting.HostOnly()))
		}
		if err != nil {
			t.Fatalf("step %d: %v", step, err)
		}
		wantContents(t, v, part)
		wantContents(t, whole, model)
	}
}

func TestAViewLastsAsLongAsItsBuffer(t *testing.T) {
	d := testDevice(t)
	dropped, err := ocl.Upload(d, []byte{1, 2, 3})
	if err != nil {
		t.Fatal(err)
	}
	kept := view(t, dropped, 1, 3)
	runtime.GC()
	runtime.GC()
	whole := upload(t, d, []byte{4, 5, 6}) // it would reuse the memory
	wantContents(t, kept, []byte{2, 3})

	first, second := view(t, whole, 0, 1), view(t, whole, 1, 2)
	_ = first.Close()
	wantError(t, first.Download([]byte{0}), "closed")
	wantContents(t, second, []byte{5})
	_ = whole.Close()
	wantError(t, second.Download([]byte{0}), "a view of is closed")
}

func TestBadViewsAndCopiesAreRefused(t *testing.T) {
	d := testDevice(t)
	whole := upload(t, d, []float32{4, 3, 2, 1})
	for _, bounds := range [][2]int{{-1, 2}, {3, 2}, {0, 5}} {
		_, err := whole.View(bounds[0], bounds[1])
		wantError(t, err, "of 4 elements has no view")
	}
	_, err := (*ocl.Buffer[byte])(nil).View(0, 0)
	wantError(t, err, "nil")

	left, middle := view(t, whole, 0, 2), view(t, whole, 1, 3)
	program := build(t, d, "kernel void two(global float *x, global float *y) {}")
	wantError(t, program.Run("two", ocl.Range{Items: 1}, left, middle), "argument 1: the buffer overlaps")
	wantError(t, sorting.SortBufferPairs(left, middle), "overlap")
	wantError(t, left.CopyFrom(middle), "overlaps")
	wantError(t, left.CopyFrom(whole), "the source has 4 elements")
	wantError(t, left.CopyFrom(nil), "nil")
	wantError(t, left.CopyFrom(upload(t, (*ocl.Device)(gputest.Twin(t)), []float32{1, 2})), "another device")
	wantContents(t, whole, []float32{4, 3, 2, 1})
}
