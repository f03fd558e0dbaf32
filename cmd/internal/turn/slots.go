package turn

import (
	"math"
	"runtime"
)

// The jobs of small files overlap, so that their blocks fill the host's cores or a device's batches. A job takes one slot
// for each slotBytes of its input, which is about one compressed block. A job that needs more slots than there are runs
// alone.
const (
	slotBytes      = 256 << 10
	slotsPerThread = 8
	slotsForDevice = 256
)

// Alone is the weight of a job that reads a pipe or standard input. That may be long, and two jobs may name the same one.
const Alone = math.MaxInt32

// Weight returns how many slots the job of a file of some size takes.
func Weight(size int64) int64 { return 1 + size/slotBytes }

// Slots returns how many slots there are.
func Slots(withDevice bool) int64 {
	slots := slotsPerThread * int64(runtime.GOMAXPROCS(0))
	if withDevice {
		slots = max(slots, slotsForDevice)
	}
	return min(slots, openFileLimit()/4) // a job has up to three files open, and a driver needs some too
}
