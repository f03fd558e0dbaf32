package selftest

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

// A plainSample is input that makes some kernel of the encoder take a path that other input does not.
type plainSample struct {
	name  string
	level int
	data  []byte
}

// plainSamples returns input to encode. With large, it adds blocks of the full size, which would take too long on a runtime
// for the CPU.
func plainSamples(seed uint64, large bool) []plainSample {
	r := rand.New(rand.NewPCG(seed, 1))
	n := 20_000 + r.IntN(5000) // several of every kernel's tiles, and a part of one
	period := 10 + r.IntN(90)
	// At level 1 the first cut falls in this run.
	acrossACut := slices.Concat(synth.DNA(seed, format.LevelBytes-3000), synth.Random(seed, 2000), make([]byte, 5*n), synth.Text(seed, 99))
	list := []plainSample{
		{"one byte", 1, synth.Random(seed, 1)},
		{"two tables", 2, synth.Text(seed, 1+r.IntN(150))},
		{"six tables", 3, slices.Concat(synth.Text(seed, n), synth.DNA(seed, n/4), synth.Random(seed, n/4))},
		{"every byte value", 4, synth.Random(seed, n)},
		{"an alphabet that spells the magic number", 5, synth.SpellingMagic(format.MapWidth * r.IntN(13))},
		{"short byte runs", 6, synth.Runs(seed, 2*n)},
		{"a long byte run across a cut", 1, acrossACut},
		{"long ranges of ties", 7, synth.Records(seed, 2*n)},
		{"short repeats", 8, synth.WithCopies(seed, n, 300)},
		{"long repeats", 9, slices.Concat(synth.Text(seed, n/4), []byte{0}, synth.Text(seed, n/4), []byte{1})},
		{"long zero runs", 9, append(bytes.Repeat([]byte("ab"), n/2), 'c')},
		{"equal rotations", 9, synth.Periodic(seed, n/4/period*period, period)},
		{"a Fibonacci string", 9, synth.Fibonacci(n / 4)},
	}
	if !large {
		return list
	}
	const full = format.MaxLength
	return append(list,
		plainSample{"full block of text", 9, synth.Text(seed, full+n)},
		plainSample{"full block of random bytes", 9, synth.Random(seed, full)},
		plainSample{"full block of a short period", 9, synth.Periodic(seed, full, period)},
	)
}

// smallSamples returns inputs of many lengths and kinds, each shorter than any block.
func smallSamples(seed uint64) (list [][]byte) {
	r := rand.New(rand.NewPCG(seed, 2))
	for range 8 {
		for _, kind := range []func(uint64, int) []byte{synth.Text, synth.DNA, synth.Random, synth.Runs, synth.Records} {
			list = append(list, kind(r.Uint64(), 1+r.IntN(2<<r.IntN(14))))
		}
	}
	return list
}
