package search

import (
	"context"
	"io"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/workers"
)

// A Source is a text to search.
type Source struct {
	Offset int64         // of its first byte
	Team   *workers.Team // for the bytes that the consumer searches itself, and with the search's context

	// Next returns the next bytes. Any error is the end.
	Next func() ([]byte, error)

	// Done is called when those bytes have been searched. If the bytes after them are the next blocks of a pipeline, it
	// calls the Borrower, and returns its error.
	Done func(Borrower) error
}

// A Borrower commits whole blocks of a pipeline, of at most `room` bytes in all, and returns how many bytes they had. It
// stops quietly at the pipeline's end or error, which is for the source to report.
type Borrower func(p *decode.Pipeline, room int64) (size int64, err error)

// Plain returns the Source of the bytes that r gives.
func Plain(r io.Reader) Source {
	const least, most = 32 << 10, 4 << 20 // the buffer grows while reads fill it
	var buffer []byte
	var filled int
	var err error
	next := func() ([]byte, error) {
		if err != nil {
			return nil, caller.Surface(err)
		}
		if filled == len(buffer) && filled < most {
			buffer = make([]byte, max(2*filled, least))
		}
		filled, err = caller.Read(r, buffer)
		return buffer[:filled], nil
	}
	team := workers.NewTeam(context.Background(), workers.Threads())
	return Source{Team: team, Next: next, Done: func(Borrower) error { return nil }}
}
