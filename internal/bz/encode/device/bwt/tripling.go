package bwt

import (
	"context"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	sortdevice "github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// A key of prefix tripling has four bits for its block, and 60 for three ranks or for the first bytes of a rotation.
const (
	tripledTogether = 16
	ranksPerKey     = 3
	firstKeyBytes   = 7
)

// rankedPerItem is how many rows a work-item of assign_ranks takes.
const rankedPerItem = 8

// repetitiveBlock matches RepetitiveBlock in tripling.cl.
type repetitiveBlock struct{ number, length, origin, findings uint32 }

// The findings of a round, as in tripling.cl.
const (
	tieSplit = 1 << iota
	mixedTie
)

// settled reports whether the round has left the block's last column and origin right. That is so if no tie is mixed. It
// is also so if the round split no tie, since the tied rotations are then equal.
func (b repetitiveBlock) settled(firstRound bool) bool {
	return b.findings&mixedTie == 0 || !firstRound && b.findings&tieSplit == 0
}

// sortByTripling transforms the blocks with these numbers, and sets their origins.
func (s *sorter) sortByTripling(ctx context.Context, numbers []int, origins []uint32) error {
	for together := range slices.Chunk(numbers, tripledTogether) {
		for depth := 0; depth < s.Stride; depth = max(depth*ranksPerKey, firstKeyBytes) {
			blocks, err := s.triple(ctx, together, depth)
			if err != nil {
				return err
			}
			settled := true
			for i, block := range blocks {
				if block.origin >= s.Lengths[together[i]] {
					s.queue.Fail(fmt.Errorf("the BWT of %d bytes has the origin %d", s.Lengths[together[i]], block.origin))
					return s.queue.Err()
				}
				origins[together[i]] = block.origin
				settled = settled && block.settled(depth == 0)
			}
			if settled {
				break
			}
		}
	}
	return nil
}

// triple runs one round on blocks whose rotations are ranked by their first depth bytes.
func (s *sorter) triple(ctx context.Context, numbers []int, depth int) ([]repetitiveBlock, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	radix, err := radixJob(len(numbers) * s.Stride).Plan(s.Texts.Device())
	if err != nil {
		return nil, err
	}
	var blocks []repetitiveBlock
	for _, number := range numbers {
		blocks = append(blocks, repetitiveBlock{number: uint32(number), length: s.Lengths[number]})
	}
	// The ranks are not needed while the keys are sorted, so they share a buffer with the sort's spare keys.
	keys, entries, ranks := s.scratch.shortLists[0], s.scratch.entries, s.scratch.shortLists[1]
	grid := gpu.Grid{Groups: s.Stride / plainGroupSize, Rows: len(blocks), Size: plainGroupSize}

	s.queue.Write(s.scratch.states, 0, gpu.Bytes(blocks))
	s.queue.Run(s.program, "make_rank_keys", grid, s.scratch.states, s.Stride, s.Texts, ranks, depth, keys, entries)
	radix.Enqueue(s.queue, sortdevice.Data{Keys: keys, Values: entries}, s.radixScratch())
	grid.Groups /= rankedPerItem
	s.queue.Run(s.program, "assign_ranks", grid, s.scratch.states, s.Stride, keys, entries, ranks, s.Columns)
	return blocks, s.queue.ReadPinned(gpu.Bytes(blocks), s.scratch.states, 0)
}

func radixJob(keys int) sortdevice.Job {
	return sortdevice.Job{
		Algorithm: sortdevice.Radix, Len: keys, Order: key.OrderOf[uint64](false), ValueSize: entryBytes, NoSurvey: true,
		Checks: sortdevice.CheckNever, // what an untrusted device compresses is decoded
	}
}

// radixScratch lends the radix sort buffers that the rounds no longer need.
func (s *sorter) radixScratch() sortdevice.Scratch {
	return sortdevice.Scratch{
		SpareKeys: s.scratch.shortLists[1], SpareValues: s.scratch.windows,
		Counters: s.scratch.radixCounters, ScanSums: s.scratch.buckets,
	}
}

// radixCounterBytes bounds the counters of a radix sort of so many keys, on any device.
func radixCounterBytes(keys int64) int64 { return keys + 64<<10 }
