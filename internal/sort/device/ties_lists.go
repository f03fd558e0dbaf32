package device

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
)

// kernels/sorting/ties_lists.cl describes the lists of ties.

const tieBytes = 12

// The lists that a launch adds to. The last two are for the next column.
const (
	shortTies = iota
	longTies
	laterShortTies
	laterLongTies
	tieLists // how many there are
)

// A tieExtent is the kernels' TieList.
type tieExtent struct{ first, count, rows uint32 }

// A tieList is what the host knows of a list of ties.
type tieList struct {
	tieExtent
	longest uint32
	squares int64 // as in newTies
}

// emptied returns an empty list in the same part of the buffer.
func (l tieList) emptied() tieList { return tieList{tieExtent: tieExtent{first: l.first}} }

// tieOutput is the kernels' TieOutput.
type tieOutput struct {
	ends                   [tieLists]uint32
	shortLen, isLastColumn uint32
}

// tieCounts is the kernels' TieCounts.
type tieCounts struct{ ties, rows uint32 }

// newTies is the kernels' NewTies.
type newTies struct {
	counts           [tieLists]tieCounts
	squares, longest [tieLists]uint32
	tooDeep          uint32
}

// tieRoom returns how many short ties so many rows can form, and how many long ones.
func (t tieTuning) tieRoom(rows int) (short, long int) { return rows / 2, rows / (t.ShortLen + 1) }

// layOutLists gives each list its part of the buffer, and makes all rows one tie. It returns the number of that tie.
func (s *TableSort) layOutLists() int {
	short, long := s.tuning.tieRoom(s.job.Len)
	end := 0
	for list, room := range [tieLists]int{short, long, short, long} {
		s.lists[list].first = uint32(end)
		end += room
	}
	s.spareList.first = uint32(end)

	whole := &s.lists[laterShortTies]
	if s.job.Len > s.tuning.ShortLen {
		whole = &s.lists[laterLongTies]
	}
	units := int64(gpu.DivideUp(s.job.Len, s.tuning.ShortLen))
	whole.count, whole.rows, whole.longest, whole.squares = 1, uint32(s.job.Len), uint32(s.job.Len), units*units
	return int(whole.first)
}

// beginColumn makes the ties that the column before has left the ones to break.
func (s *TableSort) beginColumn() {
	l := &s.lists
	l[shortTies], l[laterShortTies] = l[laterShortTies], l[shortTies]
	l[longTies], l[laterLongTies] = l[laterLongTies], l[longTies]
}

// numberRows returns the arguments for a kernel's TIE_LIST_PARAMETERS, which hold until the next call.
func (s *TableSort) numberRows(list tieList) []any {
	b := &s.buffers
	s.q.Run(s.program, "measure_ties", itemGrid(int(list.count)), b.ties, list.tieExtent, b.starts)
	primitive.Scan(s.q, b.starts, int(list.count), b.scanSums)
	return []any{b.ties, list.tieExtent, b.starts}
}

// runListing runs a kernel that breaks the ties of so many rows and lists those that are left, and waits for it. It adds the
// kernel's last two arguments.
func (s *TableSort) runListing(kernel string, grid gpu.Grid, rows uint32, lastColumn bool, args ...any) error {
	output := tieOutput{shortLen: uint32(s.tuning.ShortLen)}
	for i, list := range s.lists {
		output.ends[i] = list.first + list.count
	}
	if lastColumn {
		output.isLastColumn = 1
	}
	added := make([]newTies, 1)
	zeroWords(s.q, s.buffers.added, gpu.SizeOf[newTies]()/wordSize)
	s.q.Run(s.program, kernel, grid, append(args, output, s.buffers.added)...)
	_ = s.q.ReadPinned(gpu.Bytes(added), s.buffers.added, 0) // the error stays on the queue
	s.addTies(added[0], rows)
	if added[0].tooDeep != 0 && s.q.Err() == nil {
		return ErrTooDeep
	}
	return s.q.Err()
}

// addTies notes what a launch on so many rows has listed. If that is impossible, it fails the queue instead.
func (s *TableSort) addTies(added newTies, rows uint32) {
	left := int64(rows)
	for i, counts := range added.counts {
		leastLen := int64(2)
		if i == longTies || i == laterLongTies {
			leastLen = int64(s.tuning.ShortLen + 1)
		}
		left -= int64(counts.rows)
		if left < 0 || leastLen*int64(counts.ties) > int64(counts.rows) || counts.ties == 0 && counts.rows > 0 {
			s.q.Fail(fmt.Errorf("a round of %d rows left these numbers of ties and of their rows: %v", rows, added.counts))
			return
		}
		list := &s.lists[i]
		list.count, list.rows = list.count+counts.ties, list.rows+counts.rows
		list.longest, list.squares = max(list.longest, added.longest[i]), list.squares+int64(added.squares[i])
	}
}
