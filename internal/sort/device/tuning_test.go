package device

// shrunken is the tuning under which every path runs on a few thousand keys.
var shrunken = Tuning{
	SurveyFrom:  600,
	SamplePairs: 128,

	DigitCountTables: 8,
	Sweep: sweepTable{
		keysUpTo4:   {GroupSize: 256, PerItem: 4, Parts: 2},
		keysOf8:     {GroupSize: 288, PerItem: 3, Parts: 1},
		pairsUpTo8:  {GroupSize: 256, PerItem: 2, Parts: 2},
		pairsUpTo12: {GroupSize: 256, PerItem: 2, Parts: 1},
		pairsUpTo16: {GroupSize: 256, PerItem: 2, Parts: 1},
		pairsUpTo24: {GroupSize: 256, PerItem: 2, Parts: 2},
	},

	MSD4: shrunkenMSD,
	MSD8: shrunkenMSD,

	Sample: sampleTable{withBankPerLane(shrunkenSample), shrunkenSample, shrunkenSample, shrunkenSample},

	Ties:       tieTuning{ShortLen: 8, GroupSize: 32, LongestCounted: 40, MostComparisons: 4000},
	TopFewUpTo: 40,

	Entries: entryTuning{
		TileBits: 7, TileDegree: 3,
		GlobalDegree: 3, GlobalGroupSize: 32,
		Quick:  tileShape{GroupSize: 32, PerItem: 4},
		Bucket: tileShape{GroupSize: 32, PerItem: 4}, SlicesPerLeaf: 4,
	},
	DepthFactor: 3,
}

var shrunkenSample = sampleTuning{
	FromPasses: 3, LeafLen: 128, MostLeafLen: 140, EvenLeafLen: 140, SamplePerLeaf: 8, SampleRun: 2,
	Split: tileShape{GroupSize: 64, PerItem: 3}, MostWays: 8, TilesPerBlock: 2,
	Leaf: localSortShape{GroupSize: 64, PerItem: 3, BinsPerItem: 3}, Guides: 8, GuidedFrom: 2, Merge: tileShape{GroupSize: 32, PerItem: 4},
	SplitAhead: 1, FinishAhead: 1,
	ForestSpread: 3, Tiny: tileShape{GroupSize: 32, PerItem: 4}, ShortLen: 12, Short: tileShape{GroupSize: 32, PerItem: 2},
	SmallLeaf: localSortShape{GroupSize: 32, PerItem: 1, BinsPerItem: 2},
}

func withBankPerLane(t sampleTuning) sampleTuning {
	t.BankPerLane = true
	return t
}

var shrunkenMSD = msdTuning{
	DigitBits: 3, SpareBits: 2, ClumpBits: 16,
	Count: tileShape{GroupSize: 32, PerItem: 2}, CountGroupsPerUnit: 1,
	Partition: partitionShape{GroupSize: 32, PerItem: 3, StripeTiles: 3}, StripesPerUnit: 1,
	Halving: partitionShape{GroupSize: 32, PerItem: 5, StripeTiles: 2},
	Finish:  localSortShape{GroupSize: 32, PerItem: 9, BinsPerItem: 9}, FinishAhead: 1,
}
