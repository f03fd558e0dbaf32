package host

import "github.com/blocksort/blocksort/internal/workers"

// Permute reorders items, so that item i is the one that was at positions[i].
func Permute[T any, P int | uint32](w *workers.Team, items []T, positions []P) {
	ordered := make([]T, len(items))
	w.EachChunk(len(items), func(_, start, end int) {
		for i := start; i < end; i++ {
			ordered[i] = items[positions[i]]
		}
	})
	w.EachChunk(len(items), func(_, start, end int) { copy(items[start:end], ordered[start:end]) })
}
