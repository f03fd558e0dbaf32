package part

import (
	"github.com/blocksort/blocksort/internal/bz/archive/probe"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
)

// In a proof, a block counts for at least its output divided by mostExpansion. Otherwise even the shortest proof could
// cover a whole file of zeros, and every part would decode all of it.
const mostExpansion = 16

// A finder says where parts start.
type finder struct {
	*probe.Prober
	proof    int64           // how many bits of unbroken chain must follow a start
	holdsFor map[int64]int64 // how many do, for the blocks ahead whose chain is known to break too soon
}

// firstStart returns the first start in the bits [from, before).
func (f *finder) firstStart(from, before int64) (start int64, ok bool, err error) {
	for {
		start, ok = f.Candidate(from, before)
		isStart := ok && f.isStart(start)
		switch {
		case f.Err() != nil:
			return 0, false, f.Err()
		case f.Exhausted: // another part, with more allowance left, might have judged otherwise
			return 0, false, chain.Position{Bit: start}.Damage("there are too many false blocks here to find a part's start")
		case isStart || !ok:
			return start, ok, nil
		}
		delete(f.holdsFor, start)
		from = start + 1
	}
}

// isStart reports whether a candidate is a good block, whose chain is unbroken for the length of the proof or to the end
// of the file. holdsFor only saves following a broken chain twice: it never changes the answer.
func (f *finder) isStart(candidate int64) bool {
	heldBefore := map[int64]int64{} // for each block of the chain, the length of the chain before it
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
		if gap.Stop == probe.AtEnd {
			return true
		}
		length := max(gap.End-reached, 8*int64(f.Block.Size)/mostExpansion)
		reached = gap.End
		if gap.Stop != probe.AtBlock {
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
