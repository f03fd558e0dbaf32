package synth

import (
	"slices"
	"sync"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// A Verdict is what a decoder should make of a file.
type Verdict int

// The verdicts.
const (
	Good      Verdict = iota
	Trailing          // good streams, and then other data
	Truncated         // the file ends too soon
	NotBzip2          // the first four bytes open no stream
	Damaged
)

func (v Verdict) String() string {
	return [...]string{"good", "trailing data", "truncated", "not bzip2", "damaged"}[v]
}

// A Case is a file and what it should decode to.
type Case struct {
	Name       string
	Data       []byte
	Want       []byte // the output of every good block, up to any damage
	Verdict    Verdict
	LeftToHost bool // a device may leave one of its blocks to the host
	Large      bool // too slow for a simulated device
}

// A device may leave a block to the host if it passes one of these limits, which the decoder's own must not be below.
const (
	ordinaryHeaderBytes = 32 << 10
	ordinaryFalseMagics = 7
)

// A Case is Large if its file, or the output of one of its blocks, has more bytes than this.
const largeBytes = 20_000

// Cases returns a file for each rule of the format, and for each way to break
// one. Every call returns the same memory, which must not be changed.
func Cases() []Case { return allCases() }

var allCases = sync.OnceValue(func() []Case {
	kinds := []func() []Case{
		sampleCases, headerCases, tableCases, lengthCases, cycleCases, runCases, expansionCases,
		randomisedCases, magicCases, streamCases, trailingCases, truncatedCases, damagedCases,
	}
	cases := make([][]Case, len(kinds))
	var group sync.WaitGroup
	for i, kind := range kinds {
		group.Go(func() { cases[i] = kind() })
	}
	group.Wait()
	return slices.Concat(cases...)
})

// mayBeLeftToHost reports whether a device need not decode b, which was written from the bit `start` to the end of
// data.
func mayBeLeftToHost(b *BlockSpec, data []byte, start int) bool {
	magics := 0
	for bit, ok := format.FindMagic(data, start+1); ok; bit, ok = format.FindMagic(data, bit+1) {
		magics++
	}
	return b.Randomised || b.headerBits() > 8*ordinaryHeaderBytes || len(data)-start/8 > format.MaxOrdinaryCompressed ||
		magics > ordinaryFalseMagics || slices.ContainsFunc(b.Lengths, isOverfull)
}

// isOverfull reports whether a table asks for more codes than there are. Unlike format.Code, it takes any lengths.
func isOverfull(lengths []byte) bool {
	space := 0
	for _, length := range lengths {
		space += 1 << format.MaxCodeLength >> length
	}
	return space > 1<<format.MaxCodeLength
}

// as returns the file so far as a Case that should decode to all of s.Output.
func (s *Stream) as(verdict Verdict, name string) Case {
	data := s.Bytes()
	return Case{
		Name: name, Data: data, Want: s.Output, Verdict: verdict,
		LeftToHost: s.leftToHost, Large: s.large || len(data) > largeBytes,
	}
}

// good returns a Good case of one stream that has these blocks.
func good(name string, blocks ...*BlockSpec) Case {
	return NewStream(format.MaxLevel).Add(blocks...).End().as(Good, name)
}

// damaged returns a Case in which a bad block lies between two good ones.
func damaged(name string, bad *BlockSpec) Case { return damagedAt(format.MaxLevel, name, bad) }

func damagedAt(level int, name string, bad *BlockSpec) Case {
	first := textBlock(1, 100)
	c := NewStream(level).Add(first, bad, textBlock(2, 100)).End().as(Damaged, name)
	c.Want = first.Output
	return c
}

func textBlock(seed uint64, n int) *BlockSpec { return FromData(Text(seed, n)) }

// edited returns a block of text, changed by edit.
func edited(edit func(b *BlockSpec)) *BlockSpec {
	b := textBlock(3, 1000)
	edit(b)
	return b
}
