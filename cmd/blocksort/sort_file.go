package main

import (
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/sorting"
)

// filePiece is how much is read or written between two moves of the progress bar.
const filePiece = 16 << 20

// A fileSorter sorts files with keys of one type.
type fileSorter struct {
	keySize int
	sort    func(*fileSort) error
}

var fileSorters = map[string]fileSorter{
	"uint8": sorterOf[uint8](), "uint16": sorterOf[uint16](), "uint32": sorterOf[uint32](), "uint64": sorterOf[uint64](),
	"int8": sorterOf[int8](), "int16": sorterOf[int16](), "int32": sorterOf[int32](), "int64": sorterOf[int64](),
	"float32": sorterOf[float32](), "float64": sorterOf[float64](),
}

func sorterOf[K sorting.Key]() fileSorter {
	return fileSorter{gpu.SizeOf[K](), func(s *fileSort) error {
		if s.recordSize == gpu.SizeOf[K]() {
			return sortKeyFile[K](s)
		}
		return sortRecordFile[K](s)
	}}
}

// A fileSort is the work on one file.
type fileSort struct {
	*sortFlags
	in      *os.File
	out     io.Writer
	size    int
	options []sorting.Option

	moved, sorted atomic.Int64 // bytes; the first counts both reads and writes
}

// position counts reading, sorting and writing as a third of the work each.
func (s *fileSort) position() (in, out int64) {
	done := (s.moved.Load() + s.sorted.Load()) / 3
	return done, done
}

func (s *fileSort) watch(step multi.Step, run func() error) error {
	if step.Phase == multi.Sort {
		defer s.sorted.Add(int64(s.size / step.Plan.Chunks))
	}
	return run()
}

func sortKeyFile[K sorting.Key](s *fileSort) error {
	keys := make([]K, s.size/s.recordSize)
	if err := s.read(gpu.Bytes(keys)); err != nil {
		return err
	}
	keys, nans, zeros := takeTies(keys)
	if err := sorting.Sort(keys, s.options...); err != nil {
		return err
	}
	middle := sort.Search(len(keys), func(i int) bool { return keys[i] > 0 != s.descending })
	parts := [][]K{nans, keys[:middle], zeros, keys[middle:]}
	if s.descending {
		parts = append(parts[1:], nans)
	}
	for _, part := range parts {
		if err := s.write(gpu.Bytes(part)); err != nil {
			return err
		}
	}
	return nil
}

// takeTies takes out, in order, the keys that can be equal and yet differ. So a sort that is not stable, and much
// faster, gives the same bytes wherever it runs.
func takeTies[K sorting.Key](keys []K) (rest, nans, zeros []K) {
	if !key.OrderOf[K](false).Float {
		return keys, nil, nil
	}
	var nanCount, zeroCount int // slices that grew would leave several copies behind
	for _, k := range keys {
		if k == 0 {
			zeroCount++
		} else if math.IsNaN(float64(k)) {
			nanCount++
		}
	}
	rest, nans, zeros = keys[:0], make([]K, 0, nanCount), make([]K, 0, zeroCount)
	for _, k := range keys {
		switch {
		case k == 0:
			zeros = append(zeros, k)
		case math.IsNaN(float64(k)):
			nans = append(nans, k)
		default:
			rest = append(rest, k)
		}
	}
	return rest, nans, zeros
}

// sortRecordFile sorts only the keys, and gathers the records as it writes them.
func sortRecordFile[K sorting.Key](s *fileSort) error {
	records, keys, size := make([]byte, s.size), make([]K, s.size/s.recordSize), s.recordSize
	if err := s.read(records); err != nil {
		return err
	}
	onAllCores(len(keys), func(start, end int) {
		for i := start; i < end; i++ {
			copy(gpu.Bytes(keys[i:i+1]), records[i*size+s.keyOffset:])
		}
	})
	order, err := sorting.Argsort(keys, s.options...)
	if err != nil {
		return err
	}
	piece := make([]byte, min(s.size, max(filePiece, size)))
	for positions := range slices.Chunk(order, max(1, filePiece/size)) {
		onAllCores(len(positions), func(start, end int) {
			for i := start; i < end; i++ {
				copy(piece[i*size:][:size], records[positions[i]*size:])
			}
		})
		if err := s.write(piece[:len(positions)*size]); err != nil {
			return err
		}
	}
	return nil
}

// read fills data with the whole input.
func (s *fileSort) read(data []byte) error {
	changed := fileError(s.in.Name(), errors.New("its size changed while it was read"))
	for piece := range slices.Chunk(data, filePiece) {
		if _, err := io.ReadFull(s.in, piece); err == io.EOF || err == io.ErrUnexpectedEOF {
			return changed
		} else if err != nil {
			return fileError(s.in.Name(), err)
		}
		s.moved.Add(int64(len(piece)))
	}
	if more, _ := s.in.Read(make([]byte, 1)); more > 0 {
		return changed
	}
	return s.in.Close() // Windows replaces no open file
}

func (s *fileSort) write(data []byte) error {
	s.sorted.Store(int64(s.size))
	for piece := range slices.Chunk(data, filePiece) {
		if _, err := s.out.Write(piece); err != nil {
			return fileError(s.output, err)
		}
		s.moved.Add(int64(len(piece)))
	}
	return nil
}
