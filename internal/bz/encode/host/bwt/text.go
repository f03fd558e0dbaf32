package bwt

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// margin is how many bytes of the text's end are repeated before its start. It is the position of the first byte.
const margin = 64

// A text is a copy of a text with no shorter period, turned so that it starts at a seed.
type text struct {
	// data has the text at the positions from margin to end. Before and after those it goes round: the byte at any
	// position is the same as the one `length` later.
	data          []byte
	length, end   int
	original      int // the position at which the caller's text starts, before end
	afterOriginal int // the position of the seed from which that rotation is induced

	isSeed []uint64 // a bit for each position from margin to end, lowest bit first
	seeds  int      // how many there are before end, which is the first seed again

	bucketStart [byteValues + 1]uint32 // the first row of the rotations that start with each byte value
}

func (t *text) load(src []byte) {
	t.length, t.end = len(src), margin+len(src)
	t.data = resized(t.data, t.end+2*margin)
	first := firstSeed(src)
	t.original = margin + (len(src)-first)%len(src)
	from := (first + margin*(len(src)-1)) % len(src)
	for filled := 0; filled < len(t.data); from = 0 {
		filled += copy(t.data[filled:], src[from:])
	}
	t.findSeeds()
	t.findBuckets(src)
	t.afterOriginal = t.seedAfter(t.original)
}

// firstSeed returns the offset of one of src's seeds. A run of the least byte value starts with one.
func firstSeed(src []byte) int {
	for value := 0; ; value++ {
		if at := bytes.IndexByte(src, byte(value)); at >= 0 {
			for src[(at+len(src)-1)%len(src)] == byte(value) {
				at = (at + len(src) - 1) % len(src)
			}
			return at
		}
	}
}

// findSeeds sets isSeed and seeds.
//
// Read a rotation as a big-endian number, and subtract the next rotation. Then a byte borrows from the one before it
// exactly if the rotation that starts at that byte is rising. So one subtraction gives the types of eight positions.
func (t *text) findSeeds() {
	const highBits = 0x8080808080808080
	const gather = 0x8040201008040201 // multiplying by it takes the low bit of each byte to the top byte, in reverse
	t.isSeed = resized(t.isSeed, t.end/64+2)
	clear(t.isSeed)
	// The byte before end is greater than the one at end, so it does not matter that the types from end on may be wrong.
	var borrow uint64
	for word := t.end / 64; word >= margin/64; word-- {
		window := (*[64 + 1]byte)(t.data[64*word:])
		var rising uint64
		for at := 64 - 8; at >= 0; at -= 8 {
			a, b := binary.BigEndian.Uint64(window[at:]), binary.BigEndian.Uint64(window[at+1:])
			var difference uint64
			difference, borrow = bits.Sub64(a, b, borrow)
			borrows := (^a&b | ^(a^b)&difference) & highBits
			rising = rising<<8 | (borrows>>7)*gather>>56
		}
		t.isSeed[word] = rising
	}
	t.isSeed[t.end/64] &= 1<<(t.end%64) - 1
	t.seeds = 0
	var before uint64
	for word, rising := range t.isSeed {
		t.isSeed[word] = rising &^ (rising<<1 | before>>63)
		t.seeds += bits.OnesCount64(t.isSeed[word])
		before = rising
	}
	t.isSeed[t.end/64] |= 1 << (t.end % 64)
}

// listPositions writes the positions of the seeds to dst, in order, and may write a vector past them. The seed at margin
// comes last, as end. That is the same rotation, but has the text before it in range.
func (t *text) listPositions(dst []uint32) {
	listBits(dst[:t.seeds+1], t.isSeed)
	copy(dst, dst[1:t.seeds+1])
}

// listBitsGo writes the indices of the bits that are set, which must fill dst.
func listBitsGo(dst []uint32, words []uint64) {
	dst = dst[:0]
	for i, word := range words {
		for ; word != 0; word &= word - 1 {
			dst = append(dst, uint32(64*i+bits.TrailingZeros64(word)))
		}
	}
}

// wrapped returns the position before end that has the same rotation.
func (t *text) wrapped(position int) int {
	if position >= t.end {
		return position - t.length
	}
	return position
}

// seedBefore returns the position of the previous seed, which may be margin.
func (t *text) seedBefore(position int) int {
	for position--; ; position -= position&63 + 1 {
		if earlier := t.isSeed[position>>6] << (63 - position&63); earlier != 0 {
			return position - bits.LeadingZeros64(earlier)
		}
	}
}

// seedAfter returns the position of the next seed, which may be end.
func (t *text) seedAfter(position int) int {
	for position++; ; position += 64 - position%64 {
		if later := t.isSeed[position/64] >> (position % 64); later != 0 {
			return position + bits.TrailingZeros64(later)
		}
	}
}

func (t *text) findBuckets(src []byte) {
	var counts [4][byteValues]uint32 // equal bytes in a row would wait for each other at a single counter
	for ; len(src) >= 4; src = src[4:] {
		counts[0][src[0]]++
		counts[1][src[1]]++
		counts[2][src[2]]++
		counts[3][src[3]]++
	}
	for _, value := range src {
		counts[0][value]++
	}
	for value := range byteValues {
		t.bucketStart[value+1] = t.bucketStart[value] + counts[0][value] + counts[1][value] + counts[2][value] + counts[3][value]
	}
}
