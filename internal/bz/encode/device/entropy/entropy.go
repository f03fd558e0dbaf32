// Package entropy runs the encoder's stages after the BWT on a device: move-to-front, zero runs, the search for Huffman
// tables, and the writing of a block's header and codes. It gives exactly the bits of package reference.
//
// A block's place in the output depends on the sizes of the blocks before it. So Measure does all but the writing and
// returns the sizes, and Pack then writes the blocks where the caller wants them. The kernels are in
// kernels/bzip2/encode/entropy, and block.cl there is the place to start reading.
package entropy

import (
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Batch is one or more blocks whose last columns are on a device.
type Batch struct {
	// Lengths has the length of each last column, from 1 to format.MaxLength.
	Lengths []uint32
	// Stride is the distance between two last columns. It is a multiple of 8,192.
	Stride int
	// Columns is read only by Measure.
	Columns *gpu.Buffer
	// Origins and CRCs have a uint for each block, and are read only by Pack.
	Origins, CRCs *gpu.Buffer
	// Scratch has at least the sizes of ScratchSizes.
	Scratch gpu.Buffers
}

// Measured is a batch that is ready to be packed. Its state is in the scratch buffers.
type Measured struct {
	// Bits has each block's size, from its magic number on.
	Bits []int

	batch   Batch
	program *gpu.Program
	scratch scratch
	extents []blockExtent
}

// A blockExtent has the layout of the kernels' BlockExtent.
type blockExtent struct {
	start        uint64
	length, bits uint32
}

// Measure codes the blocks without writing their bits, and waits for the queue.
func Measure(q *gpu.Queue, b Batch) (*Measured, error) {
	m, err := start(q, b)
	if err != nil {
		return nil, err
	}
	m.makeSymbols(q)
	m.searchTables(q)
	m.measureBlocks(q)
	if err := m.readBits(q); err != nil {
		return nil, err
	}
	return m, nil
}

// start tells the kernels the blocks' lengths.
func start(q *gpu.Queue, b Batch) (*Measured, error) {
	program, err := b.Columns.Device().ProgramOf(recipe{})
	if err != nil {
		return nil, err
	}
	m := &Measured{batch: b, program: program, scratch: nameScratch(b.Scratch)}
	for _, length := range b.Lengths {
		m.extents = append(m.extents, blockExtent{length: length})
	}
	q.Write(m.scratch.extents, 0, gpu.Bytes(m.extents))
	return m, nil
}

// launch gives each block so many work-groups.
func (m *Measured) launch(q *gpu.Queue, kernel string, groups, groupSize int, args ...any) {
	q.Run(m.program, kernel, gpu.Grid{Groups: groups, Rows: len(m.extents), Size: groupSize}, args...)
}

// longest returns the length of the longest last column.
func (m *Measured) longest() int { return int(slices.Max(m.batch.Lengths)) }

// makeSymbols finds the alphabets, and turns the last columns into symbols.
func (m *Measured) makeSymbols(q *gpu.Queue) {
	s, stride, chunks := m.scratch, m.batch.Stride, gpu.DivideUp(m.longest(), columnChunk)
	m.launch(q, "find_column_runs", chunks, byteValues, s.extents, stride, m.batch.Columns, s.runs, s.chunks)
	m.launch(q, "find_alphabet", 1, byteValues, s.extents, stride, s.chunks, s.blocks)
	m.launch(q, "start_lists", 1, byteValues, s.extents, stride, s.blocks, s.chunks)
	m.launch(q, "place_symbols", 1, blockGroupSize, s.extents, stride, s.runs, s.chunks, s.blocks, s.symbols)
	m.launch(q, "encode_runs", chunks, warpSize, s.extents, stride, s.runs, s.chunks, s.blocks, s.symbols)
}

// searchTables finds the code lengths and the selectors.
func (m *Measured) searchTables(q *gpu.Queue) {
	s, stride, sections := m.scratch, m.batch.Stride, mostSections(m.longest())
	m.launch(q, "seed_tables", 1, blockGroupSize, s.blocks)
	for range reference.SearchRounds {
		m.launch(q, "choose_tables", sections, reference.PathGroups, s.blocks, stride, s.symbols, s.sections)
		m.launch(q, "fit_tables", format.MaxTables, blockGroupSize, s.blocks, stride, s.sections)
	}
}

// measureBlocks finds the size of each header, section and block.
func (m *Measured) measureBlocks(q *gpu.Queue) {
	s, stride := m.scratch, m.batch.Stride
	m.launch(q, "index_selectors", 1, headerGroupSize, s.blocks, stride, s.sections)
	m.launch(q, "measure_sections", mostSections(m.longest()), reference.PathGroups, s.blocks, stride, s.sections)
	m.launch(q, "measure_blocks", 1, headerGroupSize, s.extents, s.blocks, stride, s.sections)
}

// readBits waits for the blocks' sizes. The caller sizes its buffers by them, so one that no input can cause is a fault.
func (m *Measured) readBits(q *gpu.Queue) error {
	reported := make([]blockExtent, len(m.extents))
	if err := q.ReadPinned(gpu.Bytes(reported), m.scratch.extents, 0); err != nil {
		return err
	}
	for i, length := range m.batch.Lengths {
		bits := int64(reported[i].bits)
		if bits <= fixedHeaderBits || bits > 8*int64(MostBytes(int(length))) {
			q.Fail(fmt.Errorf("entropy coding gave an impossible result: %d bits for a block of %d bytes", bits, length))
			return q.Err()
		}
		m.Bits = append(m.Bits, int(bits))
	}
	return nil
}

// Pack enqueues the writing of block i at the bit starts[i] of output. All other bits become zero, from the start of
// output to the end of the last block's 32-bit word.
func (m *Measured) Pack(q *gpu.Queue, output *gpu.Buffer, starts []int64) {
	var end int64
	for i, start := range starts {
		m.extents[i].start = uint64(start)
		end = max(end, start+int64(m.Bits[i]))
	}
	b, s := m.batch, m.scratch
	q.Write(s.extents, 0, gpu.Bytes(m.extents))
	q.Fill(output, 0, gpu.DivideUp(end, 8*wordBytes)*wordBytes, 0)
	m.launch(q, "assign_codes", format.MaxTables, warpSize, s.blocks)
	m.launch(q, "pack_headers", 1, headerGroupSize, s.extents, s.blocks, b.Stride, s.sections, b.CRCs, b.Origins, output)
	m.launch(q, "pack_symbols", mostSections(m.longest()), reference.PathGroups,
		s.extents, s.blocks, b.Stride, s.symbols, s.sections, output)
}
