package part

import (
	"github.com/blocksort/blocksort/internal/bz/archive/scan"
	"github.com/blocksort/blocksort/internal/bz/decode"
)

// A block that expands more than this counts as if it were that much longer. Otherwise the shortest proof could take in
// the whole of a file of zeros, and every part would decode all of it.
const mostExpansion = 16

// A finder says where parts start.
type finder struct {
	*scan.Prober
	proof    int64           // how many bits a start's chain must hold for
	holdsFor map[int64]int64 // how many it does, for blocks ahead whose chain is known to break too soon
}

// firstStart returns the first start from one bit on and before another.
func (f *finder) firstStart(from, before int64) (start int64, ok bool, err error) {
	for {
		start, ok = f.Candidate(from, before)
		isStart := ok && f.isStart(start)
		switch {
		case f.Err() != nil:
			return 0, false, f.Err()
		case f.Starved: // another part, with more allowance left, might have judged otherwise
			return 0, false, &decode.DamageError{Offset: start / 8, Reason: "there are too many false blocks here to find a part's start"}
		case isStart || !ok:
			return start, ok, nil
		}
		delete(f.holdsFor, start)
		from = start + 1
	}
}

// isStart reports whether a candidate is a good block, whose chain holds for the length of the proof or to the end of
// the file. The answer does not depend on what was asked before, which only saves following a broken chain twice.
func (f *finder) isStart(candidate int64) bool {
	heldBefore := map[int64]int64{} // each block of the chain
	reached, held := candidate, int64(0)
	for held < f.proof {
		if rest, ok := f.holdsFor[reached]; ok {
			held += rest
			break
		}
		heldBefore[reached] = held
		end, ok := f.Try(reached)
		if !ok {
			break
		}
		gap := f.Cross(end)
		if gap.Stop == scan.AtEnd {
			return true
		}
		length := max(gap.End-reached, 8*int64(f.Block.Size)/mostExpansion)
		if reached = gap.End; gap.Stop != scan.AtBlock {
			break
		}
		held += length
	}
	if held >= f.proof {
		return true
	}
	for start, before := range heldBefore {
		f.holdsFor[start] = held - before
	}
	f.Waste((reached - candidate) / 8)
	return false
}
