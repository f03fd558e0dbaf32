package grep

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/blocksort/blocksort/cmd/internal/grep/posix"
)

// A literalFinder finds fixed strings, in a time that depends on how many lengths they have and not on their number.
type literalFinder struct {
	literals   map[string]bool
	lengths    [256][]int // of the literals that start with each byte, longest first
	neighbours posix.Neighbour
	fold       bool // ASCII's letters have no case
	isText     bool // words may have letters that are not ASCII's
}

func newLiteralFinder(literals []string, neighbours posix.Neighbour, fold, isText bool) *literalFinder {
	f := &literalFinder{literals: map[string]bool{}, neighbours: neighbours, fold: fold, isText: isText}
	for _, literal := range literals {
		if key := f.key([]byte(literal)); len(key) > 0 {
			f.literals[string(key)] = true
			if lengths := &f.lengths[key[0]]; !slices.Contains(*lengths, len(key)) {
				*lengths = append(*lengths, len(key))
				slices.SortFunc(*lengths, func(a, b int) int { return b - a })
			}
		}
	}
	for upper := 'A'; fold && upper <= 'Z'; upper++ {
		f.lengths[upper] = f.lengths[unicode.ToLower(upper)]
	}
	return f
}

// key returns text as it is kept in f.literals.
func (f *literalFinder) key(text []byte) []byte {
	if f.fold {
		text = slices.Clone(text)
		for i, b := range text {
			if b < utf8.RuneSelf {
				text[i] = byte(unicode.ToLower(rune(b)))
			}
		}
	}
	return text
}

func (f *literalFinder) eachMatch(line []byte, visit func(start, end int)) {
	for start, end, found := f.find(line, 0); found; start, end, found = f.find(line, end) {
		visit(start, end)
	}
}

// find returns the first match that starts at or after an offset.
func (f *literalFinder) find(line []byte, from int) (start, end int, found bool) {
	for start = from; start < len(line); start++ {
		for _, length := range f.lengths[line[start]] {
			end = start + length
			if end <= len(line) && f.literals[string(f.key(line[start:end]))] &&
				f.allows(utf8.DecodeLastRune(line[:start])) && f.allows(utf8.DecodeRune(line[end:])) {
				return start, end, true
			}
		}
	}
	return 0, 0, false
}

// allows reports whether a character may be next to a match. Its size is 0 at the line's edge.
func (f *literalFinder) allows(r rune, size int) bool {
	kind := posix.OtherChar
	if size == 0 {
		kind = posix.Edge
	} else if f.isText || r < utf8.RuneSelf {
		kind = posix.KindOf(r)
	}
	return f.neighbours&kind != 0
}
