package schedule

import (
	"io"
	"math/rand/v2"
	"slices"
)

// A fakeBlock is a real block of a fakeFile.
type fakeBlock struct {
	start, end int64 // in bits
	size       int64
}

const (
	maxBlockBytes = 100_000
	maxBlockSize  = 2_000_000
)

// A fakeFile is an Input that has the positions of magic numbers, and no bytes.
type fakeFile struct {
	blocks     []fakeBlock
	candidates []int64 // real and false
	magics     []int64 // the candidates, and the ends of streams
	length     int64

	size, window int64 // what has been read, and how far ahead
	ended        bool
}

func newFakeFile(r *rand.Rand) *fakeFile {
	f, bit := new(fakeFile), int64(32)
	for range 1 + r.IntN(60) {
		b := fakeBlock{bit, bit + 200 + r.Int64N(8*maxBlockBytes>>r.IntN(12)), 1 + r.Int64N(maxBlockSize>>r.IntN(16))}
		f.blocks = append(f.blocks, b)
		for at := b.start; at < b.end-48; at += 48 + r.Int64N(4*(b.end-b.start)) {
			f.candidates, f.magics = append(f.candidates, at), append(f.magics, at)
		}
		bit = b.end
		for r.IntN(4) == 0 { // a stream ends, and another begins
			f.magics = append(f.magics, bit)
			bit = (bit+80+7)/8*8 + 32
		}
	}
	f.magics = append(f.magics, bit)
	f.length = (bit + 80 + 7) / 8
	return f
}

func (f *fakeFile) Extent() (size int64, end error) {
	if f.ended {
		return f.size, io.EOF
	}
	return f.size, nil
}

func (f *fakeFile) ReadAhead() int64 { return f.window }

func (f *fakeFile) CompleteBefore(_, _ int64) int64 {
	if f.ended {
		return f.size * 8
	}
	if arrived := between(f.magics, 0, f.size*8-47); len(arrived) > 0 {
		return arrived[len(arrived)-1]
	}
	return 0
}

func (f *fakeFile) FirstCandidate(from, before int64) (start, end int64, ok bool) {
	found := between(f.candidates, from, before)
	if len(found) == 0 {
		return 0, 0, false
	}
	return found[0], between(f.magics, found[0]+1, f.length*8)[0], true
}

// grow reads so many more bytes, or finds the end.
func (f *fakeFile) grow(bytes int64) {
	f.ended = f.size == f.length
	f.size = min(f.size+bytes, f.length)
}

// outputOf returns the size of a candidate's output, which is 0 for a false one.
func (f *fakeFile) outputOf(candidate int64) int64 {
	if i := slices.IndexFunc(f.blocks, func(b fakeBlock) bool { return b.start == candidate }); i >= 0 {
		return f.blocks[i].size
	}
	return 0
}

// between returns the sorted bits that lie in [from, to).
func between(bits []int64, from, to int64) []int64 {
	i, _ := slices.BinarySearch(bits, from)
	j, _ := slices.BinarySearch(bits, to)
	return bits[i:max(i, j)]
}
