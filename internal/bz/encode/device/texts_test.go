package device

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// inBothTunings runs a test with the device's own tuning, and with one whose tiles are so small that a work-item of
// place_tiles has several.
func inBothTunings(t *testing.T, test func(*testing.T, *Engine)) {
	t.Run("usual", func(t *testing.T) { test(t, EngineFor(gputest.Device(t), 0)) })
	t.Run("shrunken", func(t *testing.T) {
		engine := EngineFor(gputest.Twin(t), 0)
		spread := gpu.Spread{Threads: 2, Piece: 10_000}
		engine.Tune(Tuning{Workers: 1, Capacity: longestStride, Upload: spread, Download: spread, InputGroupSize: 32, TileScanGroupSize: 32})
		test(t, engine)
	})
}

// checkFirstStages runs this package's kernels alone on a batch, and compares their results with the reference's.
func checkFirstStages(t *testing.T, engine *Engine, spans []*Span) {
	t.Helper()
	in := newBatchInput(spans)
	err := engine.withBatch(t.Context(), in.shape(), func(b *batch) error {
		en := encoding{batch: b}
		if err := en.findBlocks(in); err != nil {
			return err
		}
		var inputs [][]byte
		for _, span := range in.spans {
			inputs = append(inputs, checkCuts(t, span.Span)...)
		}
		if len(inputs) != len(en.blocks) {
			return fmt.Errorf("%d blocks, where the reference has %d", len(en.blocks), len(inputs))
		}
		b.uploadCRCTables()
		c := &comparer{queue: b.queue}
		return b.inRounds(en.lengths, func(r round) error {
			b.readBlocks(r, en.blocks[r.first:r.end()])
			for i, input := range inputs[r.first:r.end()] {
				text, _ := reference.CollapseRuns(input, math.MaxInt)
				if int(r.lengths[i]) != len(text) || !c.holds(b.texts, i*r.stride, text) {
					t.Errorf("block %d, of %d bytes, has the wrong text", r.first+i, len(input))
				}
				if got, want := fetch[uint32](c, b.crcs, i, 1)[0], format.UpdateCRC(0, input); got != want {
					t.Errorf("block %d, of %d bytes, has the CRC %08x, want %08x", r.first+i, len(input), got, want)
				}
			}
			return nil
		})
	})
	if err != nil {
		t.Fatal(err)
	}
}

// checkCuts checks what has been taken of a span, and returns the input of each block that should have been.
func checkCuts(t *testing.T, span *Span) (inputs [][]byte) {
	t.Helper()
	data, overhang, taken := slices.Concat(span.Input...), span.Overhang, 0
	for taken < len(data) {
		size, next := reference.NextCut(data[taken:], span.Level, overhang)
		if taken+size == len(data) && !span.Last {
			break
		}
		inputs = append(inputs, data[taken:taken+size])
		taken += size
		overhang = next
	}
	text, _ := reference.CollapseRuns(data[:taken], math.MaxInt)
	if span.Taken != int64(taken) || span.TextLength != int64(len(text)) || !span.Last && span.NextOverhang != overhang {
		t.Errorf("of %d bytes, %d were taken as %d of text with the overhang %d; want %d, %d and %d",
			len(data), span.Taken, span.TextLength, span.NextOverhang, taken, len(text), overhang)
	}
	return inputs
}

// awkwardRuns returns n bytes in runs whose lengths are near those at which a piece, a chunk or a tile is full.
func awkwardRuns(r *rand.Rand, n int) (data []byte) {
	edges := []int{2, 4, 4, 4, 32, 255, 259, 510, smallestInputTile, spanAlignment, 3 * spanAlignment}
	edges = edges[:1+r.IntN(len(edges))]
	for len(data) < n {
		value := []byte{0, 1, 0x80, 0xFF}[r.IntN(4)]
		data = append(data, bytes.Repeat([]byte{value}, edges[r.IntN(len(edges))]+r.IntN(3)-1)...)
	}
	return data[:n]
}

// cutAfter returns a span whose first boundary is so many bytes into its text. No real overhang is as large as the one
// that it takes, but the kernels do not mind, and a cut then needs little input.
func cutAfter(text int, data []byte, last bool) *Span {
	return &Span{Input: [][]byte{data}, Level: 1, Overhang: reference.CutSpacing(1) - text, Last: last}
}

// withRoomForCuts adds a span that has fewer boundaries than a workspace allows for, since those of cutAfter have more.
func withRoomForCuts(spans []*Span) []*Span {
	if gputest.Simulated() {
		return spans // they are few, and the smallest workspace has room for many more
	}
	return append(spans, &Span{Input: [][]byte{make([]byte, 2*len(spans)*spanAlignment)}, Level: 1})
}

func TestCutsAndTextsAmongAwkwardRuns(t *testing.T) {
	count, longest := 300, 5*spanAlignment
	if gputest.Simulated() {
		count, longest = 6, 2*spanAlignment
	}
	inBothTunings(t, func(t *testing.T, engine *Engine) {
		r := rand.New(rand.NewPCG(1, 2))
		var spans []*Span
		for range count {
			size := 1 + r.IntN(longest)
			if r.IntN(3) == 0 {
				size = max(size/smallestInputTile*smallestInputTile+r.IntN(3)-1, 1)
			}
			data := awkwardRuns(r, size)
			text, _ := reference.CollapseRuns(data, math.MaxInt)
			spans = append(spans, cutAfter(1+r.IntN(len(text)+1), data, r.IntN(4) > 0))
		}
		for some := range slices.Chunk(spans, 50) {
			checkFirstStages(t, engine, withRoomForCuts(some))
		}
	})
}

func TestABoundaryAtEachByteOfTheLastPieces(t *testing.T) {
	data := slices.Concat([]byte("abbbccccddddd"), bytes.Repeat([]byte("e"), 259), bytes.Repeat([]byte("f"), 255))
	text, _ := reference.CollapseRuns(data, math.MaxInt)
	var spans []*Span
	for at := 1; at <= len(text)+1; at++ {
		if !gputest.Simulated() || at > len(text)-2 {
			spans = append(spans, cutAfter(at, data, true), cutAfter(at, data, false))
		}
	}
	checkFirstStages(t, EngineFor(gputest.Device(t), 0), withRoomForCuts(spans))
}

func TestCutsAndTextsOfLongSpans(t *testing.T) {
	growing := bytes.Repeat([]byte("aaaabbbb"), 200_000)
	spans := []*Span{{Input: slices.Collect(slices.Chunk(growing[:88_001], 999)), Level: 1, Last: true}}
	if !gputest.Simulated() {
		spans = append(spans,
			&Span{Input: [][]byte{growing}, Level: 9, Overhang: 3, Last: true},
			&Span{Input: [][]byte{synth.Runs(1, 3_000_000)}, Level: 2},
			&Span{Input: [][]byte{nil, synth.Text(1, 350_000), nil, synth.DNA(1, 300_000)}, Level: 1, Overhang: 4},
			&Span{Input: [][]byte{make([]byte, 9_000_000)}, Level: 1, Last: true}, // longer than a staging buffer
			&Span{Input: [][]byte{make([]byte, 1_000_000)}, Level: 1},             // no whole block
		)
	}
	inBothTunings(t, func(t *testing.T, engine *Engine) { checkFirstStages(t, engine, spans) })
}

func TestImpossibleCutsAreRefused(t *testing.T) {
	spacing := uint32(reference.CutSpacing(1))
	span := placedSpan{Span: &Span{Level: 1, Last: true}, begin: 8192, end: 308_192}
	end := cut{308_192, spacing + 50_000}
	if blocks, possible := span.wholeBlocks([]cut{{150_000, spacing + 4}, end}); !possible || len(blocks) != 2 {
		t.Fatalf("sound cuts gave %d blocks", len(blocks))
	}
	for name, cuts := range map[string][]cut{
		"before its boundary":     {{150_000, spacing - 1}, end},
		"too far past it":         {{150_000, spacing + 5}, end},
		"before the span":         {{8000, spacing}, end},
		"past the span":           {{150_000, spacing}, {308_193, 2 * spacing}, end},
		"too little input":        {{80_000, spacing}, end},
		"too little text":         {{150_000, spacing}, {308_192, spacing + 3000}},
		"text that goes backward": {{150_000, spacing}, {308_192, 7}},
		"no end":                  {{150_000, spacing}, {300_000, 2 * spacing}},
	} {
		if _, possible := span.wholeBlocks(cuts); possible {
			t.Errorf("%s: the cuts were accepted", name)
		}
	}
}

func TestCompilesForGPUs(t *testing.T) {
	gputest.CompileForGPUs(t, func(d gpu.Traits) []gpu.Source { return []gpu.Source{TuningOf(d).Source()} })
}
