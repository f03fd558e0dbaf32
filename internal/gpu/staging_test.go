package gpu_test

import (
	"sync"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestAtMost256MiBArePinned(t *testing.T) {
	const bound = 256 << 20 // as docs/library.md states it
	d := gputest.Twin(t)
	pinned := countCalls(t, "clEnqueueMapBuffer")
	held := make([]*gpu.Staging, bound/gpu.StagingSize+4)
	var takers sync.WaitGroup
	for i := range held {
		takers.Go(func() { held[i] = d.Staging(gpu.StagingSize) })
	}
	takers.Wait()
	for _, s := range held {
		if len(s.Bytes) != gpu.StagingSize {
			t.Errorf("a staging buffer has %d bytes", len(s.Bytes))
		}
		s.Release()
	}
	if got := int(pinned.Load()) * gpu.StagingSize; got != bound {
		t.Errorf("%d MiB were pinned", got>>20)
	}
}
