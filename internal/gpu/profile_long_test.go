package gpu_test

import (
	"testing"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestALongProfileCountsEveryCommand(t *testing.T) {
	const commands = 10_000 // more than it keeps events for
	d := gputest.Device(t)
	buffer, err := d.AllocForCaller(t.Context(), 4)
	if err != nil {
		t.Fatal(err)
	}
	defer buffer.Release()
	stop := d.Profile()
	queue := d.Queue()
	for range commands {
		queue.Fill(buffer, 0, 4, 0)
	}
	err = queue.Close()
	if timings := stop(); err != nil || len(timings) != 1 || timings[0].Calls != commands {
		t.Errorf("got %+v, %v", timings, err)
	}
}
