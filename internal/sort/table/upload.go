package table

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

// A device gets a column in one of two forms: Packed for numbers, and Joined for strings. Each can write any piece of
// itself, so it is made as it is uploaded, and never exists whole on the host.

// blockLen is how many codes of consecutive rows are loaded at a time.
const blockLen = 1024

// Packed is consecutive fields of numbers as one code. Each field takes only the bits that its range of codes needs.
type Packed struct {
	Width int // in bits; at most 64
	parts []packedField
}

type packedField struct {
	Field
	least uint64 // of its flipped codes
	width int
}

// Pack packs as many of the table's first fields as fit. There must be a row, and the first field must be of numbers.
func Pack(w *workers.Team, t Table) Packed {
	var p Packed
	for _, field := range t.Fields {
		if field.Texts != nil || p.Width == 64 {
			break
		}
		part := measure(w, field, t.Len)
		if p.Width+part.width > 64 {
			break
		}
		p.Width, p.parts = p.Width+part.width, append(p.parts, part)
	}
	return p
}

// Fields returns how many fields were packed.
func (p Packed) Fields() int { return len(p.parts) }

// measure finds the range of a field's codes.
func measure(w *workers.Team, field Field, n int) packedField {
	lows, highs, flip := make([]uint64, w.Chunks(n)), make([]uint64, w.Chunks(n)), field.Flip()
	w.EachChunk(n, func(chunk, start, end int) {
		least, greatest := uint64(math.MaxUint64), uint64(0)
		for _, codes := range field.blocks(start, end) {
			for _, code := range codes {
				least, greatest = min(least, code^flip), max(greatest, code^flip)
			}
		}
		lows[chunk], highs[chunk] = least, greatest
	})
	least := slices.Min(lows)
	return packedField{field, least, bits.Len64(slices.Max(highs) - least)}
}

// blocks yields the codes of the rows from start up to end, some at a time, with the first of those rows.
func (f *Field) blocks(start, end int) iter.Seq2[int, []uint64] {
	return func(yield func(int, []uint64) bool) {
		rows, codes := make([]int, min(blockLen, end-start)), make([]uint64, min(blockLen, end-start))
		for first := start; first < end; first += blockLen {
			n := min(blockLen, end-first)
			for i := range rows[:n] {
				rows[i] = first + i
			}
			f.Load(codes[:n], rows[:n], 0)
			if !yield(first, codes[:n]) {
				return
			}
		}
	}
}

// Write fills aligned memory with the codes of the rows from `start` on.
func (p Packed) Write(memory []byte, start int) {
	packed := gpu.Elements[uint64](memory)
	clear(packed)
	for _, part := range p.parts {
		flip := part.Flip()
		for first, codes := range part.blocks(start, start+len(packed)) {
			some := packed[first-start:][:len(codes)]
			for i, code := range codes {
				some[i] = some[i]<<part.width | ((code ^ flip) - part.least)
			}
		}
	}
}

// Size returns how many bytes the strings have together.
func (t *Texts) Size(w *workers.Team) int64 { return t.chunkStarts(w)[w.Chunks(t.len)] }

// chunkStarts returns how many bytes the strings have before each of the team's chunks, and then in all.
func (t *Texts) chunkStarts(w *workers.Team) []int64 {
	starts := make([]int64, w.Chunks(t.len)+1)
	w.EachChunk(t.len, func(chunk, start, end int) {
		var size int64
		for row := start; row < end; row++ {
			size += int64(len(t.At(row)))
		}
		starts[chunk+1] = size
	})
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	return starts
}

// Joined is the strings of a column, one after another.
type Joined struct {
	Offsets []int64 // at which each string starts, and then their end
	texts   *Texts
}

// Join finds the offsets of the strings.
func (t *Texts) Join(w *workers.Team) Joined {
	offsets, starts := make([]int64, t.len+1), t.chunkStarts(w)
	w.EachChunk(t.len, func(chunk, start, end int) {
		offset := starts[chunk]
		for row := start; row < end; row++ {
			offset += int64(len(t.At(row)))
			offsets[row+1] = offset
		}
	})
	return Joined{offsets, t}
}

// Write fills a piece with the joined bytes from an offset on.
func (j Joined) Write(piece []byte, offset int64) {
	row, _ := slices.BinarySearch(j.Offsets[1:], offset+1) // the first that ends after the offset
	for skip := offset - j.Offsets[row]; len(piece) > 0; row, skip = row+1, 0 {
		piece = piece[copy(piece, j.texts.At(row)[skip:]):]
	}
}
