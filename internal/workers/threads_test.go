package workers_test

import (
	"testing"
	"testing/synctest"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/workers"
)

func TestTheFirstUseMayBeInABubble(t *testing.T) {
	use := func(*testing.T) {
		workers.TakeThread()
		workers.ReleaseThread()
	}
	gputest.InOwnProcess(t, func() {
		synctest.Test(t, use)
		use(t)
	})
}
