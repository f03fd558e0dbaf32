package bwt

import (
	"context"

	"github.com/blocksort/blocksort/internal/gpu"
)

// mostRounds bounds the rounds of a batch. Ordinary data with long repeats needs ten to twenty.
const mostRounds = 32

// A round describes one round's launches. Each size is the most that any block needs.
type round struct {
	number                              int
	chunks, packers, tiles, shortGroups int // the sizes of the launches for long, medium and short ranges
	entries, reach                      int // of the blocks that take pivot keys; both are 0 if none does
}

func (r round) empty() bool { return r.chunks == 0 && r.tiles == 0 && r.shortGroups == 0 }

// sortInRounds transforms all blocks but the repetitive ones, whose numbers it returns.
func (s *sorter) sortInRounds(ctx context.Context) (origins []uint32, repetitive []int, err error) {
	states := make([]blockState, len(s.Lengths))
	allowances := make([]allowance, len(s.Lengths))
	for b, length := range s.Lengths { // as if a round had left each block as one long range
		states[b].next.chunks = uint32(gpu.DivideUp(int(length), s.splitChunk))
		states[b].nextLongEntries = length
		allowances[b] = s.allowanceFor(length)
	}
	for number := 0; ; number++ {
		r := round{number: number}
		for b := range states {
			if err := states[b].check(s.Lengths[b], s.Stride); err != nil {
				s.queue.Fail(err)
				return nil, nil, s.queue.Err()
			}
			if !s.join(&r, &states[b], s.Lengths[b], &allowances[b]) {
				repetitive = append(repetitive, b)
			}
		}
		if r.empty() {
			break
		}
		if err := s.runRound(ctx, r, states); err != nil {
			return nil, nil, err
		}
	}
	for _, state := range states {
		origins = append(origins, state.origin)
	}
	return origins, repetitive, nil
}

// join turns the state that a block's last round left into its state for this round, and makes room for it in the
// launches. It returns false, and drops the block's open ranges, if the block has run out of work or of rounds.
func (t tuning) join(r *round, state *blockState, length uint32, left *allowance) bool {
	last := *state
	*state = blockState{length: length, origin: last.origin}
	if last.openEntries() == 0 {
		return true
	}
	affordable, ok := left.pay(&last)
	if !ok || r.number == mostRounds {
		return false
	}
	state.lists = last.next
	state.reach = uint32(t.reachIn(r.number, min(affordable, int64(length))))
	if state.reach > 0 {
		r.entries, r.reach = max(r.entries, int(last.openEntries())), max(r.reach, int(state.reach))
	}

	// Of the tiles that one work-item packs, any two neighbours hold more than one tile could.
	packers := gpu.DivideUp(int(last.next.mediumRanges), tileRanges)
	tiles := min(2*int(last.nextMediumEntries)/t.tile+packers, int(last.next.mediumRanges))
	r.chunks = max(r.chunks, int(last.next.chunks))
	r.packers = max(r.packers, packers)
	r.tiles = max(r.tiles, tiles)
	r.shortGroups = max(r.shortGroups, gpu.DivideUp(int(last.next.shortEntries), t.shortPerGroup()))
	return true
}

// reachIn returns how far a round compares rotations with their pivot, in whole words. It starts short, because many
// rotations of a long repeat are in an unmixed range once a few others have been told from them.
func (t tuning) reachIn(round int, limit int64) int64 {
	if round < t.plainRounds {
		return 0
	}
	reach := int64(t.firstReach)
	for range round - t.plainRounds {
		reach = min(reach*int64(t.reachGrowth), limit)
	}
	return min(reach, limit) / keyBytes * keyBytes
}

// runRound uploads the states, runs a round, and reads them back.
func (s *sorter) runRound(ctx context.Context, r round, states []blockState) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.queue.Write(s.scratch.states, 0, gpu.Bytes(states))
	if r.number == 0 {
		s.queue.Run(s.program, "make_windows", s.grid(s.Stride/keyBytes/plainGroupSize, plainGroupSize),
			s.scratch.states, s.Stride, s.Texts, s.scratch.windows, s.scratch.chunkLists[0])
	}
	if r.reach > 0 {
		s.matchWithPivots(r)
	}
	s.sortShortRanges(r)
	s.sortMediumRanges(r)
	s.splitLongRanges(r)
	return s.queue.ReadPinned(gpu.Bytes(states), s.scratch.states, 0)
}

// lists returns the list of a pair that the round reads, and the one that it writes.
func (r round) lists(pair [2]*gpu.Buffer) (current, next *gpu.Buffer) {
	return pair[r.number%2], pair[1-r.number%2]
}

// kernel returns the name of the form of a kernel that the round's keys need.
func (r round) kernel(name string) string {
	if r.reach > 0 {
		return name + "_by_pivots"
	}
	return name + "_by_bytes"
}

// matchWithPivots must come before the round's sorts, whose next list of short ranges it overwrites.
func (s *sorter) matchWithPivots(r round) {
	short, longMatches := r.lists(s.scratch.shortLists)
	medium, _ := r.lists(s.scratch.mediumLists)
	chunks, _ := r.lists(s.scratch.chunkLists)
	starters := min(s.startMatchGroups, gpu.DivideUp(r.entries, s.longestShort))
	s.launch("start_matches", s.grid(starters, plainGroupSize), short, medium, chunks, s.scratch.entries, longMatches)
	if r.reach > s.longMatch {
		finishers := min(s.finishMatchGroups, gpu.DivideUp(r.entries*s.largestMatchTeam, plainGroupSize))
		s.launch("finish_matches", s.grid(finishers, plainGroupSize), longMatches)
	}
}

func (s *sorter) sortShortRanges(r round) {
	current, next := r.lists(s.scratch.shortLists)
	s.launch(r.kernel("sort_short"), s.grid(r.shortGroups, s.shortGroupSize), current, next)
}

func (s *sorter) sortMediumRanges(r round) {
	current, next := r.lists(s.scratch.mediumLists)
	_, nextShort := r.lists(s.scratch.shortLists)
	s.queue.Run(s.program, "pack_tiles", s.grid(gpu.DivideUp(r.packers, packGroupSize), packGroupSize),
		s.scratch.states, s.Stride, current, s.scratch.tiles)
	s.launch(r.kernel("sort_medium"), s.grid(r.tiles, s.mediumGroupSize),
		s.scratch.tiles, current, s.scratch.entries, next, nextShort)
}

// splitLongRanges must follow sortShortRanges, whose list it overwrites.
func (s *sorter) splitLongRanges(r round) {
	chunks, nextChunks := r.lists(s.scratch.chunkLists)
	_, nextMedium := r.lists(s.scratch.mediumLists)
	spare, _ := r.lists(s.scratch.shortLists)
	launch := func(kernel string, groups int, more ...any) {
		args := []any{s.Texts, chunks, s.scratch.splitters, s.scratch.buckets, s.scratch.entries, spare}
		s.launch(kernel, s.grid(groups, s.splitGroupSize), append(args, more...)...)
	}
	classify, scatter, firstChunks := "classify_rotations", "scatter_rotations", r.chunks
	if r.number == 0 {
		classify, scatter, firstChunks = "classify_text", "scatter_text", 1
	}
	launch("choose_splitters", firstChunks, r.number == 0)
	launch(classify, r.chunks)
	launch("place_buckets", firstChunks, nextChunks, nextMedium)
	launch(scatter, r.chunks)
}

// grid returns a row of work-groups for each block.
func (s *sorter) grid(groups, size int) gpu.Grid {
	return gpu.Grid{Groups: groups, Rows: len(s.Lengths), Size: size}
}

// launch runs a kernel whose parameters start with ROTATION_PARAMETERS.
func (s *sorter) launch(kernel string, grid gpu.Grid, more ...any) {
	args := []any{s.scratch.states, s.Stride, s.scratch.windows, s.Columns, s.scratch.matches}
	s.queue.Run(s.program, kernel, grid, append(args, more...)...)
}
