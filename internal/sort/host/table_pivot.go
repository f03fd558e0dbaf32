package host

import "github.com/blocksort/blocksort/internal/gpu"

// Near copies of a long text differ from it one by one. A round that reads their next few bytes takes hardly any of them out
// of their tie, and we say that it stalls. After a few such rounds, the next one compares each string with one of them,
// the pivot. A string's match is how many bytes it shares with the pivot. Strings that are less than the pivot sort by rising
// match, and the others by falling match. So a row's code is its match, or else twice the pivot's length less its match.
// Rows with the same code are a new tie, which goes on after their match.

const (
	// A round stalls for a new tie if at most one in stallShare of its rows is outside that tie.
	stallShare = 8
	// mostStalls is how many rounds in a row must stall before one has a pivot.
	mostStalls = 3
	// longestPivot keeps the codes short enough for a word to hold all their bits.
	longestPivot = 1 << 20
)

// pivotOf returns the pivot for a tie's next round, from the tie's depth on. It is empty if the round has none.
func (s *tableSort) pivotOf(t tie) string {
	if t.stalls < mostStalls || s.Fields[t.field].Texts == nil {
		return ""
	}
	rest := s.Fields[t.field].Texts.At(s.rows[t.start+t.len()/2])[t.depth:]
	return rest[:min(len(rest), longestPivot)]
}

// loadMatches is load for a round that has a pivot.
func (s *tableSort) loadMatches(t tie, pivot string) {
	field, codes := &s.Fields[t.field], gpu.Elements[uint64](gpu.Bytes(s.words[t.start:t.end]))
	for i, row := range s.rows[t.start:t.end] {
		rest := field.Texts.At(row)[t.depth:]
		match := sharedLen(rest, pivot)
		less := match < len(pivot) && (match == len(rest) || rest[match] < pivot[match])
		if less == field.Descending {
			match = 2*len(pivot) - match
		}
		codes[i] = uint64(match)
	}
}

// pastMatch moves a tie past the bytes that its rows share with a pivot. They all have this code.
func (t tie) pastMatch(code, pivotLen int) tie {
	t.depth += min(code, 2*pivotLen-code)
	t.stalls = mostStalls - 1 // so that one more stall brings the next pivot
	return t
}

// sharedLen returns the length of the longest prefix that two strings have in common. It compares them in blocks, for which
// Go has vector instructions.
func sharedLen(a, b string) (shared int) {
	most := min(len(a), len(b))
	for _, block := range [...]int{512, 32, 1} {
		for shared+block <= most && a[shared:shared+block] == b[shared:shared+block] {
			shared += block
		}
	}
	return shared
}
