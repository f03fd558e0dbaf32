package encode

import (
	"bytes"
	"context"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

// passKnownAnswer holds an untrusted device's bits for some small inputs against the host's. The check of each real block
// shows only that it decodes, and not that it has the bits that the host would write.
func passKnownAnswer(e *device.Engine) error {
	return e.Device().KnownAnswer("the encoder", func() (right bool, err error) {
		// The periodic input needs prefix tripling, and so the radix sort's programs.
		var spans []*device.Span
		inputs := [][]byte{slices.Concat(synth.Text(1, 12_000), synth.Runs(2, 3000)), synth.Periodic(3, 6000, 3)}
		for _, input := range inputs {
			spans = append(spans, &device.Span{Input: [][]byte{input}, Level: 1, Last: true})
		}
		if err := e.Encode(context.Background(), spans, nil); err != nil {
			return false, err
		}
		for i, span := range spans {
			blocks, _ := cutSpan([][]byte{inputs[i]}, 1, 0, true)
			if !sameBlock(&result{blocks: span.Blocks, data: span.Output}, encodeBlock(blocks[0])) {
				return false, nil
			}
		}
		return true, nil
	})
}

// sameBlock reports whether a result is the one block that another is. Both start at a byte's start.
func sameBlock(got, want *result) bool {
	bitsOf := func(r *result) []byte {
		var w format.BitWriter
		w.CopyBits(r.data, 0, r.blocks[0].Bits)
		w.EndStream(0)
		return w.WholeBytes()
	}
	return slices.Equal(got.blocks, want.blocks) && bytes.Equal(bitsOf(got), bitsOf(want))
}
