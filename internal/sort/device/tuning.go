package device

import (
	"math"
	"math/bits"

	"github.com/blocksort/blocksort/internal/gpu"
)

// warp is the number of items that every group's size is a multiple of.
const warp = 32

// A Tuning holds every number that suits the sorts to a class of device.
type Tuning struct {
	SurveyFrom  int // the length from which a look at the keys is worth the wait for it; half that for 8-byte keys
	SamplePairs int // a multiple of warp, and at most a quarter of SurveyFrom

	CounterTables int            // of 1 KiB, that count_digits keeps in local memory; at least 8
	Sweep         [6]sweepTiling // for keys alone of up to 4 bytes and of 8, then for pairs of up to 8, 12, 16 and 24
	ShortBelow    int            // the length below which tiles shrink, so that there are enough to fill the device
	ShortSweep    [6]sweepTiling

	MSD     [2]msdTiling // for keys of 4 bytes and of 8
	Entries entryTiling  // for entries of 4 bytes

	DepthFactor int // the quicksort of structs gives up at this many times the depth that even splits need
}

// A tiling is the shape of a group's share of the data.
type tiling struct {
	Group, PerItem int
	Registers      int // the limit for each item, under NVIDIA's compiler
}

func (t tiling) size() int { return t.Group * t.PerItem }

// A sweepTiling has groups of at least 256 items, and a PerItem that is a multiple of Rounds.
type sweepTiling struct {
	Group, PerItem, Rounds, Registers int

	LookBack   int // how many earlier tiles a group polls at once; 0 where groups must not wait
	TilesAhead int // how far ahead a group prefetches keys; 0 for not at all
}

type msdTiling struct {
	DigitBits int // at most 8
	SpareBits int // how many times the buckets may be doubled for uneven keys before the other radix sort is faster
	ClumpBits int // keys go to the other radix sort if most neighbours share this many of the buckets' bits

	Count              tiling
	CountGroupsPerUnit int

	Partition      tiling // has an item for each digit
	StripeTiles    int    // the most tiles of one group
	StripesPerUnit int    // the fewest stripes for each compute unit

	Finish      tiling // a bucket; PerItem is odd and below 32
	BinsPerItem int
}

// meanBucket is how full buckets may be on average, if chance alone is hardly ever to overflow one.
func (t msdTiling) meanBucket() int {
	capacity := t.Finish.size()
	return capacity - int(5*math.Sqrt(float64(capacity)))
}

type entryTiling struct {
	TileBits      int // a tile, which is also the largest leaf, has 2^TileBits entries
	TileDegree    int // steps of the network for each trip to local memory
	Degree        int // and for each trip to global memory
	WindowGroup   int
	TileRegisters int

	QuickPiece, BucketPiece tiling // PerItem is at most 32
	SlicesPerTile           int    // at least 4
}

func (t entryTiling) tile() int      { return 1 << t.TileBits }
func (t entryTiling) tileGroup() int { return 1 << (t.TileBits - t.TileDegree) }

var tunings = [...]Tuning{
	gpu.NVIDIA: {
		SurveyFrom: 1 << 23, SamplePairs: 1024, DepthFactor: 3,
		CounterTables: 32, ShortBelow: 1 << 21,
		Sweep: [...]sweepTiling{
			{256, 44, 1, 128, 2, 264}, {256, 36, 2, 128, 2, 132},
			{384, 45, 3, 168, 1, 66}, {384, 30, 3, 168, 1, 66}, {384, 28, 4, 168, 1, 66}, {384, 16, 4, 168, 1, 66},
		},
		ShortSweep: [...]sweepTiling{
			{256, 32, 1, 128, 4, 0}, {256, 32, 2, 128, 4, 0},
			{256, 32, 2, 128, 4, 0}, {256, 24, 2, 128, 4, 0}, {256, 20, 2, 128, 4, 0}, {256, 12, 2, 128, 4, 0},
		},
		MSD: [...]msdTiling{{
			DigitBits: 8, ClumpBits: 6, Count: tiling{512, 16, 64}, CountGroupsPerUnit: 6,
			Partition: tiling{256, 26, 128}, StripeTiles: 10, StripesPerUnit: 8,
			Finish: tiling{160, 29, 56}, BinsPerItem: 13,
		}, {
			DigitBits: 8, SpareBits: 2, ClumpBits: 16, Count: tiling{512, 8, 64}, CountGroupsPerUnit: 6,
			Partition: tiling{256, 14, 128}, StripeTiles: 16, StripesPerUnit: 8,
			Finish: tiling{256, 19, 64}, BinsPerItem: 7,
		}},
		Entries: entryTiling{
			TileBits: 13, TileDegree: 5, Degree: 7, WindowGroup: 128, TileRegisters: 128,
			QuickPiece: tiling{Group: 256, PerItem: 16}, BucketPiece: tiling{Group: 256, PerItem: 8}, SlicesPerTile: 4,
		},
	},
	gpu.GPU: portable,
	gpu.CPU: portable,
}

// portable needs groups of 256 items and 32 KiB of local memory.
var portable = Tuning{
	SurveyFrom: 1 << 20, SamplePairs: 2048, DepthFactor: 3,
	CounterTables: 16,
	Sweep: [...]sweepTiling{
		{256, 24, 1, 0, 0, 0}, {256, 12, 1, 0, 0, 0},
		{256, 12, 1, 0, 0, 0}, {256, 8, 1, 0, 0, 0}, {256, 6, 1, 0, 0, 0}, {256, 4, 1, 0, 0, 0},
	},
	MSD: [...]msdTiling{{
		DigitBits: 7, ClumpBits: 6, Count: tiling{Group: 256, PerItem: 8}, CountGroupsPerUnit: 4,
		Partition: tiling{Group: 256, PerItem: 16}, StripeTiles: 16, StripesPerUnit: 8,
		Finish: tiling{Group: 256, PerItem: 19}, BinsPerItem: 9,
	}, {
		DigitBits: 7, SpareBits: 2, ClumpBits: 16, Count: tiling{Group: 256, PerItem: 4}, CountGroupsPerUnit: 4,
		Partition: tiling{Group: 256, PerItem: 8}, StripeTiles: 16, StripesPerUnit: 8,
		Finish: tiling{Group: 192, PerItem: 13}, BinsPerItem: 9,
	}},
	Entries: entryTiling{
		TileBits: 12, TileDegree: 4, Degree: 4, WindowGroup: 256,
		QuickPiece: tiling{Group: 256, PerItem: 16}, BucketPiece: tiling{Group: 256, PerItem: 8}, SlicesPerTile: 4,
	},
}

// sweepFor picks the tiling for a length, and for keys and values of these sizes.
func (t *Tuning) sweepFor(length, keySize, valueSize int) sweepTiling {
	row := keySize / 8
	if valueSize > 0 {
		row = min(gpu.DivideUp(keySize, wordSize)+gpu.DivideUp(valueSize, wordSize), len(t.Sweep)-1)
	}
	if length < t.ShortBelow && keySize+valueSize > 1 { // beside single bytes, the ledger of small tiles is too large
		return t.ShortSweep[row]
	}
	return t.Sweep[row]
}

// forSize scales the tiling down for larger entries, so that they fit the same registers and local memory.
func (t entryTiling) forSize(size int) entryTiling {
	const leastTileBits = 4
	doublings := bits.Len(uint((size - 1) / wordSize))
	t.TileBits = max(t.TileBits-doublings, leastTileBits)
	t.TileDegree, t.Degree = max(t.TileDegree-doublings, 1), max(t.Degree-doublings, 1)
	t.QuickPiece, t.BucketPiece = t.QuickPiece.halved(doublings), t.BucketPiece.halved(doublings)
	return t
}

func (t tiling) halved(times int) tiling {
	size := max(t.size()>>times, warp)
	t.Group = min(t.Group, size)
	t.PerItem = size / t.Group
	return t
}
