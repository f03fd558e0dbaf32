// Package device searches a text that is in a device's memory, with the kernels in kernels/search, whose chunk.cl gives
// an overview. Only the lines that the host needs are downloaded.
//
// Every number that is read back from the device is checked before it is used.
package device

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/search/automaton"
)

// A Text is part of a buffer, of less than 1 GiB. It may start and end in the middle of a line.
type Text struct {
	Buffer       *gpu.Buffer
	Offset, Size int
}

// A Request says what to find.
type Request struct {
	Automaton     *automaton.Automaton
	Before, After int  // how many lines of context go with each hit
	Counting      bool // selected lines are only counted
	Tuning        Tuning
}

// ErrUnsuited says that the host should search the text instead. It is no fault of the device's.
var ErrUnsuited = errors.New("the text does not suit the device")

// A Load says how much the host needs of a text. In each field, 1 is the Tuning's limit. Chunks is 0 if nothing is known.
// If it is over 1, Lines is not known.
type Load struct{ Chunks, Lines float64 }

// IsTooMuch reports whether either limit is exceeded.
func (l Load) IsTooMuch() bool { return max(l.Chunks, l.Lines) > 1 }

// Search searches a text, with scratch from an account. It does not wait for memory. The error is ErrUnsuited or a
// fault.
func Search(account *gpu.Account, text Text, request Request) (found *Findings, load Load, err error) {
	s := &search{Request: request, text: text, account: account, device: text.Buffer.Device()}
	s.start = gpu.DivideUp(text.Offset, chunkBytes) * chunkBytes
	s.count = (text.Offset + text.Size - s.start) / chunkBytes
	if s.count <= 0 {
		return nil, load, ErrUnsuited
	}
	if s.program, err = s.device.Program(Source); err != nil {
		return nil, load, err
	}
	defer func() { s.scratch.Release() }()
	if err := s.allocateMarks(); err != nil {
		return nil, load, err
	}
	s.queue = s.device.Queue()
	defer s.queue.Close() // the last Read has returned any error

	s.markLines()
	summary, err := s.readSummary()
	if err != nil {
		return nil, load, err
	}
	load.Chunks = float64(summary.wanted) / float64(s.Tuning.MostChunks)
	if load.IsTooMuch() || summary.terminators == 0 {
		return nil, load, ErrUnsuited
	}
	found = findingsPool.Get()
	if err = s.download(found, summary); err != nil {
		found.Release()
		return nil, load, err
	}
	load.Lines = float64(len(found.Lines)) / float64(s.Tuning.MostLines)
	if load.IsTooMuch() {
		found.Release()
		return nil, load, ErrUnsuited
	}
	return found, load, nil
}

// A search is one call of Search. The kernels take the text's whole, aligned chunks, and the host the few other bytes.
type search struct {
	Request
	text  Text
	start int // of the first chunk, in the buffer
	count int // of the chunks

	device  *gpu.Device
	account *gpu.Account
	program *gpu.Program
	queue   *gpu.Queue

	scratch                         gpu.Buffers // all that has been allocated
	automaton, marks, chunks, tiles *gpu.Buffer
}

// roundUp returns the next power of two. Scratch comes in few sizes, so that the device's pool of buffers is likely to
// have it.
func roundUp(n int) int64 { return 1 << bits.Len(uint(n-1)) }

func (s *search) allocate(sizes ...int64) (gpu.Buffers, error) {
	b, err := s.account.AllocNow(sizes...)
	if errors.Is(err, gpu.ErrNoMemory) {
		return nil, ErrUnsuited
	}
	s.scratch = append(s.scratch, b...)
	return b, err
}

func (s *search) automatonBytes() int {
	return len(s.Automaton.Classes) + len(s.Automaton.Entries)*wordBytes
}

func (s *search) allocateMarks() error {
	count := roundUp(s.count)
	b, err := s.allocate(int64(s.automatonBytes()),
		count*markWords*wordBytes, (count+1)*chunkRecordBytes, gpu.DivideUp(count, tileChunks)*int64(gpu.SizeOf[tile]()))
	if err == nil {
		s.automaton, s.marks, s.chunks, s.tiles = b[0], b[1], b[2], b[3]
	}
	return err
}

// markLines enqueues all the kernels but the last.
func (s *search) markLines() {
	a, staging := s.Automaton, s.device.Staging(s.automatonBytes())
	copy(staging.Bytes[copy(staging.Bytes, a.Classes[:]):], gpu.Bytes(a.Entries))
	s.queue.Write(s.automaton, 0, staging.Bytes)
	staging.Release()

	states := namedStates{uint32(a.MidLine), uint32(a.MatchedState), uint32(a.UnsureState)}
	grid := gpu.Groups(gpu.DivideUp(s.count, tileChunks), tileChunks)
	s.queue.Run(s.program, "walk_chunks", grid,
		s.text.Buffer, s.start, s.count, s.automaton, len(a.Entries), states, s.marks, s.chunks, s.tiles)
	s.queue.Run(s.program, "mend_lines", grid,
		s.text.Buffer, s.start, s.count, s.automaton, states, s.Tuning.MostRedone, s.marks, s.chunks, s.tiles)
	s.queue.Run(s.program, "want_lines", grid, s.count, states, s.wants(), s.marks, s.chunks, s.tiles)
}

func (s *search) wants() wants {
	w := wants{mostChunks: uint32(s.Tuning.MostChunks)}
	if s.Counting {
		w.onlyUnsure = 1
	} else {
		w.before, w.after = uint32(min(s.Before, s.text.Size)), uint32(min(s.After, s.text.Size))
	}
	if !s.Counting || !s.Automaton.Exact {
		w.lastLine = 1
	}
	return w
}

// A summary is what the kernels have found in the whole text.
type summary struct {
	tiles       []tile
	linesBefore []int // of each tile
	terminators int
	selected    int
	wanted      int // how many chunks
	exit        automaton.State
}

func (s *search) readSummary() (*summary, error) {
	tiles := make([]tile, gpu.DivideUp(s.count, tileChunks))
	if err := s.queue.ReadPinned(gpu.Bytes(tiles), s.tiles, 0); err != nil {
		return nil, err
	}
	sum := &summary{tiles: tiles, exit: tiles[len(tiles)-1].exit, linesBefore: make([]int, len(tiles))}
	for i := range tiles {
		t := &tiles[i]
		if t.terminators > tileChunks*chunkBytes || t.selected > t.terminators {
			return nil, s.impossible("%d selected lines of %d in a tile", t.selected, t.terminators)
		}
		sum.linesBefore[i] = sum.terminators
		sum.terminators += int(t.terminators)
		sum.selected += int(t.selected)
		for _, word := range t.wanted {
			sum.wanted += bits.OnesCount32(word)
		}
	}
	if !s.Automaton.Has(sum.exit) {
		return nil, s.impossible("the state %d", sum.exit)
	}
	return sum, nil
}

// listWanted returns the numbers of the wanted chunks, in order. It reuses the memory of an earlier list.
func (sum *summary) listWanted(earlier []uint32) []uint32 {
	chunks := slices.Grow(earlier[:0], sum.wanted)[:sum.wanted]
	rest := chunks
	for i := range sum.tiles {
		for j, word := range &sum.tiles[i].wanted {
			first := uint32(i*tileChunks + j*32)
			if word == math.MaxUint32 { // as in most of a long line
				for n := range rest[:32] {
					rest[n] = first + uint32(n)
				}
				rest = rest[32:]
				continue
			}
			for ; word != 0; word &= word - 1 {
				rest[0], rest = first+uint32(bits.TrailingZeros32(word)), rest[1:]
			}
		}
	}
	return chunks
}

// download fetches the wanted chunks and the text's edges, in the layout of gather_chunks, and lists their lines.
func (s *search) download(found *Findings, sum *summary) error {
	found.wanted = sum.listWanted(found.wanted)
	if sum.wanted == 0 || found.wanted[0] != 0 || int(found.wanted[sum.wanted-1]) != s.count-1 {
		return s.impossible("a list of chunks that does not run from the first to the last")
	}
	restAt := (1 + sum.wanted) * chunkBytes
	notesAt := restAt + chunkBytes
	size := notesAt + sum.wanted*noteBytes
	b, err := s.allocate(roundUp(sum.wanted*wordBytes), roundUp(size))
	if err != nil {
		return err
	}
	list, gathered := b[0], b[1]
	end := s.start + s.count*chunkBytes
	lead, rest := s.start-s.text.Offset, s.text.Offset+s.text.Size-end

	found.staging = s.device.LargeStaging(size)
	all := found.staging.Bytes
	s.queue.Write(list, 0, all[:copy(all, gpu.Bytes(found.wanted))])
	s.queue.Run(s.program, "gather_chunks", gpu.Groups(gpu.DivideUp(sum.wanted*markWords, tileChunks), tileChunks),
		s.text.Buffer, textEdges{uint32(s.start), uint32(end), uint32(lead), uint32(rest)}, list, sum.wanted, s.marks, s.chunks, gathered)
	if err := s.queue.Read(all, gathered, 0); err != nil {
		return err
	}

	found.bytes, found.Rest = all[chunkBytes:restAt], all[restAt:restAt+rest]
	l := lister{Findings: found, summary: sum, request: &s.Request, notes: all[notesAt:], lead: lead}
	if !l.list() || found.Head[len(found.Head)-1] != s.Automaton.Terminator {
		return s.impossible("marks that do not agree with their text")
	}
	return nil
}

func (s *search) impossible(format string, args ...any) error {
	return s.device.Fault(fmt.Errorf("its search gave an impossible result: %s", fmt.Sprintf(format, args...)))
}
