package gpu_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestReadPinnedGivesTheBufferOrNothing(t *testing.T) {
	d := gputest.Twin(t)
	data := make([]byte, gpu.StagingSize+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	b := alloc(t, d.Account(0), int64(len(data)))[0]
	q := d.Queue()
	defer q.Close()
	q.Write(b, 0, data)
	for _, size := range []int{0, 4, gpu.StagingSize, len(data)} {
		got := make([]byte, size)
		offset := len(data) - size
		if err := q.ReadPinned(got, b, int64(offset)); err != nil || !bytes.Equal(got, data[offset:]) {
			t.Errorf("%d bytes are wrong, or an error: %v", size, err)
		}
	}

	// The staging memory still holds the data.
	defer cl.PlantFaults(func(call string) bool { return call == "clEnqueueReadBuffer" })()
	got := make([]byte, 8)
	if err := q.ReadPinned(got, b, 0); !errors.Is(err, gpu.ErrDevice) || !bytes.Equal(got, make([]byte, 8)) {
		t.Errorf("a failed read gives %v and %v", got, err)
	}
}
