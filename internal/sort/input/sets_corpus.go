package input

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
)

// The sets in this file are made from files of the corpus.

const (
	readLen      = 150 // in bases
	kmerLen      = 31
	kmersPerRead = readLen - kmerLen + 1
	// basesPerError is how many bases a sequencer reads for each one that it gets wrong.
	basesPerError = 200
)

// prepareKmers makes the 31-mers of reads from random places of a FASTA file. A 31-mer has two bits for each base. It is
// canonical: the lesser of itself and its reverse complement.
func prepareKmers(fasta []byte, _ int) (filler, error) {
	genome := bases(fasta)
	if len(genome) < readLen {
		return nil, fmt.Errorf("its file has %d bases, and a read takes %d", len(genome), readLen)
	}
	return func(chunk []uint64, _ int, random *rand.Rand) {
		for ; len(chunk) > 0; chunk = chunk[min(kmersPerRead, len(chunk)):] {
			kmers := kmersOf(genome[random.IntN(len(genome)-readLen+1):][:readLen], random)
			copy(chunk, kmers[:])
		}
	}, nil
}

// bases returns the bases of a FASTA file, with A, C, G and T as 0 to 3.
func bases(fasta []byte) []byte {
	numberPlusOne := [256]byte{'A': 1, 'C': 2, 'G': 3, 'T': 4}
	genome := make([]byte, 0, len(fasta))
	for line := range bytes.Lines(fasta) {
		if line[0] == '>' {
			continue
		}
		for _, letter := range line {
			if number := numberPlusOne[letter]; number > 0 {
				genome = append(genome, number-1)
			}
		}
	}
	return genome
}

func kmersOf(read []byte, random *rand.Rand) (kmers [kmersPerRead]uint64) {
	var forward, reverse uint64
	for i, right := range read {
		base := uint64(right)
		if random.IntN(basesPerError) == 0 {
			base ^= 1 + random.Uint64N(3)
		}
		forward = (forward<<2 | base) & (1<<(2*kmerLen) - 1)
		reverse = reverse>>2 | (3-base)<<(2*(kmerLen-1))
		if i >= kmerLen-1 {
			kmers[i-(kmerLen-1)] = min(forward, reverse)
		}
	}
	return kmers
}

const (
	windowLen  = 8 // the bytes of text in a key
	contextLen = 4 // the bytes that two places of a text must share for a jump between them
)

// fillWindows sets key i to the eight bytes from text[i] on. The first is the most significant.
func fillWindows(keys []uint64, text []byte) {
	for i := range keys {
		keys[i] = binary.BigEndian.Uint64(text[i:])
	}
}

// prepareSource makes a key for each position of a file.
func prepareSource(source []byte, n int) (filler, error) {
	if most := max(len(source)-windowLen+1, 0); n > most {
		return nil, fmt.Errorf("its file is enough for %d keys, and not for %d", most, n)
	}
	return func(chunk []uint64, first int, _ *rand.Rand) { fillWindows(chunk, source[first:]) }, nil
}

// prepareText makes a key for each position of a text of any length. That text is copied from the file, but after one byte
// in four the copy jumps to another place that follows the same four bytes.
func prepareText(text []byte, _ int) (filler, error) {
	const bytesPerJump = 4
	if len(text) <= contextLen || len(text) > math.MaxInt32 {
		return nil, fmt.Errorf("its file has %d bytes, and must have from %d to 2^31 - 1", len(text), contextLen+1)
	}
	jumps := linkContexts(text)
	return func(chunk []uint64, _ int, random *rand.Rand) {
		grown := make([]byte, len(chunk)+windowLen-1)
		at := contextLen + random.IntN(len(text)-contextLen)
		for i := range grown {
			if random.IntN(bytesPerJump) == 0 {
				at = int(jumps[at])
			}
			grown[i] = text[at]
			if at++; at == len(text) {
				at = contextLen
			}
		}
		fillWindows(chunk, grown)
	}, nil
}

// linkContexts links the places that follow the same bytes into a ring. It returns the next place of its ring for each
// place from contextLen on.
func linkContexts(text []byte) []int32 {
	next, firstPlaces := make([]int32, len(text)), map[uint32]int32{}
	for at := int32(contextLen); int(at) < len(text); at++ {
		context := binary.LittleEndian.Uint32(text[at-contextLen:])
		if first, seen := firstPlaces[context]; seen {
			next[at], next[first] = next[first], at
		} else {
			next[at], firstPlaces[context] = at, at
		}
	}
	return next
}
