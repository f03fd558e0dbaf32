package input

import (
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/format"
)

const (
	// MinWindow is the least that is read ahead, if anything is: room for a few whole blocks.
	MinWindow = 3 * format.MaxOrdinaryCompressed
	// SharedLimit bounds the sum of the windows of all Inputs that feed devices, apart from each one's MinWindow.
	SharedLimit = 1 << 30

	// A consumer that may stop at any time starts with firstWindow, which grows by windowGrowth for each byte consumed.
	firstWindow  = 32 << 20
	windowGrowth = 16
)

// A Demand is what the consumer wants of an Input from now on.
type Demand struct {
	// From is the offset of the first byte that the consumer still needs.
	From int64
	// ReadAhead allows the source to be read outside Await.
	ReadAhead bool
	// Window is how many bytes past From would keep the workers busy.
	Window int64
	// ForDevice says that a device decodes the input. Its window is large, so it comes out of SharedLimit.
	ForDevice bool
	// ToTheEnd says that the consumer means to read the whole source.
	ToTheEnd bool
}

// reservedByAll is how much of SharedLimit is in use.
var reservedByAll atomic.Int64

// A reservation is one Input's part of SharedLimit.
type reservation struct{ bytes int64 }

// grant returns the window for a Demand, and reserves it. `consumed` is how many bytes the consumer has passed, and
// `held` how many have been read beyond those.
func (r *reservation) grant(d Demand, consumed, held int64) int64 {
	switch {
	case !d.ReadAhead:
		r.set(0)
		return 0
	case !d.ForDevice:
		r.set(0)
		return MinWindow + d.Window
	}
	window := d.Window
	if !d.ToTheEnd {
		window = min(window, firstWindow+consumed*windowGrowth)
	}
	// A third of what is free is left for Inputs that start later.
	free := SharedLimit - reservedByAll.Load() + r.bytes
	window = max(min(window, free/3*2), MinWindow)
	// What has been read stays until it is consumed, even if the window has shrunk since.
	r.set(max(window, held))
	return window
}

func (r *reservation) set(bytes int64) {
	if bytes != r.bytes {
		reservedByAll.Add(bytes - r.bytes)
		r.bytes = bytes
	}
}
