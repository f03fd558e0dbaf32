package device

import (
	"sync"

	"github.com/blocksort/blocksort/internal/gpu"
)

var tunings sync.Map // from gpu.Traits to *Tuning

// tuningOf returns the tuning for a device. The caller must not change it.
func tuningOf(device gpu.Traits) *Tuning {
	t, known := tunings.Load(device)
	if !known {
		t, _ = tunings.LoadOrStore(device, newTuning(device))
	}
	return t.(*Tuning)
}

func newTuning(device gpu.Traits) *Tuning {
	t := portable
	switch {
	case device.PTX && device.MayWait:
		t = h100
		t.fitPrefetching(device)
	case device.GPU && device.LocalMemory >= gpu.H100.LocalMemory:
		t.MSD4, t.MSD8 = roomyMSD4, roomyMSD8
	case !device.GPU && device.GroupSize >= cpuLeaf.GroupSize:
		for _, row := range t.Sample.rows() {
			row.Leaf = cpuLeaf
		}
	}
	return &t
}

// cpuLeaf has a tile of about the portable size, but more work-items. The time that Mesa takes to make code for a CPU grows
// steeply with the keys that each work-item holds, and is minutes for the portable shape.
var cpuLeaf = localSortShape{GroupSize: 352, PerItem: 9, BinsPerItem: 3}

// With 48 KiB of local memory the portable MSD radix sort can take digits of 8 bits, and so four times the keys. These
// were measured on an NVIDIA H100.
var (
	roomyMSD4 = msdTuning{
		DigitBits: 8, ClumpBits: 6,
		Count: tileShape{GroupSize: 256, PerItem: 16}, CountGroupsPerUnit: 6,
		Partition: partitionShape{GroupSize: 256, PerItem: 24, StripeTiles: 10}, StripesPerUnit: 8,
		Finish: localSortShape{GroupSize: 160, PerItem: 29, BinsPerItem: 13},
	}
	roomyMSD8 = msdTuning{
		DigitBits: 8, SpareBits: 2, ClumpBits: 16,
		Count: tileShape{GroupSize: 256, PerItem: 8}, CountGroupsPerUnit: 6,
		Partition: partitionShape{GroupSize: 256, PerItem: 13, StripeTiles: 16}, StripesPerUnit: 8,
		Finish: localSortShape{GroupSize: 256, PerItem: 19, BinsPerItem: 7},
	}
)

// fitPrefetching adapts the H100's distances to another card. A work-group prefetches for one that has not started yet,
// so the distance grows with the compute units. What is prefetched must stay in the cache until then, beside all that is
// read and written meanwhile. A card with less cache for each unit than the H100 therefore prefetches nothing.
func (t *Tuning) fitPrefetching(device gpu.Traits) {
	fit := func(tilesAhead *int) {
		*tilesAhead = *tilesAhead * device.ComputeUnits / gpu.H100.ComputeUnits
		if device.Cache*int64(gpu.H100.ComputeUnits) < gpu.H100.Cache*int64(device.ComputeUnits) {
			*tilesAhead = 0
		}
	}
	for row := range t.Sweep {
		fit(&t.Sweep[row].TilesAhead)
	}
	fit(&t.MSD4.FinishAhead)
	fit(&t.MSD8.FinishAhead)
	for _, row := range t.Sample.rows() {
		fit(&row.SplitAhead)
		fit(&row.FinishAhead)
	}
}

func (t *sampleTable) rows() []*sampleTuning {
	return []*sampleTuning{&t.KeysUpTo4, &t.KeysOf8, &t.ValuesUpTo4, &t.ValuesUpTo8}
}
