package multi

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

// The values of a Numbered job are the keys' positions in the whole input.
const positionSize = 4

// numberedOnDevice reports whether a device writes the positions. It counts from the start of its chunk, so if there are
// several chunks the host writes them.
func (p Plan) numberedOnDevice() bool { return p.Numbered && p.Chunks == 1 }

// writePositions fills the values with 0, 1, 2 and so on. It stops early if ctx ends.
func (p Plan) writePositions(ctx context.Context, values []byte) {
	const length = workers.MinElements
	p.Workers.Each(gpu.DivideUp(p.Len, length), p.Len, func(part int) {
		if ctx.Err() != nil {
			return
		}
		for i, end := part*length, min((part+1)*length, p.Len); i < end; i++ {
			binary.NativeEndian.PutUint32(values[i*positionSize:], uint32(i))
		}
	})
}

// checkPositions makes sure that positions from a device lie within the input, since the caller uses them as indexes.
func (p Plan) checkPositions(values []byte) error {
	count := len(values) / positionSize
	greatest := make([]uint32, p.Workers.Chunks(count))
	p.Workers.EachChunk(count, func(chunk, start, end int) {
		var most uint32
		for rest := values[start*positionSize : end*positionSize]; len(rest) >= positionSize; rest = rest[positionSize:] {
			most = max(most, binary.NativeEndian.Uint32(rest))
		}
		greatest[chunk] = most
	})
	return p.checkPosition(slices.Max(greatest))
}

func (p Plan) checkPosition(position uint32) error {
	if p.Len > 0 && int64(position) >= int64(p.Len) {
		return fmt.Errorf("%w: a sort of %d keys returned the position %d", gpu.ErrDevice, p.Len, position)
	}
	return nil
}
