package main

import (
	"context"
	"math"

	"github.com/blocksort/blocksort/internal/workers"
)

// onAllCores cuts n elements into a stretch for each core, and calls do on each.
func onAllCores(n int, do func(start, end int)) {
	workers.NewTeam(context.Background(), math.MaxInt).EachChunk(n, func(_, start, end int) { do(start, end) })
}
