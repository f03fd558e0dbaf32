package device

import (
	"math"
	"math/bits"

	"github.com/blocksort/blocksort/internal/gpu"
)

// warp is the number of work-items in a warp. The size of a work-group that uses warp.cl is a multiple of it.
const warp = 32

// A Tuning holds the sizes and thresholds that suit the sorts to a device.
type Tuning struct {
	SurveyFrom  int // the length from which a survey is worth waiting for; for keys of 8 bytes, half of it
	SamplePairs int // a multiple of warp, and at most a quarter of SurveyFrom

	DigitCountTables int        // how many tables of 1 KiB count_digits keeps in local memory; at least 8
	Sweep            sweepTable // for the stable radix sort
	ShortBelow       int        // the length below which ShortSweep takes the place of Sweep
	ShortSweep       sweepTable // has smaller tiles, so that short input has enough of them to fill the device

	MSD4, MSD8 msdTuning // for keys of 4 bytes and of 8

	Sample sampleTable // for the sample sort and for segments

	Ties       tieTuning // for strings and columns
	TopFewUpTo int       // the greatest k for which top-k needs no sorts; from 20 to 1,024

	Entries     entryTuning // for entries of up to 4 bytes; forSize derives the others
	DepthFactor int         // the quicksort of structs may take this many times the rounds that even splits need
}

// A tileShape says how a work-group holds its tile.
type tileShape struct {
	GroupSize int
	PerItem   int // elements that each work-item holds
	Registers int // the limit for each work-item under NVIDIA's compiler, or 0 for none
}

func (t tileShape) tileLen() int { return t.GroupSize * t.PerItem }

// A sweepTable has a row for each size, in bytes, of a key alone or of a key with its value.
type sweepTable [pairsUpTo24 + 1]sweepTuning

const (
	keysUpTo4 = iota
	keysOf8
	pairsUpTo8
	pairsUpTo12
	pairsUpTo16
	pairsUpTo24
)

type sweepTuning struct {
	GroupSize  int // at least 256, so that each digit has a work-item
	PerItem    int // a multiple of Parts
	Parts      int // in how many parts a tile goes through local memory
	Registers  int // as in tileShape
	LookBack   int // how many earlier tiles a work-group polls at once; 0 where work-groups must not wait for each other
	TilesAhead int // how far ahead of its own tile a work-group prefetches keys; 0 for not at all
}

func (t sweepTuning) tileLen() int { return t.GroupSize * t.PerItem }

type msdTuning struct {
	DigitBits int // the most bits of one partition; at most 8
	SpareBits int // the most bits added to a bucket's number for uneven keys; with more, the stable radix sort is faster
	ClumpBits int // keys go to the stable radix sort if most neighbours agree in this many top bits of their buckets

	Count              tileShape
	CountGroupsPerUnit int // the most work-groups for each compute unit, unless the keys are too many for their counters

	Partition      partitionShape
	Halving        partitionShape // for a last partition that stores halves of codes (see msd_stored.cl); zero if none may
	StripesPerUnit int            // stripes are made shorter until there are this many for each compute unit

	Finish      localSortShape // its tile is a bucket
	FinishAhead int            // how far ahead of its own bucket a work-group prefetches; 0 for not at all

	// The first of these that is large enough takes the place of Finish if the keys are too many for it. They have room
	// only for halves of codes.
	LongFinish [2]localSortShape
}

type partitionShape struct {
	GroupSize   int // at least 2^DigitBits
	PerItem     int
	Registers   int // as in tileShape
	StripeTiles int // the most tiles that one work-group works through
}

func (t partitionShape) tileLen() int { return t.GroupSize * t.PerItem }

func (t msdTuning) bucketCapacity() int { return t.Finish.tileLen() }

// meanBucketLen is how many keys the buckets may hold on average. It is five standard deviations below their capacity,
// so that with evenly spread keys hardly any bucket overflows by chance.
func (t msdTuning) meanBucketLen() int {
	return t.bucketCapacity() - int(5*math.Sqrt(float64(t.bucketCapacity())))
}

// A sampleTable has a row for keys alone and for pairs, by the size in bytes of the key or of the value.
type sampleTable struct{ KeysUpTo4, KeysOf8, ValuesUpTo4, ValuesUpTo8 sampleTuning }

type sampleTuning struct {
	// The sample sort takes the place of the stable radix sort if there are this many keys, and that sort would need this
	// many passes. See leastPasses.
	FromLen, FromPasses int

	LeafLen       int // the mean that the splitters aim for; well below a tile of Leaf, since leaves vary by chance
	MostLeafLen   int // the mean may rise to this if that saves a level
	EvenLeafLen   int // takes the place of LeafLen for evenly spread keys (see sample_even.go); 0 to treat them like others
	SamplePerLeaf int
	SampleRun     int // how many neighbours are drawn together, which saves reads of memory; it divides SamplePerLeaf

	Split         tileShape // PerItem is at most 32
	MostWays      int       // a power of two from 4 to 256, and at most Split.GroupSize
	BankPerLane   bool      // see child_search.cl; only for keys of up to 4 bytes without values
	TilesPerBlock int       // even, and at most 16; see sample_lists.cl

	Leaf               localSortShape
	Guides, GuidedFrom int       // see guides.cl
	Merge              tileShape // for merge_pieces.cl; Registers limits all of the program sampleLists

	SplitAhead, FinishAhead int // how far ahead of its own tile a work-group prefetches; 0 for not at all

	Tiny         tileShape      // PerItem is the longest segment that is sorted in registers; it divides GroupSize, and is at most 32
	ShortLen     int            // the longest segment that is sorted by counting; at most a tile of Short
	Short        tileShape      // GroupSize is at most 256
	ForestSpread int            // long segments go through the sample sort together if their lengths are within this factor
	SmallLeaf    localSortShape // for segments that would leave most of a work-group of Leaf idle
}

// leastPasses returns how many passes of the stable radix sort take longer than the sample sort of a length. FromPasses is for
// two levels, and each further level costs about as much as a pass.
func (t sampleTuning) leastPasses(length int) int {
	return t.FromPasses + max(t.treeFor(length).levels-2, 0)
}

func (t sampleTuning) blockLen() int { return t.TilesPerBlock * t.Split.tileLen() }

// A localSortShape is a tuning of local_sort.cl or msd_finish.cl. PerItem is odd and below 32, and BinsPerItem is at least
// 2. For keys with values, a tile is shorter than 2^13.
type localSortShape struct {
	GroupSize, PerItem, BinsPerItem int
	Registers                       int // as in tileShape
}

func (t localSortShape) tileLen() int { return t.GroupSize * t.PerItem }

type tieTuning struct {
	ShortLen  int // the most rows of a tie that one work-group breaks alone
	GroupSize int // of that work-group; best several times ShortLen

	// A round of longer ties compares each key with all the others of its tie, in place of a sort of all keys, if none has more
	// than LongestCounted rows and they take no more than MostComparisons together.
	LongestCounted, MostComparisons int
}

type entryTuning struct {
	TileBits      int // a tile of the bitonic sort, which is also the longest leaf, has 2^TileBits entries
	TileDegree    int // how many steps of the network a work-item makes between loading from local memory and storing
	TileRegisters int // as in tileShape

	GlobalDegree    int // like TileDegree, for the steps in global memory
	GlobalGroupSize int

	Quick, Bucket tileShape // of a round; PerItem is at most 32
	SlicesPerLeaf int       // how many of the bucket sort's slices fill a leaf if keys are even; at least 4
}

func (t entryTuning) bitonicTileLen() int { return 1 << t.TileBits }
func (t entryTuning) tileGroupSize() int  { return 1 << (t.TileBits - t.TileDegree) }
func (t entryTuning) sliceLen() int       { return t.bitonicTileLen() / t.SlicesPerLeaf }

// h100 was measured on NVIDIA's H100 and H200, and serves every card that takes their PTX. docs/performance.md has the
// rates that it gives.
var h100 = Tuning{
	SurveyFrom:  1 << 23,
	SamplePairs: 1024,

	DigitCountTables: 32,
	Sweep: sweepTable{
		keysUpTo4:   {GroupSize: 256, PerItem: 44, Parts: 1, Registers: 128, LookBack: 2, TilesAhead: 264},
		keysOf8:     {GroupSize: 256, PerItem: 36, Parts: 2, Registers: 128, LookBack: 2, TilesAhead: 132},
		pairsUpTo8:  {GroupSize: 384, PerItem: 45, Parts: 3, Registers: 168, LookBack: 1, TilesAhead: 66},
		pairsUpTo12: {GroupSize: 384, PerItem: 30, Parts: 3, Registers: 168, LookBack: 1, TilesAhead: 66},
		pairsUpTo16: {GroupSize: 384, PerItem: 28, Parts: 4, Registers: 168, LookBack: 1, TilesAhead: 66},
		pairsUpTo24: {GroupSize: 384, PerItem: 16, Parts: 4, Registers: 168, LookBack: 1, TilesAhead: 66},
	},
	ShortBelow: 1 << 21,
	ShortSweep: sweepTable{
		keysUpTo4:   {GroupSize: 256, PerItem: 32, Parts: 1, Registers: 128, LookBack: 4},
		keysOf8:     {GroupSize: 256, PerItem: 32, Parts: 2, Registers: 128, LookBack: 4},
		pairsUpTo8:  {GroupSize: 256, PerItem: 32, Parts: 2, Registers: 128, LookBack: 4},
		pairsUpTo12: {GroupSize: 256, PerItem: 24, Parts: 2, Registers: 128, LookBack: 4},
		pairsUpTo16: {GroupSize: 256, PerItem: 20, Parts: 2, Registers: 128, LookBack: 4},
		pairsUpTo24: {GroupSize: 256, PerItem: 12, Parts: 2, Registers: 128, LookBack: 4},
	},

	MSD4: msdTuning{
		DigitBits: 8, ClumpBits: 6,
		Count: tileShape{GroupSize: 512, PerItem: 16, Registers: 64}, CountGroupsPerUnit: 6,
		Partition: partitionShape{GroupSize: 256, PerItem: 26, Registers: 128, StripeTiles: 10}, StripesPerUnit: 8,
		Halving: partitionShape{GroupSize: 256, PerItem: 40, Registers: 128, StripeTiles: 8},
		Finish:  localSortShape{GroupSize: 160, PerItem: 29, BinsPerItem: 13, Registers: 56},
		LongFinish: [2]localSortShape{
			{GroupSize: 288, PerItem: 31, BinsPerItem: 13, Registers: 56},
			{GroupSize: 576, PerItem: 31, BinsPerItem: 5, Registers: 56},
		},
	},
	MSD8: msdTuning{
		DigitBits: 8, SpareBits: 2, ClumpBits: 16,
		Count: tileShape{GroupSize: 512, PerItem: 8, Registers: 64}, CountGroupsPerUnit: 6,
		Partition: partitionShape{GroupSize: 256, PerItem: 14, Registers: 128, StripeTiles: 16}, StripesPerUnit: 8,
		Halving: partitionShape{GroupSize: 256, PerItem: 20, Registers: 128, StripeTiles: 16},
		Finish:  localSortShape{GroupSize: 256, PerItem: 19, BinsPerItem: 7, Registers: 64}, FinishAhead: 264,
	},

	Sample: sampleTable{
		KeysUpTo4: sampleTuning{
			FromLen: 1 << 26, FromPasses: 3, LeafLen: 4096, MostLeafLen: 5000, SamplePerLeaf: 64, SampleRun: 4,
			Split: tileShape{GroupSize: 256, PerItem: 32, Registers: 80}, MostWays: 256, TilesPerBlock: 16, BankPerLane: true,
			Leaf:   localSortShape{GroupSize: 256, PerItem: 23, BinsPerItem: 7, Registers: 48},
			Guides: 32, GuidedFrom: 33, Merge: tileShape{GroupSize: 128, PerItem: 4}, SplitAhead: 132, FinishAhead: 264,
			ForestSpread: 16, Tiny: tileShape{GroupSize: 128, PerItem: 16}, ShortLen: 96, Short: tileShape{GroupSize: 256, PerItem: 8},
			SmallLeaf: localSortShape{GroupSize: 64, PerItem: 19, BinsPerItem: 7, Registers: 48},
		},
		KeysOf8: sampleTuning{
			FromLen: 1 << 23, FromPasses: 4, LeafLen: 4096, MostLeafLen: 4700, EvenLeafLen: 4600, SamplePerLeaf: 64, SampleRun: 1,
			Split: tileShape{GroupSize: 256, PerItem: 18, Registers: 64}, MostWays: 256, TilesPerBlock: 16,
			Leaf:   localSortShape{GroupSize: 256, PerItem: 21, BinsPerItem: 5, Registers: 64},
			Guides: 32, GuidedFrom: 4, Merge: tileShape{GroupSize: 128, PerItem: 4}, SplitAhead: 132, FinishAhead: 132,
			ForestSpread: 16, Tiny: tileShape{GroupSize: 128, PerItem: 16}, ShortLen: 96, Short: tileShape{GroupSize: 256, PerItem: 8},
			SmallLeaf: localSortShape{GroupSize: 64, PerItem: 19, BinsPerItem: 7, Registers: 64},
		},
		ValuesUpTo4: sampleTuning{
			FromLen: 1 << 23, FromPasses: 5, LeafLen: 4096, MostLeafLen: 4700, EvenLeafLen: 4600, SamplePerLeaf: 64, SampleRun: 1,
			Split: tileShape{GroupSize: 256, PerItem: 16, Registers: 80}, MostWays: 256, TilesPerBlock: 16,
			Leaf:   localSortShape{GroupSize: 320, PerItem: 17, BinsPerItem: 3, Registers: 64},
			Guides: 32, GuidedFrom: 4, Merge: tileShape{GroupSize: 128, PerItem: 4}, SplitAhead: 132, FinishAhead: 132,
			ForestSpread: 16, Tiny: tileShape{GroupSize: 128, PerItem: 16}, ShortLen: 96, Short: tileShape{GroupSize: 256, PerItem: 8},
			SmallLeaf: localSortShape{GroupSize: 64, PerItem: 19, BinsPerItem: 7, Registers: 64},
		},
		ValuesUpTo8: sampleTuning{
			FromLen: 1 << 23, FromPasses: 5, LeafLen: 4096, MostLeafLen: 4700, EvenLeafLen: 4600, SamplePerLeaf: 64, SampleRun: 1,
			Split: tileShape{GroupSize: 256, PerItem: 18, Registers: 128}, MostWays: 256, TilesPerBlock: 16,
			Leaf:   localSortShape{GroupSize: 256, PerItem: 21, BinsPerItem: 5, Registers: 80},
			Guides: 32, GuidedFrom: 6, Merge: tileShape{GroupSize: 128, PerItem: 4},
			ForestSpread: 16, Tiny: tileShape{GroupSize: 128, PerItem: 16}, ShortLen: 96, Short: tileShape{GroupSize: 256, PerItem: 8},
			SmallLeaf: localSortShape{GroupSize: 64, PerItem: 19, BinsPerItem: 7, Registers: 80},
		},
	},

	Ties:       tieTuning{ShortLen: 128, GroupSize: 512, LongestCounted: 4096, MostComparisons: 1 << 28},
	TopFewUpTo: 256,

	Entries: entryTuning{
		TileBits: 13, TileDegree: 5, TileRegisters: 128,
		GlobalDegree: 7, GlobalGroupSize: 128,
		Quick:  tileShape{GroupSize: 256, PerItem: 16},
		Bucket: tileShape{GroupSize: 256, PerItem: 8}, SlicesPerLeaf: 4,
	},
	DepthFactor: 3,
}

// portable was not measured on any card. It fits work-groups of 256 work-items and 32 KiB of local memory, and no
// work-group waits for another.
var portable = Tuning{
	SurveyFrom:  1 << 20,
	SamplePairs: 2048,

	DigitCountTables: 16,
	Sweep: sweepTable{
		keysUpTo4:   {GroupSize: 256, PerItem: 24, Parts: 1},
		keysOf8:     {GroupSize: 256, PerItem: 12, Parts: 1},
		pairsUpTo8:  {GroupSize: 256, PerItem: 12, Parts: 1},
		pairsUpTo12: {GroupSize: 256, PerItem: 8, Parts: 1},
		pairsUpTo16: {GroupSize: 256, PerItem: 6, Parts: 1},
		pairsUpTo24: {GroupSize: 256, PerItem: 4, Parts: 1},
	},

	MSD4: msdTuning{
		DigitBits: 7, ClumpBits: 6,
		Count: tileShape{GroupSize: 256, PerItem: 8}, CountGroupsPerUnit: 4,
		Partition: partitionShape{GroupSize: 256, PerItem: 16, StripeTiles: 16}, StripesPerUnit: 8,
		Finish: localSortShape{GroupSize: 256, PerItem: 19, BinsPerItem: 9},
	},
	MSD8: msdTuning{
		DigitBits: 7, SpareBits: 2, ClumpBits: 16,
		Count: tileShape{GroupSize: 256, PerItem: 4}, CountGroupsPerUnit: 4,
		Partition: partitionShape{GroupSize: 256, PerItem: 8, StripeTiles: 16}, StripesPerUnit: 8,
		Finish: localSortShape{GroupSize: 192, PerItem: 13, BinsPerItem: 9},
	},

	Sample: sampleTable{portableSample, portableSample, portableSample, portableSample},

	Ties:       tieTuning{ShortLen: 64, GroupSize: 256, LongestCounted: 1024, MostComparisons: 1 << 24},
	TopFewUpTo: 256,

	Entries: entryTuning{
		TileBits: 12, TileDegree: 4,
		GlobalDegree: 4, GlobalGroupSize: 256,
		Quick:  tileShape{GroupSize: 256, PerItem: 16},
		Bucket: tileShape{GroupSize: 256, PerItem: 8}, SlicesPerLeaf: 4,
	},
	DepthFactor: 3,
}

var portableSample = sampleTuning{
	FromLen: 1 << 21, FromPasses: 4, LeafLen: 2048, MostLeafLen: 2400, EvenLeafLen: 2400, SamplePerLeaf: 32, SampleRun: 1,
	Split: tileShape{GroupSize: 256, PerItem: 12}, MostWays: 128, TilesPerBlock: 8,
	Leaf:   localSortShape{GroupSize: 192, PerItem: 17, BinsPerItem: 5},
	Guides: 32, GuidedFrom: 6, Merge: tileShape{GroupSize: 128, PerItem: 4},
	ForestSpread: 16, Tiny: tileShape{GroupSize: 128, PerItem: 16}, ShortLen: 96, Short: tileShape{GroupSize: 256, PerItem: 8},
	SmallLeaf: localSortShape{GroupSize: 64, PerItem: 11, BinsPerItem: 5},
}

// sweepFor picks the stable radix sort's row for a length, and for keys and values of these sizes.
func (t *Tuning) sweepFor(length, keySize, valueSize int) sweepTuning {
	row := keysUpTo4
	// In registers, a key and a value each take whole words.
	switch pairSize := wordSize * (gpu.DivideUp(keySize, wordSize) + gpu.DivideUp(valueSize, wordSize)); {
	case valueSize == 0 && keySize == 8:
		row = keysOf8
	case valueSize == 0:
	case pairSize <= 8:
		row = pairsUpTo8
	case pairSize <= 12:
		row = pairsUpTo12
	case pairSize <= 16:
		row = pairsUpTo16
	default:
		row = pairsUpTo24
	}
	// Each tile has counters of its own. With small tiles of single bytes they would pass the documented bound on memory.
	if length < t.ShortBelow && keySize+valueSize > 1 {
		return t.ShortSweep[row]
	}
	return t.Sweep[row]
}

func (t *Tuning) msdFor(keySize int) msdTuning {
	if keySize == 8 {
		return t.MSD8
	}
	return t.MSD4
}

func (t *Tuning) sampleFor(keySize, valueSize int) sampleTuning {
	switch {
	case valueSize > 4:
		return t.Sample.ValuesUpTo8
	case valueSize > 0:
		return t.Sample.ValuesUpTo4
	case keySize == 8:
		return t.Sample.KeysOf8
	}
	return t.Sample.KeysUpTo4
}

// forSize returns the tuning for entries of a size. For each doubling of the size beyond a word it halves the tiles and
// the windows, so that they fit the same registers and local memory.
func (t entryTuning) forSize(size int) entryTuning {
	const leastTileBits = 4
	doublings := bits.Len(uint((size - 1) / wordSize))
	t.TileBits = max(t.TileBits-doublings, leastTileBits)
	t.TileDegree = max(t.TileDegree-doublings, 1)
	t.GlobalDegree = max(t.GlobalDegree-doublings, 1)
	t.Quick = t.Quick.halved(doublings)
	t.Bucket = t.Bucket.halved(doublings)
	return t
}

// halved halves the tile so many times, down to one warp. It lowers PerItem first, and then GroupSize.
func (t tileShape) halved(times int) tileShape {
	tileLen := max(t.tileLen()>>times, warp)
	t.GroupSize = min(t.GroupSize, tileLen)
	t.PerItem = tileLen / t.GroupSize
	return t
}
