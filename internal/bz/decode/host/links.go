package host

import (
	"encoding/binary"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// A link stands for one row of the BWT's last column. It is byte<<rankBits | rank,
// where rank counts the same byte in earlier rows. The rotation that starts one
// byte earlier is in row rank of those that start with that byte. Where those
// start is known only at the end of the block, so the walk adds it.
const rankBits = 24

const (
	// A symbol writes up to shortRun links whether it needs them or not, which saves a
	// branch that cannot be predicted.
	shortRun = 16
	// linkSlack is the room that lets a whole group do so without a check.
	linkSlack = (format.GroupSize + 1) * shortRun
)

// A linker undoes zero runs and move-to-front coding, and writes the column as links.
type linker struct {
	list   [256]byte   // the move-to-front list
	next   [256]uint32 // each byte's next link
	links  []uint32    // all the room there is
	length int         // the links written, which may pass the format's limit by linkSlack
	weight int         // what the next digit of a zero run is worth
}

var firstLinks = func() (links [256]uint32) {
	for b := range links {
		links[b] = uint32(b) << rankBits
	}
	return links
}()

func (l *linker) reset(alphabet []byte) {
	copy(l.list[:], alphabet)
	l.next, l.length, l.weight = firstLinks, 0, 1
}

// reserve makes room for length links and the slack, or reports that there may not be so many.
func (l *linker) reserve(length int) bool {
	if length > format.MaxLength {
		return false
	}
	if length+linkSlack > len(l.links) {
		room := 4 * length
		if room > format.LevelBytes {
			room = format.MaxLength
		}
		links := make([]uint32, room+linkSlack)
		copy(links, l.links[:l.length])
		l.links = links
	}
	return true
}

// add takes up to a group of symbols, and reports whether the block is still short enough.
func (l *linker) add(symbols []uint16) bool {
	const word, eager = 8, 4
	if !l.reserve(l.length) {
		return false
	}
	front := binary.LittleEndian.Uint64(l.list[:]) // the head of the list, its first byte lowest
	length, weight := l.length, l.weight
	for _, symbol := range symbols {
		index := max(uint(symbol), 1) - 1
		if index < word {
			shift := 8 * index
			stay := ^uint64(0xff) << shift
			front = front&stay | front<<8&^stay | front>>shift&0xff
		} else {
			b := l.list[index]
			copy(l.list[word+1:], l.list[word:index])
			l.list[word] = byte(front >> 56)
			front = front<<8 | uint64(b)
		}
		isDigit := (int(symbol) - format.RunDigits) >> 31 // all ones or all zeros
		copies := 1 + (weight<<(symbol&1)-1)&isDigit
		weight = 1 + (2*weight-1)&isDigit

		link := l.next[byte(front)]
		l.next[byte(front)] = link + uint32(copies)
		countUp(l.links[length:length+eager], link)
		if copies > eager {
			if l.length = length; !l.reserve(length + copies) {
				return false
			}
			for i := 0; i < copies; i += eager { // from 0, because the links may have moved
				countUp(l.links[length+i:], link+uint32(i))
			}
		}
		length += copies
	}
	binary.LittleEndian.PutUint64(l.list[:], front)
	l.length, l.weight = length, weight
	return length <= format.MaxLength
}

// countUp writes four links in a row.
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

// offsets returns what, added to a link of each byte, gives the row that it leads to.
func (l *linker) offsets(offsets *[256]uint32) {
	row := uint32(0)
	for b, first := range &firstLinks {
		offsets[b] = row - first
		row += l.next[b] - first
	}
}
