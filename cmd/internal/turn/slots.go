package turn

import (
	"math"
	"runtime"

	"github.com/blocksort/blocksort/cmd/internal/progress"
)

// The jobs of small files overlap, so that their blocks fill the host's cores or a device's batches. A job takes one slot
// for each slotBytes of its input, which is about one compressed block. A job that needs more slots than there are runs
// alone.
const (
	slotBytes      = 256 << 10
	slotsPerThread = 8
	slotsForDevice = 256
)

// Weight returns how many slots the job of an input takes. Its size may be progress.Unknown. A pipe may be long, and two
// jobs may both name standard input, so those run alone.
func Weight(size int64, isStandardInput bool) int64 {
	if size == progress.Unknown || isStandardInput {
		return math.MaxInt32
	}
	return 1 + size/slotBytes
}

// Slots limit how many jobs run at once.
type Slots struct{ Total, taken int64 }

// NewSlots returns as many slots as keep the host's threads busy, or a device.
func NewSlots(withDevice bool) Slots {
	total := slotsPerThread * int64(runtime.GOMAXPROCS(0))
	if withDevice {
		total = max(total, slotsForDevice)
	}
	return Slots{Total: min(total, openFileLimit()/4)} // a job has up to three files open, and a driver needs some too
}

// GrowForDevice is called once a job has turned out to use a device.
func (s *Slots) GrowForDevice() { s.Total = NewSlots(true).Total }

// Idle reports whether no job is running.
func (s *Slots) Idle() bool { return s.taken == 0 }

// Take takes the slots of a job, and reports whether it may start. If no other job is running, it always may.
func (s *Slots) Take(weight int64) bool {
	if !s.Idle() && s.taken+weight > s.Total {
		return false
	}
	s.taken += weight
	return true
}

// Release gives back the slots of a job that has ended.
func (s *Slots) Release(weight int64) { s.taken -= weight }
