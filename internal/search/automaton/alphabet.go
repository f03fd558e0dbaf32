package automaton

import (
	"slices"
	"unicode/utf8"
)

// An alphabet turns bytes into the characters that a program reads. It reads UTF-8 as package regexp does: each byte
// that is not part of a valid sequence is one U+FFFD.
//
// Characters that no instruction tells apart are one symbol, and bytes that always have the same effect are one class.
type alphabet struct {
	chars    []rune // one of each symbol, in order
	invalid  symbol // of U+FFFD
	prefixes []prefix

	first   [256]reading // what a byte means where a character starts
	classOf [256]uint8
	bytes   []byte // one of each class
}

// A symbol is the number of a set of characters that the program treats alike.
type symbol int32

// A reading is what a byte does to the bytes before it: it completes a symbol, makes a longer prefix, or neither.
type reading struct {
	complete bool
	number   int32 // of the symbol if complete, and otherwise of the prefix, which is noPrefix for neither
}

const (
	noPrefix         = 0
	continuationBits = 6
	continuations    = 1 << continuationBits
	continuationTag  = 0x80 // of a byte that continues a UTF-8 sequence
)

// A prefix stands for all the unfinished UTF-8 sequences whose continuations give the same symbols.
type prefix struct {
	prefixKey
	chars []rune // those of alphabet.chars that it may turn out to be, in order
}

type prefixKey struct {
	length int // in bytes
	next   [continuations]reading
}

// read returns what a byte means after a prefix.
func (a *alphabet) read(after int32, b byte) reading {
	switch {
	case after == noPrefix:
		return a.first[b]
	case utf8.RuneStart(b):
		return reading{}
	}
	return a.prefixes[after].next[b-continuationTag]
}

func newAlphabet(p *program, byBytes bool, terminator byte) *alphabet {
	b := alphabetBuilder{alphabet: &alphabet{prefixes: make([]prefix, 1)}, numbers: map[prefixKey]int32{}}
	b.findSymbols(p.distinctions())
	b.invalid = b.symbolOf(utf8.RuneError)
	for i := range b.first {
		b.first[i] = b.readFirst(byte(i), byBytes)
	}
	b.findClasses(terminator)
	return b.alphabet
}

type alphabetBuilder struct {
	*alphabet
	starts  []rune   // of the ranges that no set cuts, in order
	symbols []symbol // of each of those ranges
	numbers map[prefixKey]int32
}

func (b *alphabetBuilder) findSymbols(sets []charSet) {
	for _, set := range sets {
		for i := 0; i < len(set); i += 2 {
			b.starts = append(b.starts, set[i], set[i+1]+1)
		}
	}
	slices.Sort(b.starts)
	b.starts = slices.Compact(b.starts)

	// All ranges start in one group. Each set splits every group in two: its ranges inside the set get a new number.
	groups, used := make([]int, len(b.starts)), 0
	for _, set := range sets {
		inside := map[int]int{}
		for i := 0; i < len(set); i += 2 {
			for r := b.rangeOf(set[i]); b.starts[r] <= set[i+1]; r++ {
				if inside[groups[r]] == 0 {
					used++
					inside[groups[r]] = used
				}
				groups[r] = inside[groups[r]]
			}
		}
	}

	symbols := map[int]symbol{}
	for r, group := range groups[:len(groups)-1] { // the last start is past all characters
		if _, known := symbols[group]; !known {
			symbols[group] = symbol(len(b.chars))
			b.chars = append(b.chars, b.starts[r])
		}
		b.symbols = append(b.symbols, symbols[group])
	}
}

func (b *alphabetBuilder) rangeOf(char rune) int {
	next, _ := slices.BinarySearch(b.starts, char+1)
	return next - 1
}

func (b *alphabetBuilder) symbolOf(char rune) symbol { return b.symbols[b.rangeOf(char)] }

func (b *alphabetBuilder) readFirst(first byte, byBytes bool) reading {
	if byBytes || first < utf8.RuneSelf {
		return reading{true, int32(b.symbolOf(rune(first)))}
	}
	if utf8.FullRune([]byte{first}) { // no sequence starts with it
		return reading{true, int32(b.invalid)}
	}
	return b.readSequence([]byte{first})
}

// readSequence returns the reading of the last byte of a sequence, whose earlier bytes are a prefix.
func (b *alphabetBuilder) readSequence(sequence []byte) reading {
	if utf8.FullRune(sequence) {
		if char, size := utf8.DecodeRune(sequence); size > 1 {
			return reading{true, int32(b.symbolOf(char))}
		}
		return reading{}
	}
	key, uniform := prefixKey{length: len(sequence)}, b.isUniform(sequence)
	for i := range key.next {
		if uniform && i > 0 {
			key.next[i] = key.next[0]
		} else {
			key.next[i] = b.readSequence(append(slices.Clip(sequence), continuationTag+byte(i)))
		}
	}
	if b.numbers[key] == noPrefix {
		b.numbers[key] = int32(len(b.prefixes))
		b.prefixes = append(b.prefixes, prefix{key, b.outcomes(&key)})
	}
	return reading{false, b.numbers[key]}
}

// isUniform reports whether all ways to continue a prefix are valid, and within one range. That is true of most, which
// saves trying a million characters.
func (b *alphabetBuilder) isUniform(sequence []byte) bool {
	const least, most = continuationTag, continuationTag + continuations - 1
	low, lowSize := utf8.DecodeRune(append(slices.Clip(sequence), least, least, least))
	high, highSize := utf8.DecodeRune(append(slices.Clip(sequence), most, most, most))
	return lowSize > 1 && highSize > 1 && b.rangeOf(low) == b.rangeOf(high)
}

func (b *alphabetBuilder) outcomes(key *prefixKey) []rune {
	chars := []rune{b.chars[b.invalid]}
	for _, next := range key.next {
		if next.complete {
			chars = append(chars, b.chars[next.number])
		} else {
			chars = append(chars, b.prefixes[next.number].chars...)
		}
	}
	slices.Sort(chars)
	return slices.Clone(slices.Compact(chars))
}

func (b *alphabetBuilder) findClasses(terminator byte) {
	for i := range b.classOf {
		class := slices.IndexFunc(b.bytes, func(other byte) bool {
			return other != terminator && byte(i) != terminator && b.readAlike(other, byte(i))
		})
		if class < 0 {
			class = len(b.bytes)
			b.bytes = append(b.bytes, byte(i))
		}
		b.classOf[i] = uint8(class)
	}
}

func (b *alphabetBuilder) readAlike(x, y byte) bool {
	for after := range int32(len(b.prefixes)) {
		if b.read(after, x) != b.read(after, y) {
			return false
		}
	}
	return true
}
