package device

import (
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
)

// A sampleProgram is one of the programs of the sample sort and the sort of segments. They need different limits on
// registers, and most calls need only some of them.
type sampleProgram int

const (
	sampleLists sampleProgram = iota // the splitters, the lists of tiles and strips, and the merge of pieces
	sampleSplit
	sampleFinish
	sampleRanges
	shortSegments
)

// A sampleRecipe is all that such a program depends on.
type sampleRecipe struct {
	program   sampleProgram
	keys      keyKind
	valueSize int
	tuning    sampleTuning
}

func (s sampleSorter) recipe(program sampleProgram) sampleRecipe {
	return sampleRecipe{program, s.keyKind(), s.ValueSize, s.tuning}
}

func (s sampleSorter) sources(programs ...sampleProgram) (sources []gpu.Source) {
	for _, program := range programs {
		sources = append(sources, s.recipe(program).Source())
	}
	return sources
}

// wholeSources lists the programs that sortWhole may need, except the scan's.
func (s sampleSorter) wholeSources() []gpu.Source {
	sampleSort := newSweepSorter(s.sampleJob(s.tuning.treeFor(s.Len).leaves()))
	sources := append(s.sources(sampleLists, sampleSplit, sampleFinish), sampleSort.recipe().Source())
	if s.ValueSize > 0 {
		sources = append(sources, s.sources(sampleRanges)...)
	}
	return sources
}

// segmentSources lists the programs that Auto may need for a job with segments.
func segmentSources(job sorter) []gpu.Source {
	if job.ValueSize > maxSampleValueSize {
		job = job.withPositions()
	}
	s := newSampleSorter(job)
	small := s
	small.tuning.Leaf = s.tuning.SmallLeaf
	return slices.Concat(
		s.sources(shortSegments, sampleRanges, sampleLists, sampleSplit, sampleFinish), small.sources(sampleRanges),
		newSampleSorter(s.sampleJob(1)).sources(sampleLists, sampleRanges), []gpu.Source{positionSource, primitive.ScanSource})
}

func (r sampleRecipe) Source() gpu.Source {
	t := r.tuning
	switch r.program {
	case sampleLists:
		macros := defines{"SAMPLE_TILES_PER_BLOCK": t.TilesPerBlock, "SAMPLE_LIST_GROUP_SIZE": plainGroupSize, "MERGE_PER_ITEM": t.Merge.PerItem}
		return r.source(macros, t.Merge.Registers,
			"sorting/sample_splitters.cl", "sorting/sample_lists.cl", "sorting/sample_leftovers.cl", "sorting/merge_pieces.cl")
	case sampleSplit:
		macros := defines{
			"LEVEL_GROUP_SIZE": t.Split.GroupSize, "LEVEL_PER_ITEM": t.Split.PerItem,
			"LEVEL_MOST_WAYS": t.MostWays, "LEVEL_TILES_AHEAD": t.SplitAhead,
		}
		if t.BankPerLane {
			macros["LEVEL_BANK_PER_LANE"] = 1
		}
		return r.source(macros, t.Split.Registers, "sorting/sample_split.cl")
	case sampleFinish:
		macros := r.localSortMacros()
		macros["GUIDES"], macros["GUIDED_FROM"], macros["FINISH_TILES_AHEAD"] = t.Guides, t.GuidedFrom, t.FinishAhead
		return r.source(macros, t.Leaf.Registers, "sorting/sample_finish.cl")
	case sampleRanges:
		return r.source(r.localSortMacros(), t.Leaf.Registers, "sorting/sort_ranges.cl")
	}
	macros := defines{"SEGMENT_CLASSES": segmentClasses, "PACKED_GROUP_SIZE": t.Short.GroupSize, "PACKED_PER_ITEM": t.Short.PerItem}
	files := []string{"sorting/segments_lists.cl", "sorting/segments_short.cl"}
	if r.valueSize == 0 {
		macros["TINY_GROUP_SIZE"], macros["TINY_LENGTH"], macros["RUN_WORD"] = t.Tiny.GroupSize, t.Tiny.PerItem, r.localSortMacros()["RUN_WORD"]
		files = append(files, "sorting/segments_tiny.cl")
	}
	return r.source(macros, t.Short.Registers, files...)
}

func (r sampleRecipe) source(macros defines, registers int, files ...string) gpu.Source {
	defineValue(macros, r.valueSize)
	return withRegisterLimit(r.keys.source(macros, files...), registers)
}

// localSortMacros returns the macros of local_sort.cl. Its words are codes, or with values, the words of stable_words.cl.
func (r sampleRecipe) localSortMacros() defines {
	shape, runWordSize := r.tuning.Leaf, max(r.keys.order.Size, wordSize)
	if r.valueSize > 0 {
		runWordSize = 8
	}
	return defines{
		"RUN_WORD": unsignedTypes[runWordSize], "LOCAL_SORT_GROUP_SIZE": shape.GroupSize,
		"LOCAL_SORT_PER_ITEM": shape.PerItem, "LOCAL_SORT_BINS_PER_ITEM": shape.BinsPerItem,
	}
}
