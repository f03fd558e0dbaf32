//go:build !purego

package host

import (
	"golang.org/x/sys/cpu"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// useAssembly is a variable so that tests can run the Go loops too.
var useAssembly = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// The assembly can use only this package's constants, so these repeat those of package format.
const (
	groupSize     = format.GroupSize
	maxCodeLength = format.MaxCodeLength
	runDigits     = format.RunDigits
	runThreshold  = format.RunThreshold
)

// code gives the assembly the offsets of format.Code's fields, for the same reason.
type code format.Code //nolint:unused // the assembly uses it

// groupBytes is the most input that linkGroupAVX2 reads: a symbol group of the longest codes, and the loads ahead.
const groupBytes = groupSize*maxCodeLength/8 + 16

// The symbols below nearSymbols change only the first 32 bytes of the move-to-front list.
const nearSymbols = 32 + 1

// vectors are the constants of linkGroupAVX2.
type vectors struct {
	// toFront has, for each near symbol, two shuffles that together move its byte to the front. An AVX2 shuffle cannot
	// move a byte between a vector's halves. So the first is for the bytes that stay in their half, and the second,
	// which is applied to a copy with the halves swapped, is for the rest.
	toFront [nearSymbols][2][32]byte
	// moved is 256 bytes of ones and then zeros. Read from byte 255-i on, it is a mask of the list's indices 0 to i.
	moved [512]byte
	// counting is the numbers 0 to 8.
	counting [9]uint32
}

var linkVectors = func() *vectors {
	const nothing = 0x80 // makes a shuffle write a zero
	v := &vectors{counting: [...]uint32{0, 1, 2, 3, 4, 5, 6, 7, 8}}
	fill(v.moved[:256], 0xff)
	for symbol := range v.toFront {
		order := reference.FirstBytes(32)
		reference.MoveToFront(order, max(symbol-1, 0))
		for to, from := range order {
			crosses := (to ^ int(from)) / 16 // 1 if the byte changes halves, and else 0
			v.toFront[symbol][crosses][to] = from % 16
			v.toFront[symbol][1-crosses][to] = nothing
		}
	}
	return v
}()

// linkGroup does the work of lookup.read and linker.add for the symbol group that starts at bit. It stops early at
// anything unusual: the end of the block, an invalid code, or too little room or input. It returns the bit at which it
// stopped, and how many symbols it left for those two methods. It does not check the format's limit on length.
func linkGroup(l *linker, t *lookup, data []byte, bit int) (next, left int) {
	if !useAssembly || bit/8+groupBytes > len(data) || l.length+linkSlack > len(l.links) {
		return bit, groupSize
	}
	return linkGroupAVX2(l, t, &data[0], bit, linkVectors)
}

func stepCursors(rows, links []uint32, offsets *[256]uint32, page []byte, left int) int {
	if !useAssembly {
		return stepCursorsGo(rows, links, offsets, page, left)
	}
	return stepCursorsPrefetching(rows, links, offsets, page, left)
}

func expand(dst, text []byte) (written, used int) {
	if useAssembly {
		written, used = expandAVX2(dst, text)
	}
	moreWritten, moreUsed := expandGo(dst[written:], text[used:])
	return written + moreWritten, used + moreUsed
}

//go:noescape
func linkGroupAVX2(l *linker, t *lookup, data *byte, bit int, v *vectors) (next, left int)

// stepCursorsPrefetching does what stepCursorsGo does, and prefetches each link one step before it is needed.
//
//go:noescape
func stepCursorsPrefetching(rows, links []uint32, offsets *[256]uint32, page []byte, left int) int

// expandAVX2 does what expandGo does, but leaves the last 32 bytes or so of the text.
//
//go:noescape
func expandAVX2(dst, text []byte) (written, used int)
