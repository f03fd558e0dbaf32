//go:build !purego

package host

import (
	"golang.org/x/sys/cpu"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// useAssembly is a variable so that tests can run the Go loops too.
var useAssembly = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// The format's constants that the assembly needs, which sees only this package's.
const (
	groupSize     = format.GroupSize
	maxCodeLength = format.MaxCodeLength
	runDigits     = format.RunDigits
	runThreshold  = format.RunThreshold
)

// code has the layout of format.Code under a name of this package, for the same reason.
type code format.Code //nolint:unused // the assembly uses it

// groupBytes is the most input that linkGroupAVX2 looks at.
const groupBytes = groupSize*maxCodeLength/8 + 16

// nearSymbols are the symbols that touch only the first vector of the move-to-front list.
const nearSymbols = 32 + 1

// vectors are the constants of linkGroupAVX2.
type vectors struct {
	// toFront moves a near symbol's byte to the front. A shuffle cannot cross between
	// a vector's halves, so the first takes bytes from their own half and the second
	// from the other.
	toFront [nearSymbols][2][32]byte
	// moved, from byte 255-i on, is all ones for the places in the list up to i.
	moved    [512]byte
	counting [9]uint32
}

var linkVectors = func() *vectors {
	const nothing = 0x80
	v := &vectors{counting: [...]uint32{0, 1, 2, 3, 4, 5, 6, 7, 8}}
	fill(v.moved[:256], 0xff)
	for symbol := range v.toFront {
		var order [32]byte
		for i := range order {
			order[i] = byte(i)
		}
		reference.MoveToFront(order[:], max(symbol-1, 0))
		for to, from := range order {
			crosses := (to ^ int(from)) / 16
			v.toFront[symbol][crosses][to], v.toFront[symbol][1-crosses][to] = from%16, nothing
		}
	}
	return v
}()

// linkGroup does the work of lookup.read and linker.add for the group at bit, as
// far as nothing unusual happens. It returns where it stopped, and how many
// symbols it left for them. It does not check the format's limit on length.
func linkGroup(l *linker, t *lookup, data []byte, bit int) (next, left int) {
	if !useAssembly || bit/8+groupBytes > len(data) || l.length+linkSlack > len(l.links) {
		return bit, groupSize
	}
	return linkGroupAVX2(l, t, &data[0], bit, linkVectors)
}

func stepLanes(rows, links []uint32, offsets *[256]uint32, page []byte, left int) int {
	if !useAssembly {
		return stepLanesGo(rows, links, offsets, page, left)
	}
	return stepLanesPrefetching(rows, links, offsets, page, left)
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

// stepLanesPrefetching is stepLanesGo, and asks for each link a whole step before it is needed.
//
//go:noescape
func stepLanesPrefetching(rows, links []uint32, offsets *[256]uint32, page []byte, left int) int

// expandAVX2 is expandGo, but stops a vector short of the end of text.
//
//go:noescape
func expandAVX2(dst, text []byte) (written, used int)
