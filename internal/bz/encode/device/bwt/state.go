package bwt

import "fmt"

// blockState is what the host and the kernels tell each other about a block, once a round. It matches RotationState in
// rotations.cl, which explains the fields.
type blockState struct {
	length, reach, origin uint32

	lists listLengths

	_                                  uint32 // tiles, which only the kernels use
	next                               listLengths
	nextLongEntries, nextMediumEntries uint32
	_                                  uint32 // long matches, likewise
	wordsCompared                      uint32

	_ [2]uint32
}

// listLengths holds the lengths of a block's lists of long, medium and short ranges.
type listLengths struct{ chunks, mediumRanges, shortEntries uint32 }

// openEntries returns how many entries a round has left for the next.
func (b *blockState) openEntries() int64 {
	return int64(b.nextLongEntries) + int64(b.nextMediumEntries) + int64(b.next.shortEntries)
}

// check returns an error if no round on a block of that length and stride can have left this state.
func (b *blockState) check(length uint32, stride int) error {
	if b.origin >= length || b.openEntries() > int64(length) ||
		int64(b.next.chunks) > int64(stride/chunkSpacing) || int64(b.next.mediumRanges) > int64(stride/mediumSpacing) {
		return fmt.Errorf("the BWT of %d bytes left %d open entries, the lists %+v and the origin %d",
			length, b.openEntries(), b.next, b.origin)
	}
	return nil
}

const (
	// entryPrice is about what one round costs for an entry, in words compared.
	entryPrice = 6
	// leastAllowance lets a tiny block have some rounds. Its launches cost more than its entries do.
	leastAllowance = 1 << 14
)

// An allowance is the work that a block may still take, in words compared.
type allowance int64

func (t tuning) allowanceFor(length uint32) allowance {
	return allowance(t.allowance)*allowance(length) + leastAllowance
}

// pay charges for the matches of the round that left the state, and for the entries of the next round. It returns how far
// those entries can afford to compare themselves with a pivot, and false if they cannot afford the round at all.
func (a *allowance) pay(b *blockState) (reach int64, ok bool) {
	*a -= allowance(int64(b.wordsCompared) + b.openEntries()*entryPrice)
	return int64(*a) / b.openEntries() * keyBytes, *a >= 0
}
