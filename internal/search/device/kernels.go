package device

import (
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/search/automaton"
)

// The sizes of the kernels' work. kernels/search/chunk.cl explains the terms.
const (
	chunkBytes = 128
	tileChunks = 256
	hotEntries = 4096

	wordBytes        = 4
	marksPerWord     = 16
	markWords        = chunkBytes / marksPerWord // of a chunk
	chunkRecordBytes = 16                        // of a SearchChunk
	noteBytes        = (markWords + 1) * wordBytes
)

// Source is the search's program.
var Source = gpu.Source{
	Files:   []string{"search/walk.cl", "search/gather.cl"},
	Defines: map[string]any{"SEARCH_CHUNK": chunkBytes, "SEARCH_TILE": tileChunks, "SEARCH_HOT_ENTRIES": hotEntries},
}

// Kernels are the program's kernels, in the order of their launches.
var Kernels = []string{"walk_chunks", "mend_lines", "want_lines", "gather_chunks"}

// namedStates is the kernels' NamedStates.
type namedStates struct{ midLine, matched, unsure uint32 }

// wants is the kernels' Wants.
type wants struct{ before, after, onlyUnsure, lastLine, mostChunks uint32 }

// textEdges is the kernels' TextEdges.
type textEdges struct{ start, end, lead, rest uint32 }

// A tile is the kernels' SearchTile.
type tile struct {
	terminators uint32
	_           uint32 // wrong guesses
	selected    uint32
	exit        automaton.State
	wanted      [tileChunks / 32]uint32
}
