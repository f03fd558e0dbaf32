// Package input makes the keys that sorts are tested and timed on.
//
// A [Distribution] is one of the artificial inputs of the literature. Its keys are the same for the same seed on every
// machine, and bench/cub.cu makes the same ones. A [Set] is like the keys of real programs.
package input

import (
	"math"
	"math/bits"
	"runtime"
	"sync"

	"github.com/blocksort/blocksort/internal/sort/key"
)

// A Distribution is a kind of input.
type Distribution struct {
	Name string
	// fraction says where key i of n lies in the range of its type, as a fraction of 2^64.
	fraction func(i, n uint64, random *generator) uint64
	// lowBits, if not zero, confines an integer to that many bits.
	lowBits int
}

// The bucketed and staggered inputs of Helman, Bader and JáJá cut the array and the range of keys into a section for
// each processor. We use 128.
const (
	sectionBits = 7
	sections    = 1 << sectionBits
)

// Distributions lists every kind of input, uniform first.
var Distributions = []Distribution{
	{Name: "uniform", fraction: func(_, _ uint64, r *generator) uint64 { return r.next() }},
	{Name: "gaussian", fraction: func(_, _ uint64, r *generator) uint64 {
		return r.next()/4 + r.next()/4 + r.next()/4 + r.next()/4
	}},
	{Name: "zero", fraction: func(_, _ uint64, _ *generator) uint64 { return 0 }},
	{Name: "sorted", fraction: rising},
	{Name: "reversed", fraction: func(i, n uint64, r *generator) uint64 { return ^rising(i, n, r) }},
	{Name: "nearly-sorted", fraction: func(i, n uint64, r *generator) uint64 {
		if r.next()%100 == 0 {
			return r.next()
		}
		return rising(i, n, r)
	}},
	{Name: "bucketed", fraction: func(i, n uint64, r *generator) uint64 {
		return inSection(i*sections*sections/n%sections, r)
	}},
	{Name: "staggered", fraction: func(i, n uint64, r *generator) uint64 {
		section := i * sections / n
		if section < sections/2 {
			return inSection(2*section+1, r)
		}
		return inSection(2*section-sections, r)
	}},
	// This picks one of 24 powers of two, and then a number between it and the next. So the k-th commonest key has a
	// frequency of about 1/k.
	{Name: "zipf", fraction: func(_, _ uint64, r *generator) uint64 {
		power := uint64(1) << (r.next() % 24)
		return scramble(power + r.next()%power)
	}},
	{Name: "few-distinct", fraction: func(_, _ uint64, r *generator) uint64 { return scramble(r.next() % 16) }},
	{Name: "narrow", fraction: func(_, _ uint64, r *generator) uint64 { return r.next() }, lowBits: 24},
	{Name: "low-entropy", fraction: func(_, _ uint64, r *generator) uint64 {
		first, second := r.next(), r.next()
		return first & second & r.next()
	}},
}

// Uniform is the distribution of the headline figures.
var Uniform = Distributions[0]

// rising returns a random fraction in the i-th of n equal intervals.
func rising(i, n uint64, r *generator) uint64 {
	step := math.MaxUint64 / n
	return i*step + r.next()%step
}

func inSection(section uint64, r *generator) uint64 {
	return section<<(64-sectionBits) | r.next()>>sectionBits
}

// A generator is the random number generator SplitMix64. Each key has its own, so keys can be made in any order.
type generator uint64

func (s *generator) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	return scramble(uint64(*s))
}

func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Make returns n keys. Integers span their type, and floats lie between -1 and 1.
func Make[K key.Key](d Distribution, n int, seed uint64) []K {
	const leastChunkLen = 1 << 16
	keys, order := make([]K, n), key.OrderOf[K](false)
	chunkLen := max(n/runtime.GOMAXPROCS(0)+1, leastChunkLen)
	var workers sync.WaitGroup
	for start := 0; start < n; start += chunkLen {
		workers.Go(func() {
			var random generator
			for i := start; i < min(start+chunkLen, n); i++ {
				random = generator(scramble(bits.RotateLeft64(seed, 40) + uint64(i)))
				keys[i] = keyAt[K](d.fraction(uint64(i), uint64(n), &random), order, d.lowBits)
			}
		})
	}
	workers.Wait()
	return keys
}

// keyAt returns the key at a fraction of its type's range. With lowBits, the key has only that many bits, and at most 6
// for each of its bytes.
func keyAt[K key.Key](fraction uint64, order key.Order, lowBits int) K {
	switch {
	case lowBits > 0:
		return K(fraction >> (64 - min(lowBits, 6*order.Size)))
	case order.Float:
		return K(float64(int64(fraction^1<<63)) / (1 << 63))
	}
	return K(fraction>>(64-8*order.Size) ^ order.Flip())
}

// PowerLaw stands for segments of many lengths, where a width is expected. One in x of them has at least x keys, and none
// has over 2^20.
const PowerLaw = 0

// Offsets cuts n keys into segments of one width, or of PowerLaw. It returns each one's start, and then n. bench/cub.cu
// makes the same.
func Offsets(width, n int) []int {
	const longestBits = 20
	offsets := []int{0}
	for start := 0; start < n; {
		length := width
		if width == PowerLaw {
			length = 1 << longestBits / int(scramble(uint64(len(offsets)))>>(64-longestBits)+1)
		}
		start += min(length, n-start)
		offsets = append(offsets, start)
	}
	return offsets
}
