package device

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// kernels/sorting/ties.cl explains how the rows of a table are sorted, and the arrays for it.

const (
	// maxRows keeps the number of marks within 32 bits.
	maxRows = MaxLen / 2
	// stringLengthBits is how many of a key's bits say how much is left of its string.
	stringLengthBits = 4
	// A match has more bits in each round, as the strings that are left are likelier to be long. The reach is 127 at first,
	// and grows to 8,191.
	leastMatchBits, mostMatchBits = 8, 14
	// mostStringRounds bounds the rounds for one column of strings.
	mostStringRounds = 128

	codeSize = 8
	// tieTotalWords is how many words keep_tied_rows and measure_ties write for the host.
	tieTotalWords = 4
)

// ErrTooDeep is a column of strings whose ties were not all broken after mostStringRounds. That takes strings that share
// about a megabyte, or very bad pivots.
var ErrTooDeep = errors.New("the strings need too many rounds for a device")

var tieSource = gpu.Source{
	Defines: defines{"STRING_LENGTH_BITS": stringLengthBits},
	Files:   []string{"sorting/ties.cl", "sorting/ties_strings.cl"},
}

// A TableJob is a stable sort of at least two rows, by columns that the caller uploads one after another.
type TableJob struct {
	Len       int
	TextBytes int64 // the most that the strings of one column have together
	Tuning    *Tuning
}

// tieBuffers is the memory of a TableSort, but for the scratch of its rounds' sorts.
type tieBuffers[T any] struct {
	column, text             T // the caller's; see TableSort.Column
	order, heads             T
	places, nextPlaces, ties T
	keys, rows               T
	marks, totals, scanSums  T
	tieStarts, depths        T
}

func (b *tieBuffers[T]) fields() []*T {
	return []*T{
		&b.column, &b.text, &b.order, &b.heads, &b.places, &b.nextPlaces, &b.ties,
		&b.keys, &b.rows, &b.marks, &b.totals, &b.scanSums, &b.tieStarts, &b.depths,
	}
}

// pairSort is the job of a round with so many tied rows.
func (j TableJob) pairSort(count int) Job {
	return Job{Len: count, Order: key.OrderOf[uint64](false), ValueSize: wordSize, Tuning: j.Tuning}
}

// Build builds, ahead of time, the programs that the job needs.
func (j TableJob) Build(d *gpu.Device) error {
	if err := build(d, tieSource); err != nil {
		return err
	}
	return j.pairSort(j.Len).BuildRadix(d)
}

// sizes returns those of the tieBuffers, and of the scratch for the first round.
func (j TableJob) sizes(d *gpu.Device) (own []int64, scratch ScratchSizes, err error) {
	if j.Len > maxRows {
		return nil, scratch, fmt.Errorf("%w: %d rows, where the most is %d", ErrTooLong, j.Len, maxRows)
	}
	n, words := int64(j.Len), wordBytes(j.Len)
	sizes := tieBuffers[int64]{
		column: codeSize * (n + 1), text: (j.TextBytes/codeSize + 1) * codeSize, order: words, heads: n + 1,
		places: words, nextPlaces: words, ties: words, keys: codeSize * n, rows: words,
		marks: 2*words + wordSize, totals: wordBytes(tieTotalWords), scanSums: primitive.ScanScratch,
		tieStarts: wordBytes(j.Len/2 + 1), depths: words,
	}
	for _, size := range sizes.fields() {
		own = append(own, *size)
	}
	return own, j.pairSort(j.Len).on(d).plan().Scratch, nil
}

// Fits returns an error if the job can never have its memory from an account of the device.
func (j TableJob) Fits(d *gpu.Device, account *gpu.Account) error {
	own, scratch, err := j.sizes(d)
	if err != nil {
		return err
	}
	return account.Fits(append(own, scratch.List()...)...)
}

// A TableSort is a TableJob that has begun. Its methods wait for their work. After an error only Close may be called.
type TableSort struct {
	job     TableJob
	device  *gpu.Device
	account *gpu.Account
	q       *gpu.Queue
	program *gpu.Program

	buffers      tieBuffers[*gpu.Buffer]
	scratch      Scratch
	scratchSizes ScratchSizes
	all          gpu.Buffers

	tiedRows, ties int
	tiesAreShort   bool // so that sort_short_ties is the fastest way to sort them
}

// Start takes the job's memory, and makes all rows one tie. The caller must close the TableSort.
func (j TableJob) Start(ctx context.Context, d *gpu.Device, account *gpu.Account) (*TableSort, error) {
	own, scratch, err := j.sizes(d)
	if err != nil {
		return nil, err
	}
	all, err := account.Alloc(ctx, append(own, scratch.List()...)...)
	if err != nil {
		return nil, err
	}
	s := &TableSort{
		job: j, device: d, account: account, q: d.Queue(), tiedRows: j.Len, ties: 1,
		scratch: scratch.Assign(all[len(own):]), scratchSizes: scratch, all: all,
	}
	for i, buffer := range s.buffers.fields() {
		*buffer = all[i]
	}
	s.program = lookUpProgram(s.q, d.Program, tieSource)
	s.launch("tie_all_rows", j.Len, s.buffers.order, s.buffers.heads, s.buffers.places, s.buffers.ties)
	return s, nil
}

// Close gives back the queue and the memory.
func (s *TableSort) Close() {
	_ = s.q.Close() // a method has returned any error that matters
	s.all.Release()
}

// Tied reports whether any rows still tie. If none do, further columns would change nothing.
func (s *TableSort) Tied() bool { return s.tiedRows > 0 }

// Column returns the buffers to which the caller uploads the next column. For ByCodes, `words` gets a code of 8 bytes for each
// row. For ByStrings, `text` gets the strings, and `words` the offset in 8 bytes of each and of their end.
func (s *TableSort) Column() (words, text *gpu.Buffer) { return s.buffers.column, s.buffers.text }

// Order returns the rows in sorted order.
func (s *TableSort) Order() ([]int, error) {
	order := readPositions(s.q, s.buffers.order, s.job.Len, s.job.Len)
	return order, s.q.Err()
}

// ByCodes breaks ties by the codes in the column, which have so many bits.
func (s *TableSort) ByCodes(ctx context.Context, width int) error {
	b := &s.buffers
	for width > 0 && s.Tied() {
		taken := min(width, s.freeBits())
		width -= taken
		s.launch("keys_from_codes", b.order, b.places, b.ties, s.tiedRows, b.column, width, taken, b.keys, b.rows)
		if err := s.finishRound(ctx, 0, 0); err != nil {
			return err
		}
	}
	return nil
}

// ByStrings breaks ties by the strings in the column. Rows whose strings are equal stay tied, unless it is the last column.
func (s *TableSort) ByStrings(ctx context.Context, descending, last bool) error {
	const lengthMask = 1<<stringLengthBits - 1
	b := &s.buffers
	for round := 0; s.Tied(); round++ {
		if round == mostStringRounds {
			return ErrTooDeep
		}
		matchBits := 0 // most strings differ at their start, so the first round has no pivots
		if round > 0 {
			matchBits = min(leastMatchBits+round-1, mostMatchBits)
		}
		bytes, flip := (s.freeBits()-matchBits-stringLengthBits)/8, uint64(0)
		if descending {
			flip = math.MaxUint64 >> (64 - matchBits - 8*bytes - stringLengthBits)
		}
		s.launch("keys_from_strings", b.order, b.places, b.ties, b.tieStarts, s.tiedRows, b.text, b.column, b.depths,
			matchBits, bytes, flip, b.keys, b.rows)
		if err := s.finishRound(ctx, lengthMask, (uint64(bytes+1)^flip)&lengthMask); err != nil {
			return err
		}
	}
	if last {
		return nil
	}
	s.tiedRows = s.job.Len
	s.launch("mark_all_ties", b.heads, s.tiedRows, b.places, b.marks)
	return s.keepMarkedRows()
}

func (s *TableSort) tuning() tieTuning { return s.job.pairSort(s.job.Len).on(s.device).Tuning.Ties }

// freeBits returns how many bits a key has below its tie's number.
func (s *TableSort) freeBits() int { return 64 - bits.Len(uint(s.ties-1)) }

// launch runs a kernel that has a work-item for each tied row.
func (s *TableSort) launch(kernel string, args ...any) {
	s.q.Run(s.program, kernel, itemGrid(s.tiedRows), args...)
}

// finishRound sorts the keys of a round. Rows with equal keys stay tied if their key&moreMask is `more`.
func (s *TableSort) finishRound(ctx context.Context, moreMask, more uint64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	b, plan, scratch := &s.buffers, s.job.pairSort(s.tiedRows).on(s.device).plan(), s.scratch
	// A shorter sort may fall under another row of the tuning, and need scratch that the first did not.
	if plan.Scratch.Max(s.scratchSizes) != s.scratchSizes {
		extra, err := s.account.AllocMore(ctx, s.all, plan.Scratch.List()...)
		if err != nil {
			return err
		}
		defer extra.Release() // keepMarkedRows waits for the queue
		scratch = plan.Scratch.Assign(extra)
	}
	sorted := Data{Keys: b.keys, Values: b.rows}
	if s.tiesAreShort {
		sorted = Data{Keys: scratch.SpareKeys, Values: scratch.SpareValues}
		s.launch("sort_short_ties", b.keys, b.rows, b.ties, b.tieStarts, s.tiedRows, sorted.Keys, sorted.Values)
	} else {
		plan.Enqueue(s.q, sorted, scratch)
	}
	s.launch("settle_rows", sorted.Keys, sorted.Values, b.places, s.tiedRows, moreMask, more, b.order, b.heads, b.marks)
	return s.keepMarkedRows()
}

// keepMarkedRows lists the rows that stay tied, and waits for that.
func (s *TableSort) keepMarkedRows() error {
	b := &s.buffers
	primitive.Scan(s.q, b.marks, 2*s.tiedRows+1, b.scanSums)
	s.launch("keep_tied_rows", b.marks, b.places, s.tiedRows, b.nextPlaces, b.ties, b.tieStarts, b.totals)
	s.q.Run(s.program, "measure_ties", itemGrid(s.tiedRows/2), b.tieStarts, s.tuning().ShortLen, b.totals)
	b.places, b.nextPlaces = b.nextPlaces, b.places
	return s.readTotals()
}

// readTotals waits for the queue, and learns how many rows and ties are left.
func (s *TableSort) readTotals() error {
	totals := readWords(s.q, s.buffers.totals, tieTotalWords)
	rows, ties := int64(totals[0]), int64(totals[1])
	if rows > int64(s.tiedRows) || 2*ties > rows || ties == 0 && rows > 0 {
		s.q.Fail(fmt.Errorf("a round of %d rows left %d of them in %d ties", s.tiedRows, rows, ties))
	}
	s.tiedRows, s.ties = int(rows), int(ties)
	t, longest, squares := s.tuning(), int64(totals[2]), int64(totals[3])
	s.tiesAreShort = longest <= int64(t.LongestCounted) && squares*int64(t.ShortLen*t.ShortLen) <= int64(t.MostComparisons)
	return s.q.Err()
}
