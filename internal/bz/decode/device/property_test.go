package device_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// wantAllStages fails unless the device decodes a block itself, with every stage right.
func wantAllStages(t *testing.T, seed uint64, block *synth.BlockSpec) {
	t.Helper()
	var w format.BitWriter
	block.Write(&w)
	result, err := device.EngineFor(gputest.Device(t), 0).Compare(t.Context(), w.Bytes(), 0)
	if err != nil || result.Agreed != device.Stages {
		t.Errorf("seed %d: %d stages agreed (left to the host: %v), error %v", seed, result.Agreed, result.LeftToHost, err)
	}
}

// completeCode returns the lengths of n codes that fill the code space. With `deep`, most are as long as can be.
func completeCode(r *rand.Rand, n int, deep bool) []byte {
	lengths := []byte{1, 1}
	for len(lengths) < n {
		i := r.IntN(len(lengths))
		if deep && len(lengths) < format.MaxCodeLength/2 {
			i = len(lengths) - 1
		}
		if lengths[i] < format.MaxCodeLength {
			lengths[i]++
			lengths = append(lengths, lengths[i])
		}
	}
	r.Shuffle(n, func(i, j int) { lengths[i], lengths[j] = lengths[j], lengths[i] })
	return lengths
}

// Every symbol is equally common, however long its code. If the length lookup had no answer for the long ones, the
// device would run out of slow steps, and leave the block to the host.
func TestAnyCompleteCodeStaysOnTheDevice(t *testing.T) {
	seeds, length := uint64(6), 150_000
	if brief() {
		seeds, length = 1, 2000
	}
	for seed := range seeds {
		r := rand.New(rand.NewPCG(seed, 1))
		alphabet := reference.FirstBytes(256 - int(seed/2)*100)
		var block *synth.BlockSpec
		for block == nil || block.Output == nil {
			symbols := make([]uint16, length)
			for i := range symbols {
				symbols[i] = uint16(format.RunDigits + r.IntN(len(alphabet)-1))
			}
			block = synth.FromSymbols(alphabet, symbols, r.IntN(length))
		}
		for i, table := range block.Lengths {
			block.Lengths[i] = completeCode(r, len(table), seed%2 == 0)
		}
		wantAllStages(t, seed, block)
	}
}

// In a text of few and small bytes, counts often equal the bytes around them. Which bytes are counts then depends on the
// text long before.
func TestCountsThatLookLikeTheirRuns(t *testing.T) {
	seeds := uint64(20)
	if brief() {
		seeds = 1
	}
	for seed := range seeds {
		r := rand.New(rand.NewPCG(seed, 2))
		var text []byte
		for len(text) < 9000 {
			text = append(text, slices.Repeat([]byte{byte(r.IntN(3))}, 1+r.IntN(2<<(seed%10+2)))...)
		}
		wantAllStages(t, seed, synth.FromText(append(text, "end"...)))
	}
}
