package synth

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, seed)) }

// Text returns n bytes of made-up words, a few common and many rare.
func Text(seed uint64, n int) []byte {
	const letters = "eeetttaaooiinnsshhrrdlcumwfgypbvkjxqz"
	const gaps = "          ,.\n"
	r := seeded(seed)
	words := make([][]byte, min(n/8+2, 5000))
	for i := range words {
		words[i] = drawn(r, 1+r.IntN(9), letters)
	}
	choice := rand.NewZipf(r, 1.1, 2, uint64(len(words)-1))
	var text []byte
	for len(text) < n {
		text = append(text, words[choice.Uint64()]...)
		text = append(text, gaps[r.IntN(len(gaps))])
	}
	return text[:n]
}

// DNA returns n random bases, in lines of 80.
func DNA(seed uint64, n int) []byte {
	bases := drawn(seeded(seed), n, "ACGT")
	for i := 80; i < n; i += 81 {
		bases[i] = '\n'
	}
	return bases
}

// Random returns n bytes that do not compress.
func Random(seed uint64, n int) []byte {
	return drawn(seeded(seed), n, string(reference.FirstBytes(256)))
}

// Runs returns n bytes in runs, most of them short and some too long for one byte run.
func Runs(seed uint64, n int) []byte {
	r := seeded(seed)
	var runs []byte
	for len(runs) < n {
		length := 1 + r.IntN(7)
		if r.IntN(16) == 0 {
			length = 1 + r.IntN(600)
		}
		runs = append(runs, bytes.Repeat([]byte{byte(r.IntN(6))}, length)...)
	}
	return runs[:n]
}

// Periodic returns n bytes that repeat a random string of `period` bytes.
func Periodic(seed uint64, n, period int) []byte {
	return bytes.Repeat(Random(seed, period), n/period+1)[:n]
}

// WithCopies returns n bytes in which stretches of up to `longest` bytes are copied from earlier on.
func WithCopies(seed uint64, n, longest int) []byte {
	r := rand.New(rand.NewPCG(seed, 1))
	text := Text(seed, 20)
	for len(text) < n {
		from := r.IntN(len(text))
		text = append(text, text[from:min(from+r.IntN(longest), len(text))]...)
		text = append(text, byte(r.Uint32()))
	}
	return text[:n]
}

// Records returns n bytes of rows that differ only in a few digits, so that many rotations tie.
func Records(seed uint64, n int) []byte {
	r := rand.New(rand.NewPCG(seed, 2))
	var text []byte
	for len(text) < n {
		text = fmt.Appendf(text, "%d\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00%d\xff\xff\xff\xff\xff\xff\xff\xff\xff", r.IntN(3), r.IntN(40))
	}
	return text[:n]
}

// Fibonacci returns n bytes of the Fibonacci word, which repeats itself at every scale and has no period.
func Fibonacci(n int) []byte {
	previous, text := []byte("a"), []byte("ab")
	for len(text) < n {
		previous, text = text, slices.Concat(text, previous)
	}
	return text[:n]
}

// SpellingMagic returns bytes whose symbol map spells a block's magic number, from the bit of the byte value `first` on.
// first is at most 208.
func SpellingMagic(first int) (data []byte) {
	for value := range 256 {
		bit := format.MagicBits - 1 - (value - first)
		if bit < 0 || bit >= format.MagicBits || uint64(format.BlockMagic)>>bit&1 == 1 {
			data = append(data, byte(value))
		}
	}
	return data
}

// drawn returns n bytes, each picked at random from a string.
func drawn(r *rand.Rand, n int, from string) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = from[r.IntN(len(from))]
	}
	return data
}
