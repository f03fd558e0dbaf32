package gpu_test

import (
	"errors"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestTheCeilingIsWhatIsFreeHoweverMuchWasRefused(t *testing.T) {
	const free = 300_000
	gputest.OnBusyCard(t, free, func() {
		for _, refused := range []int64{free + 1, 3 * free, 100 * free, 1000 * free} {
			account := gputest.Twin(t).Account(0)
			if _, err := account.Alloc(t.Context(), refused); !errors.Is(err, gpu.ErrNoMemory) {
				t.Fatalf("%d bytes gave the error %v", refused, err)
			}
			if room := account.Room(); room < free*99/100 || room > free {
				t.Errorf("after a refusal of %d bytes there is room for %d, and %d are free", refused, room, free)
			}
		}
	})
}

func TestARefusedResultBufferIsALackOfMemory(t *testing.T) {
	const free, result = 1 << 16, 24
	gputest.OnBusyCard(t, free, func() {
		d := gputest.Twin(t)
		useResultBuffer := func() error {
			q := d.Queue()
			b, release := q.ResultBuffer(result)
			defer release()
			q.Fill(b, 0, result, 0)
			return q.Close()
		}
		all, err := d.Account(0).Alloc(t.Context(), free)
		if err != nil {
			t.Fatal(err)
		}
		if err := useResultBuffer(); !errors.Is(err, gpu.ErrNoMemory) || !errors.Is(err, gpu.ErrDevice) {
			t.Errorf("a full card gave the error %v", err)
		}
		all.Release()
		if err := useResultBuffer(); err != nil {
			t.Errorf("a card that only the pool fills gave the error %v", err)
		}
	})
}
