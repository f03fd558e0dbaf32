package table

import (
	"math/bits"
	"strings"
	"unsafe"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A String is anything that is sorted by its bytes.
type String interface{ ~string | ~[]byte }

// A string's code has its next codeBytes bytes, the first one highest, and zeros if it ends before. The lowest byte says how
// many bytes it has left, or is `continues` if those are more than fit. So a string comes before any that it is a prefix of,
// even if that goes on with zeros.
const (
	codeBytes = 7
	continues = codeBytes + 1
)

// batchLen is how many strings are fetched together. One loop reads their pointers and lengths, and another a byte of each.
// Those loops are short and predictable, so their cache misses overlap.
const batchLen = 64

// Texts is a column of strings or of byte slices, which it reads without copying. It reads a slice as a string,
// since the first two words of both are a pointer and a length.
type Texts struct {
	first    unsafe.Pointer
	len      int
	elemSize int
}

// Strings returns the field of a column of strings.
func Strings[S String](keys []S) Field {
	texts := &Texts{unsafe.Pointer(unsafe.SliceData(keys)), len(keys), gpu.SizeOf[S]()}
	return Field{Load: texts.load, Texts: texts}
}

// At returns a row's string.
func (t *Texts) At(row int) string {
	if uint(row) >= uint(t.len) {
		panic("table: there is no such row")
	}
	return *(*string)(unsafe.Add(t.first, row*t.elemSize))
}

// InOrder reports whether the strings are sorted already.
func (t *Texts) InOrder(descending bool) bool {
	for row := 1; row < t.len; row++ {
		if a, b := t.At(row-1), t.At(row); descending && a < b || !descending && a > b {
			return false
		}
	}
	return true
}

func (t *Texts) load(codes []uint64, rows []int, depth int) {
	var batch [batchLen]string
	for len(rows) > 0 {
		n := min(len(rows), batchLen)
		for i, row := range rows[:n] {
			batch[i] = t.At(row)
		}
		for i, s := range batch[:n] {
			if depth < len(s) {
				codes[i] = uint64(s[depth])
			}
		}
		for i, s := range batch[:n] {
			codes[i] = codeOf(s[depth:])
		}
		codes, rows = codes[n:], rows[n:]
	}
}

// codeOf reads a short string in parts that may overlap, which takes fewer branches than a loop.
func codeOf(s string) uint64 {
	switch n := uint64(len(s)); {
	case n > codeBytes:
		return (bigEndian32(s)<<32|bigEndian32(s[4:]))&^0xff | continues
	case n >= 4:
		return bigEndian32(s)<<32 | bigEndian32(s[n-4:])<<(64-8*n) | n
	case n > 0:
		return uint64(s[0])<<56 | uint64(s[n/2])<<(56-8*(n/2)) | uint64(s[n-1])<<(64-8*n) | n
	}
	return 0
}

func bigEndian32(s string) uint64 {
	_ = s[3] // one bounds check lets the compiler use one load
	return uint64(uint32(s[0])<<24 | uint32(s[1])<<16 | uint32(s[2])<<8 | uint32(s[3]))
}

// Advance takes rows whose codes agree with `code` in all but the lowest unknownBits. It returns how many more bytes the rows
// are known to share, or reports that they are equal in this field.
func (f *Field) Advance(code uint64, unknownBits int) (shared int, equal bool) {
	switch {
	case unknownBits == 0 && f.Texts != nil && uint8(code) == continues:
		return codeBytes, false
	case unknownBits == 0:
		return 0, true
	case f.Texts == nil:
		return 0, false
	}
	// Zeros at the end of the known bytes may be past the end of a string.
	known := code &^ (1<<((unknownBits+7)&^7) - 1)
	return (64 - bits.TrailingZeros64(known) + 7) / 8, false
}

// SamplePrefix returns up to so many bytes that a few of the rows have in common at a depth.
func (t *Texts) SamplePrefix(rows []int, depth, most int) string {
	const sampleLen = 16
	prefix := t.At(rows[0])[depth:]
	prefix = prefix[:min(most, len(prefix))]
	for i := len(rows) - 1; i > 0 && prefix != ""; i -= 1 + len(rows)/sampleLen {
		if s := t.At(rows[i])[depth:]; !strings.HasPrefix(s, prefix) {
			same := 0
			for same < len(s) && s[same] == prefix[same] {
				same++
			}
			prefix = prefix[:same]
		}
	}
	return prefix
}

// Share reports whether the strings of the rows all have a prefix at a depth.
func (t *Texts) Share(rows []int, depth int, prefix string) bool {
	for _, row := range rows {
		if !strings.HasPrefix(t.At(row)[depth:], prefix) {
			return false
		}
	}
	return true
}
