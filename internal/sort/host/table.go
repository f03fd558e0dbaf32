package host

import (
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/host/quick"
	"github.com/blocksort/blocksort/internal/sort/table"
	"github.com/blocksort/blocksort/internal/workers"
)

// A table is sorted by breaking ties. At first all rows tie. A round loads the codes of one tie's rows, and makes a word of
// each: the code's highest bits that vary, and below them the row's number. Sorting the words thus sorts the rows stably.
// Rows whose words have the same bits of the code are a new tie, which goes on with the code's lower bits, with the string's
// next bytes or with the next field. So a row's keys are read only as far as they are needed to find its place.

const (
	// firstSkip is how many bytes are compared first, when strings seem to have a common prefix.
	firstSkip = 64
	// cachedRows is the length up to which a round leaves its rows' keys in the cache.
	cachedRows = 4096
	// fetchedRows is how many rows of short ties are fetched together, after a longer round.
	fetchedRows = 64
)

// A tie is the rows at some consecutive places, which are equal up to a depth in one of their fields. The compiler keeps it in
// registers only as long as it has at most four fields and 32 bytes.
type tie struct {
	places
	depth  int
	field  int32
	stalls int32 // how many rounds in a row have stalled; see table_pivot.go
}

type places struct{ start, end int }

func (p places) len() int { return p.end - p.start }

// A tableSort is the state of SortTable.
type tableSort struct {
	table.Table
	workers *workers.Team
	rows    []int   // the row at each place of the output
	words   []int64 // scratch for each place, which holds first a code and then a word
	rowBits int
	waiting []shortTies // that the rounds of long ties have left
}

// shortTies is consecutive rows that a round has sorted. Each tie among them is short enough for one thread.
type shortTies struct {
	rows    tie
	packing packing
}

// SortTable returns the rows of a table in sorted order. If sortLong is not nil, it sorts the words of the first tie and of
// any long one in place of the host's threads.
func SortTable(w *workers.Team, t table.Table, sortLong func(words []int64) error) ([]int, error) {
	if sortLong == nil {
		sortLong = func(words []int64) error { return Sort(Job{Workers: w}, words) }
	}
	s := &tableSort{Table: t, workers: w, rows: numbersBelow(w, t.Len), words: make([]int64, t.Len), rowBits: bits.Len(uint(max(t.Len-1, 0)))}
	for long := []tie{{places: places{0, t.Len}}}; len(long) > 0 && t.Len > 1 && w.Err() == nil; {
		more, err := s.breakLongTie(long[len(long)-1], sortLong)
		if err != nil {
			return nil, err
		}
		long = append(long[:len(long)-1], more...)
	}
	s.breakWaitingTies()
	if err := w.Err(); err != nil {
		return nil, err
	}
	return s.rows, nil
}

// allEqual reports whether a tie is past the last field, so that its rows keep their order.
func (s *tableSort) allEqual(t tie) bool { return int(t.field) == len(s.Fields) }

// breakWaitingTies sorts the short ties of all rounds together, the most rows first, so that the threads end at about the
// same time.
func (s *tableSort) breakWaitingTies() {
	slices.SortFunc(s.waiting, func(a, b shortTies) int { return b.rows.len() - a.rows.len() })
	s.workers.Each(len(s.waiting), s.Len, func(i int) {
		if s.workers.Err() == nil {
			s.breakNewTies(s.waiting[i].rows, s.waiting[i].packing)
		}
	})
}

// breakTie sorts a tie's rows on one thread.
func (s *tableSort) breakTie(t tie) {
	for !s.allEqual(t) && (t.len() < entriesPerCheck || s.workers.Err() == nil) {
		var p packing
		if pivot := s.pivotOf(t); pivot != "" {
			s.loadMatches(t, pivot)
			p = packing{pivotLen: len(pivot)}
		} else if codes := s.load(t); codes.varies() {
			p = s.packingOf(t, codes)
		} else {
			t = s.skipShared(s.advance(t, codes.least, 0), s.share)
			continue
		}
		s.pack(t, p)
		quick.Sort(s.words[t.start:t.end])
		s.unpack(t)
		s.breakNewTies(t, p)
		return
	}
}

// breakNewTies sorts the ties that a round has left among some of its rows.
func (s *tableSort) breakNewTies(t tie, p packing) {
	fetched := t.start
	for start, end := t.start, t.start; start < t.end; start = end {
		top := s.words[start] >> s.rowBits
		for end++; end < t.end && s.words[end]>>s.rowBits == top; {
			end++
		}
		if end-start == 1 {
			continue
		}
		next := s.newTie(t, p, start, end)
		if t.len() > cachedRows && next.len() < fetchedRows && start >= fetched && !s.allEqual(next) {
			fetched = s.fetch(tie{places: places{start, t.end}, field: next.field, depth: min(next.depth, t.depth)})
		}
		s.breakTie(next)
	}
}

// fetch brings the keys of the first rows that are still tied into the cache, and returns the place at which it stopped.
// Short ties that fetched their own rows would wait for memory one after the other.
func (s *tableSort) fetch(t tie) (end int) {
	batch, count := fetchBatches.Get().(*fetchBatch), 0
	defer fetchBatches.Put(batch)
	for end = t.start + 1; end < t.end && count+2 <= fetchedRows; end++ {
		if s.words[end]>>s.rowBits == s.words[end-1]>>s.rowBits {
			if count == 0 || batch.rows[count-1] != s.rows[end-1] {
				batch.rows[count] = s.rows[end-1]
				count++
			}
			batch.rows[count] = s.rows[end]
			count++
		}
	}
	s.Fields[t.field].Load(batch.codes[:count], batch.rows[:count], t.depth)
	return end
}

type fetchBatch struct {
	codes [fetchedRows]uint64
	rows  [fetchedRows]int
}

var fetchBatches = sync.Pool{New: func() any { return new(fetchBatch) }}

// breakLongTie makes one round on all threads, and returns the long ties that it leaves. The short ones wait.
func (s *tableSort) breakLongTie(t tie, sortWords func([]int64) error) (long []tie, err error) {
	if s.allEqual(t) {
		return nil, nil
	}
	t = s.skipShared(t, s.shareInParallel)
	var p packing
	if pivot := s.pivotOf(t); pivot != "" {
		s.workers.EachChunk(t.len(), func(_, start, end int) { s.loadMatches(t.part(start, end), pivot) })
		p = packing{pivotLen: len(pivot)}
	} else if codes := s.loadInParallel(t); codes.varies() {
		p = s.packingOf(t, codes)
	} else {
		return []tie{s.advance(t, codes.least, 0)}, nil
	}
	s.workers.EachChunk(t.len(), func(_, start, end int) { s.pack(t.part(start, end), p) })
	if err := sortWords(s.words[t.start:t.end]); err != nil {
		return nil, err
	}
	s.workers.EachChunk(t.len(), func(_, start, end int) { s.unpack(t.part(start, end)) })
	parts, long := s.divide(t, p)
	for _, part := range parts {
		s.waiting = append(s.waiting, shortTies{part, p})
	}
	return long, nil
}

// divide cuts the rows of a round into the new ties that are too long for one thread, and parts that hold the others whole.
func (s *tableSort) divide(t tie, p packing) (parts, long []tie) {
	longest := max(2*workers.MinElements, s.Len/max(leastTurns, 2*s.workers.Threads()))
	for rest := t; rest.len() > 0; {
		words := s.words[rest.start:rest.end]
		top := words[min(workers.MinElements, len(words)-1)] >> s.rowBits
		start := sort.Search(len(words), func(i int) bool { return words[i]>>s.rowBits >= top })
		end := sort.Search(len(words), func(i int) bool { return words[i]>>s.rowBits > top })
		if end-start > longest {
			long = append(long, s.newTie(t, p, rest.start+start, rest.start+end))
			parts = append(parts, rest.part(0, start))
		} else {
			parts = append(parts, rest.part(0, end))
		}
		rest.start += end
	}
	return parts, long
}

// part returns some of the tie's rows. The bounds count from its start.
func (t tie) part(start, end int) tie {
	t.places = places{t.start + start, t.start + end}
	return t
}

// eachChunkOf cuts a tie into a chunk for each thread, and returns the results of do on those.
func eachChunkOf[T any](w *workers.Team, t tie, do func(tie) T) []T {
	results := make([]T, w.Chunks(t.len()))
	w.EachChunk(t.len(), func(chunk, start, end int) { results[chunk] = do(t.part(start, end)) })
	return results
}

// load puts the codes of a tie's rows in their places of s.words, flipped if the field is descending.
func (s *tableSort) load(t tie) codeRange[uint64] {
	field, codes, found := &s.Fields[t.field], gpu.Elements[uint64](gpu.Bytes(s.words[t.start:t.end])), emptyRange[uint64]()
	field.Load(codes, s.rows[t.start:t.end], t.depth)
	flip := field.Flip()
	for i, code := range codes {
		code ^= flip
		codes[i], found = code, found.join(codeRange[uint64]{code, code})
	}
	return found
}

func (s *tableSort) loadInParallel(t tie) codeRange[uint64] {
	codes := emptyRange[uint64]()
	for _, some := range eachChunkOf(s.workers, t, s.load) {
		codes = codes.join(some)
	}
	return codes
}

// A packing says how a code goes into a word: `base` is subtracted, and the lowest `dropped` bits are left out.
type packing struct {
	base     uint64
	dropped  int
	pivotLen int // 0 unless the codes are those of loadMatches
}

func (s *tableSort) packingOf(t tie, codes codeRange[uint64]) packing {
	base := codes.least
	if s.Fields[t.field].Texts != nil { // a new tie must share whole bytes, so the base has only the bits that all share
		base &^= 1<<bits.Len64(codes.least^codes.greatest) - 1
	}
	return packing{base: base, dropped: max(0, bits.Len64(codes.greatest-base)+s.rowBits-64)}
}

// pack replaces codes by words. Their top bit is inverted, since they are sorted as signed integers.
func (s *tableSort) pack(t tie, p packing) {
	words, dropped, rowBits := s.words[t.start:t.end], p.dropped&63, s.rowBits&63 // the masks spare the compiler two checks
	for i, row := range s.rows[t.start:t.end] {
		words[i] = int64((uint64(words[i])-p.base)>>dropped<<rowBits) ^ math.MinInt64 | int64(row)
	}
}

// unpack takes the rows from sorted words.
func (s *tableSort) unpack(t tie) {
	rows, mask := s.rows[t.start:t.end], int64(1)<<s.rowBits-1
	for i, word := range s.words[t.start:t.end] {
		rows[i] = int(word & mask)
	}
}

// newTie returns the tie of some places of a round, whose words have the same bits of their codes.
func (s *tableSort) newTie(round tie, p packing, start, end int) tie {
	code := uint64(s.words[start]^math.MinInt64)>>s.rowBits<<p.dropped + p.base
	t := tie{places: places{start, end}, field: round.field, depth: round.depth}
	if p.pivotLen > 0 {
		return t.pastMatch(int(code), p.pivotLen)
	}
	if round.len()-t.len() <= round.len()/stallShare {
		t.stalls = round.stalls + 1
	}
	return s.advance(t, code, p.dropped)
}

// advance moves a tie past what its rows are known to share: all of a flipped code but its lowest unknownBits.
func (s *tableSort) advance(t tie, code uint64, unknownBits int) tie {
	field := &s.Fields[t.field]
	shared, equal := field.Advance(code^field.Flip(), unknownBits)
	if equal {
		return tie{places: t.places, field: t.field + 1}
	}
	t.depth += shared
	return t
}

// skipShared moves a tie past the bytes that its strings have in common, or most of them. A sample proposes a prefix, and all
// rows are compared with it. The prefixes start short and double, so a comparison that fails costs no more than those before.
func (s *tableSort) skipShared(t tie, share func(t tie, prefix string) bool) tie {
	if s.allEqual(t) || s.Fields[t.field].Texts == nil {
		return t
	}
	for most := firstSkip; ; most *= 2 {
		prefix := s.Fields[t.field].Texts.SamplePrefix(s.rows[t.start:t.end], t.depth, most)
		if prefix == "" || !share(t, prefix) {
			return t
		}
		t.depth += len(prefix)
	}
}

func (s *tableSort) share(t tie, prefix string) bool {
	return s.Fields[t.field].Texts.Share(s.rows[t.start:t.end], t.depth, prefix)
}

func (s *tableSort) shareInParallel(t tie, prefix string) bool {
	return !slices.Contains(eachChunkOf(s.workers, t, func(chunk tie) bool { return s.share(chunk, prefix) }), false)
}
