package filesort

import (
	"context"
	"iter"
	"maps"
	"math"
	"os"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/internal/workers"
	"github.com/blocksort/blocksort/sorting"
)

// chunkSize is how many bytes are read or written at a time. The progress bar can move after each chunk.
const chunkSize = 16 << 20

// A keyType is the size of one type of key, and the function that reads and sorts a file with such keys. That function
// returns the parts of the output in order. A part is valid only until the next one is asked for.
type keyType struct {
	size int
	sort func(*sorter) (iter.Seq[[]byte], error)
}

var keyTypes = map[string]keyType{
	"uint8": typeOf[uint8](), "uint16": typeOf[uint16](), "uint32": typeOf[uint32](), "uint64": typeOf[uint64](),
	"int8": typeOf[int8](), "int16": typeOf[int16](), "int32": typeOf[int32](), "int64": typeOf[int64](),
	"float32": typeOf[float32](), "float64": typeOf[float64](),
}

func typeOf[K sorting.Key]() keyType {
	return keyType{gpu.SizeOf[K](), func(s *sorter) (iter.Seq[[]byte], error) {
		if s.RecordSize == gpu.SizeOf[K]() {
			return sortKeys[K](s)
		}
		return sortRecords[K](s)
	}}
}

// TypeNames returns the names of the types of key.
func TypeNames() []string { return slices.Sorted(maps.Keys(keyTypes)) }

// KeySize returns the bytes in a key of the named type, or 0 if there is no such type.
func KeySize(typeName string) int { return keyTypes[typeName].size }

// memoryNeeded returns the most bytes of data that the host holds while it sorts a file of this size.
func (j *Job) memoryNeeded(size int64) float64 {
	keySize := KeySize(j.KeyType)
	if j.RecordSize == keySize {
		return 2 * float64(size) // the keys, and the sort's scratch memory
	}
	// Beside the keys that are taken from the records, Argsort holds two copies of the keys and two of their positions.
	perRecord := keySize + 2*(keySize+gpu.SizeOf[int]())
	outputBuffer := min(size, int64(max(chunkSize, j.RecordSize)))
	return float64(size) + float64(size/int64(j.RecordSize))*float64(perRecord) + float64(outputBuffer)
}

// A sorter is a Job that is running.
type sorter struct {
	*Job
	input *os.File
	size  int // of the input

	readOrWritten, sorted atomic.Int64 // bytes, for the progress bar
}

// position is a progress.Position. It counts reading, sorting and writing as a third of the work each.
func (s *sorter) position() (in, out int64) {
	done := (s.readOrWritten.Load() + s.sorted.Load()) / 3
	return done, done
}

// options returns the Job's options, with its direction and with a watcher that counts each chunk that a device sorts.
func (s *sorter) options() []sorting.Option {
	watch := func(step multi.Step, run func() error) error {
		if step.Phase == multi.Sort {
			defer s.sorted.Add(int64(s.size / step.Plan.Chunks))
		}
		return run()
	}
	options := append(slices.Clone(s.Options), config.Watching[sorting.Option](watch))
	if s.Descending {
		options = append(options, sorting.Descending())
	}
	return options
}

// sortKeys sorts a file that holds nothing but keys.
func sortKeys[K sorting.Key](s *sorter) (iter.Seq[[]byte], error) {
	keys := make([]K, s.size/s.RecordSize)
	if err := s.read(gpu.Bytes(keys)); err != nil {
		return nil, err
	}
	keys, nans, zeros := takeTies(keys)
	if err := sorting.Sort(keys, s.options()...); err != nil {
		return nil, err
	}
	// The zeros go back in where the sign changes.
	signChange := sort.Search(len(keys), func(i int) bool { return (keys[i] > 0) != s.Descending })
	numbers := [][]byte{gpu.Bytes(keys[:signChange]), gpu.Bytes(zeros), gpu.Bytes(keys[signChange:])}
	if s.Descending {
		return slices.Values(append(numbers, gpu.Bytes(nans))), nil
	}
	return slices.Values(slices.Insert(numbers, 0, gpu.Bytes(nans))), nil
}

// takeTies moves a float's NaNs and zeros out of keys, and keeps their order. They are the only keys that can be equal
// and still have different bits. Without them sorting.Sort, which is not stable, gives the same bytes as a stable sort,
// and is much faster.
func takeTies[K sorting.Key](keys []K) (rest, nans, zeros []K) {
	if !key.OrderOf[K](false).Float {
		return keys, nil, nil
	}
	// Count first, since a slice that grows by appending leaves its old copies in memory.
	var nanCount, zeroCount int
	for _, k := range keys {
		if k == 0 {
			zeroCount++
		} else if math.IsNaN(float64(k)) {
			nanCount++
		}
	}
	rest = keys[:0]
	nans = make([]K, 0, nanCount)
	zeros = make([]K, 0, zeroCount)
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

// sortRecords sorts only the records' keys. The records are gathered in that order as the output is written.
func sortRecords[K sorting.Key](s *sorter) (iter.Seq[[]byte], error) {
	size := s.RecordSize
	records := make([]byte, s.size)
	if err := s.read(records); err != nil {
		return nil, err
	}
	team := workers.NewTeam(context.Background(), math.MaxInt)
	keys := make([]K, s.size/size)
	team.EachChunk(len(keys), func(_, start, end int) {
		for i := start; i < end; i++ {
			copy(gpu.Bytes(keys[i:i+1]), records[i*size+s.KeyOffset:])
		}
	})
	order, err := sorting.Argsort(keys, s.options()...)
	if err != nil {
		return nil, err
	}
	return func(yield func([]byte) bool) {
		buffer := make([]byte, min(s.size, max(chunkSize, size)))
		for positions := range slices.Chunk(order, max(1, chunkSize/size)) {
			team.EachChunk(len(positions), func(_, start, end int) {
				for i := start; i < end; i++ {
					copy(buffer[i*size:][:size], records[positions[i]*size:])
				}
			})
			if !yield(buffer[:len(positions)*size]) {
				return
			}
		}
	}, nil
}
