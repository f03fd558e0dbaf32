package selftest

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

// A sample is a block that makes some kernel take a path that other blocks do not.
type sample struct {
	name  string
	block *synth.BlockSpec
}

// samples returns good blocks, all of which a device must decode itself. With large, it adds blocks of the full size,
// which would take too long on a runtime for the CPU.
func samples(seed uint64, large bool) []sample {
	r := rand.New(rand.NewPCG(seed, 0))
	n := 40_000 + r.IntN(10_000) // several of every kernel's tiles, and a part of one
	period := 100 + r.IntN(900)
	list := []sample{
		{"one byte", synth.FromData(synth.Random(seed, 1))},
		{"two tables", synth.FromData(synth.Text(seed, 1+r.IntN(2000))).FitTables(format.MinTables)},
		{"six tables", synth.FromData(slices.Concat(synth.Text(seed, n), synth.DNA(seed, n/4), synth.Random(seed, n/4))).FitTables(format.MaxTables)},
		{"short codes", synth.FromData(synth.DNA(seed, n))},
		{"every byte value", synth.FromData(synth.Random(seed, n))},
		{"codes of every length", codesOfEveryLength(r, n/8)},
		{"longest codes", synth.FromData(synth.Text(seed, n/4)).FlatTables(format.MaxCodeLength)},
		{"long zero runs", synth.FromData(append(bytes.Repeat([]byte("ab"), n), 'c'))},
		{"equal cycles", synth.FromData(synth.Periodic(seed, n/period*period, period))},
		{"unequal cycles", fromColumn(r, synth.Random(seed, n))},
		{"long walks", longWalks(r, n)},
		{"short byte runs", synth.FromData(synth.Runs(seed, 2*n))},
		{"long byte runs", synth.FromData(slices.Concat(synth.Text(seed, 100), make([]byte, 8*n), synth.Text(seed, 100)))},
		{"runs whose counts are their byte", synth.FromText(bytes.Repeat([]byte{3}, 5*(n/20)))},
	}
	if !large {
		return list
	}
	const full = format.MaxLength
	return append(list,
		sample{"full block of text", synth.FromData(synth.Text(seed, full-full/100))},
		sample{"full block of random bytes", fromColumn(r, synth.Random(seed, full))},
		sample{"full block of long walks", longWalks(r, full)},
		sample{"full block of one zero run, with the largest output", synth.FromColumn(bytes.Repeat([]byte{0xff}, full), 0)},
	)
}

// fromColumn returns a good block with this last column. It tries origins at random, because some give a text that ends
// where a byte run's count is due.
func fromColumn(r *rand.Rand, column []byte) *synth.BlockSpec {
	for {
		if block := synth.FromColumn(column, r.IntN(len(column))); block.Output != nil {
			return block
		}
	}
}

// longWalks returns a block in which each row links to the one before, so that a walk between splitters takes a
// thousand steps and not thirty.
func longWalks(r *rand.Rand, n int) *synth.BlockSpec {
	column := make([]byte, n)
	column[0] = 1
	return fromColumn(r, column)
}

// codesOfEveryLength returns a block of n symbols, whose long codes are as common as its short ones.
func codesOfEveryLength(r *rand.Rand, n int) *synth.BlockSpec {
	// This gives 21 symbols. A complete code has one of each length, and a second of the longest.
	alphabet := reference.FirstBytes(format.MaxCodeLength - 1)
	for {
		symbols := make([]uint16, n)
		for i := range symbols {
			symbols[i] = uint16(format.RunDigits + r.IntN(len(alphabet)-1))
		}
		block := synth.FromSymbols(alphabet, symbols, r.IntN(n)).FlatTables(format.MaxCodeLength)
		for i := range format.MaxCodeLength {
			block.Lengths[0][i] = byte(i + 1)
		}
		if block.Output != nil {
			return block
		}
	}
}

// damagedSamples returns copies of a good block, each with damage that a different check must find.
func damagedSamples(good synth.BlockSpec) []sample {
	edited := func(edit func(*synth.BlockSpec)) *synth.BlockSpec {
		block := good
		edit(&block)
		return &block
	}
	return []sample{
		{"too many tables", edited(func(b *synth.BlockSpec) { b.FitTables(format.MaxTables + 1) })},
		{"too few selectors", edited(func(b *synth.BlockSpec) { b.FlatTables(8).Selectors = []byte{0} })},
		{"endless zero run", edited(func(b *synth.BlockSpec) {
			b.Symbols = slices.Concat(make([]uint16, 40), b.Symbols)
			b.FitTables(format.MinTables)
		})},
		{"origin past the end", edited(func(b *synth.BlockSpec) { b.Origin = format.MaxLength - 1 })},
		{"wrong CRC", edited(func(b *synth.BlockSpec) { b.CRC++ })},
	}
}
