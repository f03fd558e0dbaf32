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

// Tuning holds the limits of a search. None of them changes which lines are selected in the end.
type Tuning struct {
	// MostChunks is how many chunks may be downloaded, and MostLines how many of their lines may be listed.
	MostChunks, MostLines int
	// MostRedone is how many chunks of one line a work-item may walk again, before it leaves the line to the host.
	MostRedone int
}

// DefaultTuning downloads through one large staging buffer, and lets a work-item walk for some milliseconds.
var DefaultTuning = Tuning{
	MostChunks: (gpu.LargeStagingSize - 2*chunkBytes) / (chunkBytes + noteBytes), MostLines: 1 << 19, MostRedone: 1024,
}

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
