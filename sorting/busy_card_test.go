package sorting

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/ocl"
)

func TestWhatFitsABusyCardIsSortedAtOnce(t *testing.T) {
	const free, keysIn10Percent = 3 << 20, 3 << 20 / 10 / 4
	gputest.OnBusyCard(t, free, func() {
		d := testDevice(t)
		// The second needs the memory that the first has left in the pool, and the third must be cut into chunks.
		for _, n := range []int{3 * keysIn10Percent, 4 * keysIn10Percent, 11 * keysIn10Percent} {
			keys := input.Make[uint32](input.Uniform, n, 1)
			want := slices.Sorted(slices.Values(keys))
			if must(t, Sort(keys, WithDevices(d))); !slices.Equal(keys, want) {
				t.Errorf("%d keys are not sorted", n)
			}
		}

		// These leave too little for the radix sort's scratch.
		keys := input.Make[uint32](input.Uniform, 6*keysIn10Percent, 2)
		want := slices.Sorted(slices.Values(keys))
		b, err := ocl.Upload(d, keys)
		must(t, err)
		if must(t, errors.Join(SortBuffer(b), b.Download(keys))); !slices.Equal(keys, want) {
			t.Error("the buffer is not sorted")
		}
		if _, err := ocl.Upload(d, keys); !errors.Is(err, ocl.ErrDevice) || !strings.Contains(err.Error(), "the driver gives only") {
			t.Errorf("a buffer that cannot fit gave %v", err)
		}

		// No earlier refusal may keep a buffer from all the memory.
		must(t, b.Close())
		all, err := ocl.NewBuffer[byte](d, free)
		must(t, errors.Join(err, all.Close()))
	})
}

func TestMemoryThatOthersHaveFreedIsUsedAgain(t *testing.T) {
	const free = 3 << 20
	gputest.OnBusyCard(t, free, func() {
		d, other := testDevice(t), (*ocl.Device)(gputest.Twin(t))
		b, err := ocl.Upload(d, input.Make[uint32](input.Uniform, 50_000, 1))
		must(t, err)
		defer b.Close()
		unaligned, err := b.View(1, b.Len())
		must(t, err)
		for name, call := range map[string]func() error{
			"top-k":  func() error { _, err := TopKBuffer(b, b.Len()); return err },
			"a view": func() error { return SortBuffer(unaligned) },
		} {
			must(t, d.SetMemoryBudget(d.MemoryBudget())) // empties the pool
			taken, err := ocl.NewBuffer[byte](other, free-256<<10)
			must(t, err)
			if err := call(); !errors.Is(err, ocl.ErrDevice) {
				t.Errorf("%s on a full card gave %v", name, err)
			}
			must(t, errors.Join(taken.Close(), other.SetMemoryBudget(other.MemoryBudget())))
			if err := call(); err != nil {
				t.Errorf("%s on a card that is free again: %v", name, err)
			}
		}
	})
}
