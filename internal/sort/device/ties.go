package device

import (
	"context"
	"errors"
	"fmt"
	"math/bits"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// kernels/sorting/ties.cl explains how the rows of a table are sorted.

const (
	// maxRows keeps the number of entries in all lists of ties within 32 bits.
	maxRows = MaxLen / 2
	// stringLengthBits is how many of a key's bits say how much is left of its string.
	stringLengthBits = 4
	// leastMatchBits and mostMatchBits bound how many of a key's bits say how far its string matches the pivot; see
	// ties_keys.cl. Each round takes one more, since the strings that are left are likelier to be long. So strings are
	// compared for up to 127 bytes at first, and for up to 8,191 in the end.
	leastMatchBits, mostMatchBits = 8, 14
	// mostStringRounds bounds the rounds for the long ties of one column of strings, and again those for its short ties.
	mostStringRounds = 128

	codeSize = 8
)

// ErrTooDeep is a column of strings whose ties were not all broken after mostStringRounds. That takes strings that share
// about a megabyte, or very bad pivots.
var ErrTooDeep = errors.New("the strings need too many rounds for a device")

func (t tieTuning) source() gpu.Source {
	return gpu.Source{
		Defines: defines{"STRING_LENGTH_BITS": stringLengthBits, "SHORT_TIE_GROUP_SIZE": t.GroupSize, "MOST_TIE_ROUNDS": mostStringRounds},
		Files:   []string{"sorting/ties.cl", "sorting/ties_short.cl"},
	}
}

// A TableJob is a stable sort of at least two rows, by columns that the caller uploads one after another.
type TableJob struct {
	Len       int
	TextBytes int64 // the most that the strings of one column have together
	Tuning    *Tuning
}

// tieBuffers is the memory of a TableSort, but for the scratch of its rounds' sorts.
type tieBuffers[T any] struct {
	column, text      T // the caller's; see TableSort.Column
	order, keys, rows T
	ties, added       T // the lists, and what a launch has added to them
	starts, scanSums  T
}

func (b *tieBuffers[T]) fields() []*T {
	return []*T{&b.column, &b.text, &b.order, &b.keys, &b.rows, &b.ties, &b.added, &b.starts, &b.scanSums}
}

func (j TableJob) tuningOn(d *gpu.Device) tieTuning { return j.pairSort(j.Len).on(d).Tuning.Ties }

// pairSort is the job of a round with so many tied rows.
func (j TableJob) pairSort(count int) Job {
	return Job{Len: count, Order: key.OrderOf[uint64](false), ValueSize: wordSize, Tuning: j.Tuning}
}

// Build builds, ahead of time, the programs that the job needs.
func (j TableJob) Build(d *gpu.Device) error {
	if err := build(d, j.tuningOn(d).source()); err != nil {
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
	short, long := j.tuningOn(d).tieRoom(j.Len)
	sizes := tieBuffers[int64]{
		column: codeSize * (n + 1), text: (j.TextBytes/codeSize + 1) * codeSize, order: words, keys: codeSize * n, rows: words,
		ties: tieBytes * (2*int64(short) + 3*int64(long)), added: int64(gpu.SizeOf[newTies]()),
		starts: wordBytes(short), scanSums: primitive.ScanScratch,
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
	tuning  tieTuning
	device  *gpu.Device
	account *gpu.Account
	q       *gpu.Queue
	program *gpu.Program

	buffers      tieBuffers[*gpu.Buffer]
	scratch      Scratch
	scratchSizes ScratchSizes
	all          gpu.Buffers

	lists     [tieLists]tieList
	spareList tieList // empty; a round lists its long ties here, while it reads those of the round before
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
		job: j, device: d, account: account, q: d.Queue(), tuning: j.tuningOn(d),
		scratch: scratch.Assign(all[len(own):]), scratchSizes: scratch, all: all,
	}
	for i, buffer := range s.buffers.fields() {
		*buffer = all[i]
	}
	s.program = lookUpProgram(s.q, d.Program, s.tuning.source())
	s.q.Run(s.program, "tie_all_rows", itemGrid(j.Len), j.Len, s.buffers.order, s.buffers.ties, s.layOutLists())
	return s, nil
}

// Close gives back the queue and the memory.
func (s *TableSort) Close() {
	_ = s.q.Close() // a method has returned any error that matters
	s.all.Release()
}

// Tied reports whether any rows still tie. If none do, further columns would change nothing.
func (s *TableSort) Tied() bool {
	return s.lists[laterShortTies].count > 0 || s.lists[laterLongTies].count > 0
}

// Column returns the buffers to which the caller uploads the next column. For ByCodes, `words` gets a code of 8 bytes for each
// row. For ByStrings, `text` gets the strings, and `words` the offset in 8 bytes of each and of their end.
func (s *TableSort) Column() (words, text *gpu.Buffer) { return s.buffers.column, s.buffers.text }

// Order returns the rows in sorted order.
func (s *TableSort) Order() ([]int, error) {
	order := readPositions(s.q, s.buffers.order, s.job.Len, s.job.Len)
	return order, s.q.Err()
}

// A keyLayout is the kernels' KeyLayout.
type keyLayout struct{ bits, isText, shift, matchBits, bytes, descending uint32 }

// stringLayout returns the layout of strings' keys that fit so many bits.
func stringLayout(room, matchBits int, descending bool) keyLayout {
	bytes := (room - matchBits - stringLengthBits) / 8
	layout := keyLayout{bits: uint32(matchBits + 8*bytes + stringLengthBits), isText: 1, matchBits: uint32(matchBits), bytes: uint32(bytes)}
	if descending {
		layout.descending = 1
	}
	return layout
}

// ByCodes breaks ties by the codes in the column, which have so many bits. Rows whose codes are equal stay tied, unless it is
// the last column.
func (s *TableSort) ByCodes(ctx context.Context, width int, last bool) error {
	s.beginColumn()
	for left := width; left > 0 && s.hasLongTies(); {
		taken := min(left, s.freeBits())
		left -= taken
		if err := s.breakLongTies(ctx, keyLayout{bits: uint32(taken), shift: uint32(left)}, last); err != nil {
			return err
		}
	}
	return s.breakShortTies(ctx, keyLayout{bits: uint32(width)}, last)
}

// ByStrings is ByCodes for the strings in the column.
func (s *TableSort) ByStrings(ctx context.Context, descending, last bool) error {
	s.beginColumn()
	for round := 0; s.hasLongTies(); round++ {
		if round == mostStringRounds {
			return ErrTooDeep
		}
		matchBits := 0 // most strings differ at their start, so the first round has no pivots
		if round > 0 {
			matchBits = min(leastMatchBits+round-1, mostMatchBits)
		}
		if err := s.breakLongTies(ctx, stringLayout(s.freeBits(), matchBits, descending), last); err != nil {
			return err
		}
	}
	return s.breakShortTies(ctx, stringLayout(64, mostMatchBits, descending), last)
}

func (s *TableSort) hasLongTies() bool { return s.lists[longTies].count > 0 }

// freeBits returns how many bits a key of the next round has below its tie's number.
func (s *TableSort) freeBits() int { return 64 - bits.Len32(s.lists[longTies].count-1) }

// breakLongTies makes one round.
func (s *TableSort) breakLongTies(ctx context.Context, layout keyLayout, last bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	b, long := &s.buffers, s.lists[longTies]
	s.lists[longTies], s.spareList = s.spareList, long.emptied()
	plan, scratch := s.job.pairSort(int(long.rows)).on(s.device).plan(), s.scratch
	// A shorter sort may fall under another row of the tuning, and need scratch that the first did not.
	if plan.Scratch.Max(s.scratchSizes) != s.scratchSizes {
		extra, err := s.account.AllocMore(ctx, s.all, plan.Scratch.List()...)
		if err != nil {
			return err
		}
		defer extra.Release() // runListing waits for the queue
		scratch = plan.Scratch.Assign(extra)
	}

	list, grid, sorted := s.numberRows(long), itemGrid(int(long.rows)), Data{Keys: b.keys, Values: b.rows}
	s.q.Run(s.program, "make_round_keys", grid, append(list, b.order, b.column, b.text, layout, b.keys, b.rows)...)
	if s.tuning.prefersCounting(long) {
		sorted = Data{Keys: scratch.SpareKeys, Values: scratch.SpareValues}
		s.q.Run(s.program, "sort_by_counting", grid, append(list, layout, b.keys, b.rows, sorted.Keys, sorted.Values)...)
	} else {
		plan.Enqueue(s.q, sorted, scratch)
	}
	return s.runListing("settle_rows", grid, long.rows, last, append(list, b.order, layout, sorted.Keys, sorted.Values)...)
}

// prefersCounting reports whether sort_by_counting is the fastest way to sort a round's keys.
func (t tieTuning) prefersCounting(long tieList) bool {
	return int64(long.longest) <= int64(t.LongestCounted) && long.squares*int64(t.ShortLen*t.ShortLen) <= int64(t.MostComparisons)
}

// breakShortTies ends a column.
func (s *TableSort) breakShortTies(ctx context.Context, layout keyLayout, last bool) error {
	b, short := &s.buffers, s.lists[shortTies]
	if err := ctx.Err(); err != nil || short.count == 0 {
		return err
	}
	stride := s.tuning.GroupSize - s.tuning.ShortLen + 1
	grid := gpu.Groups(gpu.DivideUp(int(short.rows), stride), s.tuning.GroupSize)
	s.lists[shortTies] = short.emptied()
	return s.runListing("break_short_ties", grid, short.rows, last, append(s.numberRows(short), stride, b.order, b.column, b.text, layout)...)
}
