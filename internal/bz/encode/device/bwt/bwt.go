// Package bwt computes the Burrows-Wheeler transform of a batch of blocks on a device.
//
// It sorts each block's rotations as strings, a few bytes in each round. An open range is a set of rows whose rotations
// are not yet in order among themselves. At first that is the whole block. A round sorts each open range by one key of
// each rotation, which leaves smaller ranges.
//
// The result is only the last byte of each row. So a range needs no more sorting once all its rotations end in the same
// byte. Such a range is unmixed, and the others are mixed. This rule is what makes the sort fast: in ordinary data, a
// rotation is in an unmixed range after one or two keys, however long it goes on matching its neighbours.
//
// A round treats a range by its size:
//
//   - A long range is split into buckets by many work-groups (split.cl).
//   - A medium range fits in a tile, and one work-group sorts it (medium.cl).
//   - In a short range, each entry counts the smaller keys (short.cl).
//
// The first rounds take the next 8 bytes as the key. Later ones compare each rotation with one of its range, the pivot,
// and so get past long repeats. That can take quadratic time, so each block has an allowance of work. A block that runs
// out is repetitive, and is sorted again by prefix tripling, whose time does not depend on the text. Which blocks run
// out can differ from run to run, but both ways give the same result.
package bwt

import (
	"context"

	"github.com/blocksort/blocksort/internal/gpu"
)

// StrideUnit is what every stride must be a multiple of.
const StrideUnit = 8192

// A Batch is the blocks that are transformed together. All their strides must add up to less than 2^30.
type Batch struct {
	Lengths []uint32 // of each block's text, from 1 to format.MaxLength
	Stride  int      // block b's text and last column start at b*Stride

	Texts   *gpu.Buffer
	Columns *gpu.Buffer
	Origins *gpu.Buffer // gets a uint for each block: how many of its rotations are less than the text
	Scratch gpu.Buffers // at least as large as ScratchSizes says
}

// Sort transforms a batch on a queue of the device. It waits for the queue after each round. The last commands may still
// be running when it returns.
func Sort(ctx context.Context, q *gpu.Queue, batch Batch) error {
	return tuningOf(batch.Texts.Device().Traits()).sort(ctx, q, batch)
}

// Source returns the program for a device. A repetitive block also needs the radix sort's, which is built at
// its first use.
func Source(device gpu.Traits) gpu.Source { return tuningOf(device).Source() }

// A sorter holds what one call of Sort works with.
type sorter struct {
	tuning
	Batch
	scratch scratch
	queue   *gpu.Queue
	program *gpu.Program
}

func (t tuning) sort(ctx context.Context, q *gpu.Queue, batch Batch) error {
	program, err := batch.Texts.Device().ProgramOf(t)
	if err != nil {
		return err
	}
	s := sorter{t, batch, nameScratch(batch.Scratch), q, program}
	origins, repetitive, err := s.sortInRounds(ctx)
	if err != nil {
		return err
	}
	if err := s.sortByTripling(ctx, repetitive, origins); err != nil {
		return err
	}
	q.Write(batch.Origins, 0, gpu.Bytes(origins))
	return q.Err()
}
