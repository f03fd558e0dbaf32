package device

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/gpu"
)

// readPositions waits for the queue, and returns the first positions in a buffer. It fails the queue unless they are all
// below the bound, since the caller uses them as indexes. After an error it returns nil.
func readPositions(q *gpu.Queue, b *gpu.Buffer, count, bound int) []int {
	const fewPositions = 1 << 16 // more are worth several threads
	positions := gpu.UnclearedInts(count)
	var impossible atomic.Bool
	widen := func(piece []byte, at int64) {
		if greatest := WidenPositions(positions[at/wordSize:], piece); int64(greatest) >= int64(bound) {
			impossible.Store(true)
		}
	}
	if count <= fewPositions {
		widen(gpu.Bytes(readWords(q, b, count)), 0)
	} else if q.Finish() == nil {
		q.Fail(b.DownloadTo(context.Background(), 0, wordBytes(count), gpu.UsualSpread, widen))
	}
	if impossible.Load() {
		q.Fail(fmt.Errorf("a sort of %d elements returned a position past their end", bound))
	}
	if q.Err() != nil {
		return nil
	}
	return positions
}

// WidenPositions copies positions, as a device stores them, to the start of order. It returns the greatest.
func WidenPositions(order []int, positions []byte) (greatest uint32) {
	for i := range order[:len(positions)/wordSize] {
		position := binary.NativeEndian.Uint32(positions[i*wordSize:])
		order[i], greatest = int(position), max(greatest, position)
	}
	return greatest
}
