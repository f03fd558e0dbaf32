package device

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
)

var cpuRuntime = gpu.Traits{SharesMemory: true, ComputeUnits: 2, GroupSize: 1024, LocalMemory: gpu.LeastLocalMemory}

func TestPrefetchingFollowsTheUnitsAndTheCache(t *testing.T) {
	if *tuningOf(gpu.H100) != h100 {
		t.Error("the H100 does not get the tuning that was measured on it")
	}
	half := gpu.H100
	half.ComputeUnits, half.Cache = half.ComputeUnits/2, half.Cache/2
	if got, want := tuningOf(half).Sweep[keysUpTo4].TilesAhead, h100.Sweep[keysUpTo4].TilesAhead/2; got != want {
		t.Errorf("half an H100 prefetches %d tiles ahead, want %d", got, want)
	}
	rtx3060 := gpu.H100
	rtx3060.ComputeUnits, rtx3060.Cache = 28, 3<<20
	for row, sweep := range tuningOf(rtx3060).Sweep {
		if sweep.TilesAhead != 0 {
			t.Errorf("with 3 MiB of cache, row %d prefetches %d tiles ahead", row, sweep.TilesAhead)
		}
	}
}

func TestOnlyADeviceThatMayWaitLooksBack(t *testing.T) {
	device := gpu.H100
	device.MayWait = false
	for row, sweep := range tuningOf(device).Sweep {
		if sweep.LookBack != 0 {
			t.Errorf("row %d looks back", row)
		}
	}
}

func TestOnlyACPUWithLargeWorkGroupsGetsItsOwnLeaf(t *testing.T) {
	smallCPU, gpuWithLargeGroups := cpuRuntime, gputest.SmallGPU
	smallCPU.GroupSize, gpuWithLargeGroups.GroupSize = gpu.LeastGroupSize, cpuRuntime.GroupSize
	for _, device := range []gpu.Traits{smallCPU, gpuWithLargeGroups, gputest.SmallGPU, gputest.LargeGPU} {
		if tuningOf(device).Sample != portable.Sample {
			t.Errorf("%+v does not get the portable sample sort", device)
		}
	}
	for _, row := range tuningOf(cpuRuntime).Sample.rows() {
		if row.Leaf != cpuLeaf {
			t.Errorf("a CPU gets the leaf %+v, want %+v", row.Leaf, cpuLeaf)
		}
	}
}

// On a CPU the other tests use the shrunken tuning, and the public calls use cpuLeaf.
func TestLeavesOfFullSize(t *testing.T) {
	if gputest.Simulated() || testing.Short() {
		t.Skip("one pass is enough")
	}
	for name, tuning := range map[string]Tuning{"portable": portable, "own": *tuningOf(gputest.Device(t).Traits())} {
		t.Run(name, func(t *testing.T) {
			checkLeaves[int32](t, Job{Tuning: &tuning})
			checkLeaves[float64](t, Job{ValueSize: wordSize, Tuning: &tuning})
		})
	}
}

// checkLeaves sorts segments that fill a leaf, overflow it by one key, and need many leaves.
func checkLeaves[K key.Key](t *testing.T, job Job) {
	d, tile := gputest.Device(t), job.Tuning.sampleFor(gpu.SizeOf[K](), job.ValueSize).Leaf.tileLen()
	var n int
	job.Segments, n = segmentsOf([]int{tile, tile + 1, 60 * tile}, noGap)
	for round := range uint64(4) {
		keys := awkwardKeys[K](rand.New(rand.NewPCG(17, round)), n)
		got := launches(d, func() { check(t, d, job, keys, fmt.Sprint("round ", round)) })
		if got["finish_leaves"] == 0 || got["sort_ranges"] == 0 {
			t.Errorf("round %d did not launch both kernels that sort leaves: %v", round, got)
		}
	}
}

func TestTheTuningForMoreLocalMemory(t *testing.T) {
	if gputest.Simulated() || !gputest.Full() {
		t.Skip("it belongs to the full matrix")
	}
	d, job := gputest.Device(t), Job{Tuning: tuningOf(gputest.LargeGPU)}
	check(t, d, job, input.Make[uint32](input.Uniform, 3<<20, 1), "uniform", Radix)
	check(t, d, job, input.Make[uint64](input.Uniform, 3<<20, 1), "uniform", Radix)
}

func TestCompilesForGPUs(t *testing.T) {
	if gputest.Simulated() || testing.Short() {
		t.Skip("one pass is enough")
	}
	gputest.CompileForGPUs(t, func(device gpu.Traits) []gpu.Source {
		keys := sorter{Job: Job{Len: MaxLen, Order: key.OrderOf[uint32](false), Tuning: tuningOf(device)}}
		wide := keys
		wide.Order = key.OrderOf[float64](true)
		pairs, sampled := wide, wide
		pairs.ValueSize, sampled.ValueSize = 12, wordSize

		sources := append(newSampleSorter(sampled).sources(sampleLists, sampleSplit, sampleFinish, sampleRanges, shortSegments),
			surveyRecipe(wide.keyKind()).Source(), positionSource, topRecipe(wide.Order).Source(), keys.Tuning.Ties.source(),
			contentsCheckSource, orderCheckRecipe(wide.Order).Source(), newEntrySorter(pairs).checkSource(),
			newSweepSorter(keys).recipe().Source(), newSweepSorter(pairs).recipe().Source(),
			newEntrySorter(keys).bitonicSource(), newEntrySorter(pairs).bitonicTileSource(),
			newEntrySorter(pairs).quickSource(), newEntrySorter(keys).bucketSource())
		sources = append(sources, newSampleSorter(keys).sources(sampleSplit)...)
		for _, s := range []sorter{keys, wide} {
			sources = append(sources, newSampleSorter(s).sources(shortSegments)...)
			msd, _ := newMSDSorter(s) // has the largest buckets that the tuning offers
			sources = append(sources, msd.sources()...)
		}
		return sources
	})
}
