package host

import (
	"encoding/binary"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// Each row of the BWT's last column has a link, which leads to the row whose rotation starts one byte earlier in the
// text. A link has two fields:
//
//	bits 31 to 24  the row's byte
//	bits 23 to 0   its rank: how many earlier rows have the same byte
//
// The row that it leads to is the rank plus the number of smaller bytes in the column. That number is known only at the
// end of the block, so it is added during the walk. See linker.offsets.
const rankBits = 24

const (
	// Each symbol writes up to shortRun links whether it needs them or not, which saves a branch that could not be
	// predicted. The next symbol overwrites those that were not needed.
	shortRun = 16
	// linkSlack is the room that lets a whole symbol group do so without checking.
	linkSlack = (format.GroupSize + 1) * shortRun
)

// A linker undoes zero runs and move-to-front coding, and writes the column as links.
type linker struct {
	list   [256]byte   // the move-to-front list
	next   [256]uint32 // for each byte value, the link of its next row
	links  []uint32    // the first `length` are written, and the rest is room
	length int         // this may pass the format's limit by up to linkSlack
	weight int         // 1<<k after k digits of a zero run
}

// firstLinks has, for each byte value, the link of its first row.
var firstLinks = func() (links [256]uint32) {
	for b := range links {
		links[b] = uint32(b) << rankBits
	}
	return links
}()

func (l *linker) reset(alphabet []byte) {
	copy(l.list[:], alphabet)
	l.next = firstLinks
	l.length = 0
	l.weight = 1
}

// reserve makes room for length links and the slack. It returns false if the format does not allow so many.
func (l *linker) reserve(length int) bool {
	if length > format.MaxLength {
		return false
	}
	if length+linkSlack > len(l.links) {
		room := 4 * length // grow quickly, and go straight to the full size for a block that is not small
		if room > format.LevelBytes {
			room = format.MaxLength
		}
		links := make([]uint32, room+linkSlack)
		copy(links, l.links[:l.length])
		l.links = links
	}
	return true
}

// add writes the links for up to one symbol group, and reports whether the block is still short enough.
func (l *linker) add(symbols []uint16) bool {
	const word = 8         // the bytes of the list that are kept in front
	const leastWritten = 4 // the links that every symbol writes
	if !l.reserve(l.length) {
		return false
	}
	front := binary.LittleEndian.Uint64(l.list[:]) // the list's first bytes, with index 0 lowest
	length, weight := l.length, l.weight
	for _, symbol := range symbols {
		// Move the symbol's byte to the front. Both digits of a zero run mean index 0.
		index := max(uint(symbol), 1) - 1
		if index < word {
			shift := 8 * index
			behind := ^uint64(0xff) << shift // the bytes behind this one, which do not move
			front = front&behind | front<<8&^behind | front>>shift&0xff
		} else {
			b := l.list[index]
			copy(l.list[word+1:], l.list[word:index])
			l.list[word] = byte(front >> 56)
			front = front<<8 | uint64(b)
		}

		// A digit stands for weight<<symbol copies and doubles the weight. Any other symbol is one copy, and resets it.
		isDigit := (int(symbol) - format.RunDigits) >> 31 // a mask of all ones or all zeros, in place of a branch
		copies := 1 + (weight<<(symbol&1)-1)&isDigit
		weight = 1 + (2*weight-1)&isDigit

		link := l.next[byte(front)]
		l.next[byte(front)] = link + uint32(copies)
		countUp(l.links[length:length+leastWritten], link)
		if copies > leastWritten {
			l.length = length
			if !l.reserve(length + copies) {
				return false
			}
			for i := 0; i < copies; i += leastWritten { // from 0, because reserve may have moved the links
				countUp(l.links[length+i:], link+uint32(i))
			}
		}
		length += copies
	}
	binary.LittleEndian.PutUint64(l.list[:], front)
	l.length = length
	l.weight = weight
	return length <= format.MaxLength
}

// countUp writes the links of four consecutive rows that have the same byte.
func countUp(links []uint32, first uint32) {
	four := (*[4]uint32)(links)
	four[0], four[1], four[2], four[3] = first, first+1, first+2, first+3
}

// setColumn makes the links those of column, which must not be too long for a block.
func (l *linker) setColumn(column []byte) {
	l.reset(nil)
	l.reserve(len(column))
	for row, b := range column {
		l.links[row] = l.next[b]
		l.next[b]++
	}
	l.length = len(column)
}

// offsets computes, for each byte value, what to add to one of its links to get the row that the link leads to. The
// addition cancels the link's byte, and adds the number of smaller bytes in the column.
func (l *linker) offsets(offsets *[256]uint32) {
	smaller := uint32(0)
	for b, first := range &firstLinks {
		offsets[b] = smaller - first
		smaller += l.next[b] - first
	}
}
