package synth

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// Mutate returns a small random file for differential fuzzing. It changes whole fields of each block, and then corrects
// the CRC if the block still decodes. So about half of the files are valid, though few are like any encoder's.
func Mutate(r *rand.Rand) []byte {
	var s Stream
	streams := 1 + r.IntN(4)/3 // mostly one
	for range streams {
		s.Begin(1 + r.IntN(format.MaxLevel))
		blocks := (r.IntN(12) + 4) / 5 // from none to three, mostly one or two
		for range blocks {
			s.Add(mutatedBlock(r))
			if rarely(r) {
				s.WriteBits(r.Uint64(), 1+r.IntN(8))
			}
		}
		if rarely(r) {
			s.CRC ^= 1 << r.IntN(32)
		}
		s.End()
	}
	return mutateFile(r, s.Bytes())
}

// rarely decides whether to do one kind of damage.
func rarely(r *rand.Rand) bool { return r.IntN(60) == 0 }

func mutatedBlock(r *rand.Rand) *BlockSpec {
	text := sampleText(r)
	var b *BlockSpec
	if r.IntN(4) == 0 {
		b = encodeColumn(text, r.IntN(len(text))) // taken as a last column, it most likely has several cycles
	} else {
		b = encodeText(text)
	}
	for range r.IntN(3) {
		pick(r, blockMutations)(r, b)
	}
	b.Mend()
	if rarely(r) {
		b.CRC ^= 1 << r.IntN(32)
	}
	return b
}

// sampleText returns a block's text, in which any byte may turn out to be a run's count.
func sampleText(r *rand.Rand) []byte {
	n := 1 + r.IntN(1<<r.IntN(12))
	switch r.IntN(7) {
	case 0:
		return Random(r.Uint64(), n)
	case 1:
		return Runs(r.Uint64(), n)
	case 2:
		period := 1 + r.IntN(n/4+1)
		return Periodic(r.Uint64(), max(n/period, 1)*period, period)
	case 3:
		return drawn(r, n/4+1, "\x00\x00\x01\x04\xff"[r.IntN(4):])
	case 4:
		return DNA(r.Uint64(), n)
	default:
		return Text(r.Uint64(), n)
	}
}

var blockMutations = []func(r *rand.Rand, b *BlockSpec){
	// The header.
	func(_ *rand.Rand, b *BlockSpec) { b.Randomised = true },
	func(r *rand.Rand, b *BlockSpec) { b.Origin = r.IntN(len(b.Symbols) + 2) },
	func(r *rand.Rand, b *BlockSpec) { b.Origin ^= 1 << r.IntN(1+r.IntN(format.OriginBits)) },
	func(r *rand.Rand, b *BlockSpec) {
		if value := byte(r.IntN(256)); !slices.Contains(b.Alphabet, value) {
			b.Alphabet = append(b.Alphabet, value)
			slices.Sort(b.Alphabet)
			b.FitTables(len(b.Lengths))
		}
	},
	// The tables.
	func(r *rand.Rand, b *BlockSpec) { b.FitTables(1 + r.IntN(format.MaxTables+1)) },
	func(r *rand.Rand, b *BlockSpec) { b.FlatTables(1 + r.IntN(format.MaxCodeLength)) },
	func(r *rand.Rand, b *BlockSpec) { b.Padding = 1 + r.IntN(3) },
	func(r *rand.Rand, b *BlockSpec) {
		lengths := pick(r, b.Lengths)
		lengths[r.IntN(len(lengths))] = byte(r.IntN(format.MaxCodeLength + 2))
	},
	func(r *rand.Rand, b *BlockSpec) {
		lengths := pick(r, b.Lengths)
		for i := range lengths {
			lengths[i] = min(lengths[i]+byte(r.IntN(12)), format.MaxCodeLength)
		}
	},
	func(r *rand.Rand, b *BlockSpec) {
		lengths := pick(r, b.Lengths)
		r.Shuffle(len(lengths), func(i, j int) { lengths[i], lengths[j] = lengths[j], lengths[i] })
	},
	// The selectors.
	func(r *rand.Rand, b *BlockSpec) {
		b.Selectors = drawn(r, len(b.Selectors), string(reference.FirstBytes(len(b.Lengths))))
	},
	func(r *rand.Rand, b *BlockSpec) {
		b.Selectors = append(b.Selectors, drawn(r, 1+r.IntN(9), string(reference.FirstBytes(len(b.Lengths)+r.IntN(2))))...)
	},
	func(_ *rand.Rand, b *BlockSpec) { b.Selectors = b.Selectors[:max(len(b.Selectors)-1, 0)] },
	// The symbols.
	func(r *rand.Rand, b *BlockSpec) { insertSymbols(r, b, uint16(r.IntN(len(b.Alphabet)+1))) },
	func(r *rand.Rand, b *BlockSpec) { insertSymbols(r, b, uint16(len(b.Alphabet)+r.IntN(2))) },
	func(r *rand.Rand, b *BlockSpec) { insertSymbols(r, b, reference.AppendZeroRun(nil, r.IntN(100))...) },
	func(r *rand.Rand, b *BlockSpec) {
		if r.IntN(3) == 0 {
			insertSymbols(r, b, make([]uint16, 20+r.IntN(50))...)
		}
	},
	func(r *rand.Rand, b *BlockSpec) {
		b.Symbols = b.Symbols[:r.IntN(len(b.Symbols)+1)]
		b.Origin = r.IntN(len(b.Symbols) + 1)
	},
}

func insertSymbols(r *rand.Rand, b *BlockSpec, symbols ...uint16) {
	b.Symbols = slices.Insert(b.Symbols, r.IntN(len(b.Symbols)+1), symbols...)
	b.FitTables(len(b.Lengths))
}

// mutateFile sometimes flips a bit of the file, cuts it short, drops a byte, or appends some.
func mutateFile(r *rand.Rand, file []byte) []byte {
	at := r.IntN(len(file))
	switch r.IntN(30) {
	case 0, 1:
		file[at] ^= 1 << r.IntN(8)
	case 2, 3:
		file = file[:at]
	case 4:
		file = slices.Delete(file, at, at+1)
	case 5:
		file = append(file, bytes.Clone(file[:r.IntN(12)])...)
	case 6:
		file = append(file, Random(r.Uint64(), 1+r.IntN(12))...)
	}
	return file
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
