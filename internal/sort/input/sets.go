package input

import (
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// A Set is a kind of key that real programs sort. No set is grown by repetition, which would invent duplicates.
type Set struct {
	Name string
	// File is the file of bench/corpus that the keys are drawn from, or "" if they need none.
	File string

	float bool // the keys are the bits of float64s
	// narrow makes a key of 4 bytes from one of 8. It is nil if the set has only keys of 8 bytes.
	narrow func(uint64) uint32
	// prepare returns the filler of a set of n keys. It gets the contents of File.
	prepare func(file []byte, n int) (filler, error)
}

// A filler makes one chunk of a set: the keys from position `first` on.
type filler func(chunk []uint64, first int, random *rand.Rand)

// setChunkLen is how many keys are made from one seed. It is a multiple of kmersPerRead and of burstLen.
const setChunkLen = 3840

// Sets lists the realistic sets.
var Sets = []Set{
	{Name: "kmers", File: "dna", prepare: prepareKmers},
	{Name: "text", File: "text", prepare: prepareText},
	{Name: "source", File: "linux", prepare: prepareSource},
	{Name: "times", prepare: func([]byte, int) (filler, error) { return fillTimes, nil }},
	{Name: "prices", prepare: independent(price), float: true, narrow: toFloat32},
	{Name: "normal", prepare: independent(normal), float: true, narrow: toFloat32},
	{Name: "morton", prepare: prepareMorton, narrow: func(code uint64) uint32 { return uint32(code >> (3 * (mortonBits - 10))) }},
	{Name: "edges", prepare: independent(edge), narrow: highHalf},
	{Name: "ids", prepare: independent(hashedID), narrow: highHalf},
}

func highHalf(x uint64) uint32     { return uint32(x >> 32) }
func toFloat32(bits uint64) uint32 { return math.Float32bits(float32(math.Float64frombits(bits))) }

// independent prepares a set whose keys are drawn one by one.
func independent(draw func(*rand.Rand) uint64) func([]byte, int) (filler, error) {
	return func([]byte, int) (filler, error) { return drawEach(draw), nil }
}

func drawEach(draw func(*rand.Rand) uint64) filler {
	return func(chunk []uint64, _ int, random *rand.Rand) {
		for i := range chunk {
			chunk[i] = draw(random)
		}
	}
}

// Has reports whether the set has keys of a type. Every set has integers of 8 bytes.
func (s Set) Has(order key.Order) bool {
	return (order.Size == 8 || order.Size == 4 && s.narrow != nil) && (s.float || !order.Float)
}

// MakeSet returns n keys of a set. A set of floats gives integers that sort as those floats do. The corpus may be nil if
// the set has no File.
func MakeSet[K key.Key](s Set, n int, corpus fs.FS) ([]K, error) {
	order := key.OrderOf[K](false)
	if !s.Has(order) {
		return nil, fmt.Errorf("the set %s has no keys of the type %T", s.Name, K(0))
	}
	fill, err := s.filler(n, corpus)
	if err != nil {
		return nil, fmt.Errorf("the set %s: %w", s.Name, err)
	}
	keys := make([]K, n)
	eachChunk(n, func(first, end int, random *rand.Rand) {
		var wide [setChunkLen]uint64
		fill(wide[:end-first], first, random)
		if order.Size == 8 {
			convert(s, order, key.Bits[uint64](keys[first:end]), wide[:], func(x uint64) uint64 { return x })
		} else {
			convert(s, order, key.Bits[uint32](keys[first:end]), wide[:], s.narrow)
		}
	})
	return keys, nil
}

func (s Set) filler(n int, corpus fs.FS) (filler, error) {
	if s.File == "" {
		return s.prepare(nil, n)
	}
	if corpus == nil {
		return nil, fmt.Errorf("it needs a corpus with the file %s", s.File)
	}
	file, err := fs.ReadFile(corpus, s.File)
	if err != nil {
		return nil, err
	}
	return s.prepare(file, n)
}

// convert fills keys with the bits of keys of the wanted type, which sort as the set's own do.
func convert[C uint32 | uint64](s Set, wanted key.Order, keys []C, wide []uint64, resize func(uint64) C) {
	from, to := key.MapOf[C](key.Order{Size: wanted.Size, Float: s.float}), key.MapOf[C](wanted)
	for i := range keys {
		keys[i] = to.Decode(from.Encode(resize(wide[i])))
	}
}

// eachChunk cuts n positions into chunks, and calls do for each, on all cores. A chunk's random numbers depend only on
// its position.
func eachChunk(n int, do func(first, end int, random *rand.Rand)) {
	chunks, threads := gpu.DivideUp(n, setChunkLen), runtime.GOMAXPROCS(0)
	var workers sync.WaitGroup
	for thread := range threads {
		workers.Go(func() {
			for chunk := thread * chunks / threads; chunk < (thread+1)*chunks/threads; chunk++ {
				first := chunk * setChunkLen
				do(first, min(first+setChunkLen, n), seeded(uint64(chunk)))
			}
		})
	}
	workers.Wait()
}

func seeded(seed uint64) *rand.Rand {
	source := generator(scramble(seed))
	return rand.New(&source)
}

// Uint64 makes a generator a [rand.Source].
func (s *generator) Uint64() uint64 { return s.next() }
