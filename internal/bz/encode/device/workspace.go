package device

import (
	"context"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/devicecrc"
	"github.com/blocksort/blocksort/internal/bz/encode/device/bwt"
	"github.com/blocksort/blocksort/internal/bz/encode/device/entropy"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// In a round's buffers, the blocks' parts lie one stride apart. Package bwt sets these rules for it.
const (
	strideUnit  = bwt.StrideUnit // a stride is a multiple of this
	textPadding = 32             // and exceeds the longest text by at least this

	level1Stride  = (format.LevelBytes + textPadding + strideUnit - 1) / strideUnit * strideUnit
	longestStride = (format.MaxLength + textPadding + strideUnit - 1) / strideUnit * strideUnit

	// mostLongBlocks keeps offsets in the texts, and in the input, within the kernels' 30 bits.
	mostLongBlocks = 512
	// leastFootprint is how much of a workspace's capacity even a tiny block takes, because of its tables.
	leastFootprint = 4 * strideUnit
)

// strideFor returns the least stride for a text of that length.
func strideFor(length int) int { return gpu.DivideUp(length+textPadding, strideUnit) * strideUnit }

// A shape sets the size of each buffer of a workspace.
type shape struct {
	blocks int   // how many of the longest blocks it holds at a time
	input  int64 // the bytes of input that it holds, with the gaps between spans
}

// fullShape returns the shape for so many long blocks that holds any batch that a Plan allows.
func fullShape(blocks int) shape {
	return shape{blocks: blocks, input: alignSpan(maxInputFor(blocks)) + int64(spansFor(blocks))*spanAlignment}
}

// maxInputFor returns enough input to fill a workspace if byte runs halve it, and enough for any one block.
func maxInputFor(blocks int) int64 { return max(2*int64(blocks)*longestStride, format.MaxSize) }

// spansFor returns how many spans a batch may have.
func spansFor(blocks int) int {
	const most = 4096
	return min(blocks*longestStride/strideUnit, most)
}

// longBlocksFor returns how many long blocks take as much of a workspace as so many bytes of footprints.
func longBlocksFor(footprints int64) int { return int(gpu.DivideUp(footprints, longestStride)) }

// footprint returns about how much of a workspace's capacity a text of that length takes.
func footprint(length int) int64 { return int64(max(strideFor(length), leastFootprint)) }

// capacity returns how many bytes of text, with their padding, the workspace holds at a time.
func (s shape) capacity() int { return s.blocks * longestStride }

// mostBlocks returns how many blocks a round may have.
func (s shape) mostBlocks() int { return s.capacity() / leastFootprint }

// scratchSizes returns the scratch that a full workspace needs, whether its blocks are long, short or tiny.
func (s shape) scratchSizes() []int64 {
	return largerOfEach(
		scratchSizes(s.blocks, longestStride),
		scratchSizes(s.capacity()/level1Stride, level1Stride),
		scratchSizes(s.mostBlocks(), strideUnit))
}

// scratchSizes returns the scratch that a round needs. The BWT is done with it when the later stages start.
func scratchSizes(count, stride int) []int64 {
	return largerOfEach(bwt.ScratchSizes(count, stride), entropy.ScratchSizes(count, stride))
}

// largerOfEach returns, for each index, the largest size that any list has there.
func largerOfEach(lists ...[]int64) (largest []int64) {
	for _, list := range lists {
		for i, size := range list {
			if i == len(largest) {
				largest = append(largest, 0)
			}
			largest[i] = max(largest[i], size)
		}
	}
	return largest
}

// sizes returns the size of each buffer: first those of workspace.namedBuffers, and then the scratch.
func (s shape) sizes() (sizes []int64) {
	for _, named := range new(workspace).namedBuffers(s) {
		sizes = append(sizes, named.size)
	}
	return append(sizes, s.scratchSizes()...)
}

// memory returns the most memory that the workspace takes. Package gpu rounds sizes up by up to a sixteenth.
func (s shape) memory() (total int64) {
	for _, size := range s.sizes() {
		total += size + size/16
	}
	return total
}

// fits reports whether the workspace fits in so much of a device's memory.
func (s shape) fits(memory int64, d *gpu.Device) bool {
	largest := slices.Max(s.sizes())
	return s.memory() <= memory && largest+largest/16 <= d.Info().MaxBuffer
}

// A workspace is the device memory of one batch.
type workspace struct {
	shape shape
	all   gpu.Buffers

	// These serve the whole batch. input.cl and cuts.cl describe them.
	input, spans, tiles, boundaries, cuts, crcTables *gpu.Buffer

	// These have a part for each block of a round.
	inputBlocks, texts, crcs, columns, origins *gpu.Buffer

	scratch gpu.Buffers // for packages bwt and entropy
}

// output returns the buffer for a round's bits. Package entropy is done with it when it starts to write them.
func (w *workspace) output() *gpu.Buffer { return w.scratch[0] }

// A namedBuffer says how large one of a workspace's buffers must be.
type namedBuffer struct {
	buffer **gpu.Buffer
	size   int64
}

func (w *workspace) namedBuffers(s shape) []namedBuffer {
	// A span takes at least spanAlignment bytes of the input for each of its boundaries.
	spans, blocks := s.input/spanAlignment, int64(s.mostBlocks())
	return []namedBuffer{
		{&w.input, s.input + 1},
		{&w.spans, spans * int64(gpu.SizeOf[inputSpan]())},
		{&w.tiles, s.input / smallestInputTile * int64(gpu.SizeOf[inputTile]())},
		{&w.boundaries, spans * int64(gpu.SizeOf[boundary]())},
		{&w.cuts, spans * int64(gpu.SizeOf[cut]())},
		{&w.crcTables, devicecrc.TablesBytes},
		{&w.inputBlocks, blocks * int64(gpu.SizeOf[inputBlock]())},
		{&w.texts, int64(s.capacity())},
		{&w.crcs, blocks * wordBytes},
		{&w.columns, int64(s.capacity())},
		{&w.origins, blocks * wordBytes},
	}
}

// allocate gets all the buffers, or none. It waits for memory that other batches are using.
func (w *workspace) allocate(ctx context.Context, account *gpu.Account, s shape) (err error) {
	w.shape = s
	w.all, err = account.Alloc(ctx, s.sizes()...)
	if err != nil {
		return err
	}
	named := w.namedBuffers(s)
	for i := range named {
		*named[i].buffer = w.all[i]
	}
	w.scratch = w.all[len(named):]
	return nil
}

// holds reports whether a round of so many blocks fits.
func (w *workspace) holds(count, stride int) bool {
	if count > w.shape.mostBlocks() || count > w.shape.capacity()/stride {
		return false
	}
	for i, size := range scratchSizes(count, stride) {
		if size > w.scratch[i].Size() {
			return false
		}
	}
	return true
}
