package decode

import (
	"errors"

	"github.com/blocksort/blocksort/internal/workers"
)

// This file is for a consumer that hands blocks to other goroutines, and goes on before they are done with them.

// expandedPool has memory for the bytes of blocks that are too large for a host.Decoded.
var expandedPool workers.Scratch[[]byte]

// Keep makes the Data that Peek has just returned valid until release is called, even after Commit or the Pipeline's
// end. It copies nothing. Call it once for a block, and release once, on any goroutine.
func (p *Pipeline) Keep() (release func()) {
	c := &p.current
	if c.fromDevice != nil {
		c.fromDevice.download.holders.Add(1)
		return c.fromDevice.download.release
	}
	// The host's memory has one owner, so it is exchanged for spare memory, which the Pipeline then reuses or frees.
	if len(c.expanded) > 0 && &c.expanded[0] == &c.Data[0] {
		return exchange(&c.expanded, &expandedPool)
	}
	return exchange(c.fromHost, &decodedPool)
}

// exchange swaps a value with one from a pool, and returns the function that gives the original to the pool.
func exchange[T any](value *T, pool *workers.Scratch[T]) (release func()) {
	kept := pool.Get()
	*kept, *value = *value, *kept
	return func() { pool.Put(kept) }
}

// errStarved ends the search for a block at the point where it would wait for the source.
var errStarved = errors.New("the source has not given the next block yet")

// Starved reports whether Peek would wait for the source, which on a pipe may take for ever. It does wait for workers.
// Under Config.Serial only Peek reads the source, and the answer is always false.
func (p *Pipeline) Starved() bool {
	if p.err != nil || p.config.Serial {
		return false
	}
	p.feed.mayNotWait = true
	err := p.findBlock()
	p.feed.mayNotWait = false
	if err != nil && err != errStarved {
		p.fail(err) // the next Peek reports it
	}
	return err == errStarved
}
