package synth

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

func sampleCases() []Case {
	return []Case{
		good("one byte", FromData([]byte("x"))),
		good("text", textBlock(1, 5000)),
		good("dna", FromData(DNA(1, 5000))),
		good("random bytes", FromData(Random(1, 3000))),
		good("runs", FromData(Runs(1, 8000))),
		good("all 256 byte values", FromData(reference.FirstBytes(256))),
		good("byte values in the map but not in the block", FromSymbols(reference.FirstBytes(256), []uint16{2, 3, 0, 2, 3}, 1)),
		compress(Text(2, 100_500), 1).as(Good, "two blocks at level 1"),
		compress(slices.Concat(Text(3, 90_000), DNA(3, 60_000), Runs(3, 200_000), Random(3, 70_000)), 2).
			as(Good, "two mixed blocks at level 2"),
	}
}

func headerCases() []Case {
	column := Text(4, 1000)
	selectors := func(n int) *BlockSpec {
		return edited(func(b *BlockSpec) {
			b.Selectors = append(b.Selectors, drawn(seeded(1), n-len(b.Selectors), "\x00\x01")...)
		})
	}
	return []Case{
		good("origin in the first row", FromColumn(column, 0)),
		good("origin in the last row", FromColumn(column, len(column)-1)),
		damaged("origin one past the last row", edited(func(b *BlockSpec) { b.Origin = len(b.Output) })),
		damaged("origin of all ones", edited(func(b *BlockSpec) { b.Origin = 1<<format.OriginBits - 1 })),
		damaged("empty symbol map", FromSymbols(nil, []uint16{0}, 0)),
		damaged("block with no bytes", FromSymbols([]byte("a"), nil, 0)),
		damaged("1 table", edited(func(b *BlockSpec) { b.FitTables(1) })),
		good("2 tables", edited(func(b *BlockSpec) { b.FitTables(2) })),
		good("6 tables", edited(func(b *BlockSpec) { b.FitTables(6) })),
		damaged("7 tables", edited(func(b *BlockSpec) { b.FitTables(7) })),
		good("18002 selectors", selectors(18_002)),
		good("18003 selectors", selectors(18_003)),
		good("32767 selectors", selectors(format.MaxSelectors)),
		damaged("no selectors", edited(func(b *BlockSpec) { b.Selectors = nil })),
		damaged("one selector too few", edited(func(b *BlockSpec) {
			b.FlatTables(8)
			b.Selectors = b.Selectors[1:]
		})),
		damaged("surplus selector names no table", edited(func(b *BlockSpec) {
			b.Selectors = append(b.Selectors, byte(len(b.Lengths)))
		})),
		good("end of block closes a group", symbolBlock(reference.FirstBytes(20), 4*format.GroupSize-1)),
		good("end of block opens a group", symbolBlock(reference.FirstBytes(20), 4*format.GroupSize)),
		damaged("end of block opens a group that has no selector", func() *BlockSpec {
			b := symbolBlock(reference.FirstBytes(20), 4*format.GroupSize).FlatTables(5)
			b.Selectors = b.Selectors[1:]
			return b
		}()),
	}
}

// symbolBlock returns a block of n random symbols, none of them a run's digit.
func symbolBlock(alphabet []byte, n int) *BlockSpec {
	r := seeded(uint64(n))
	symbols := make([]uint16, n)
	for i := range symbols {
		symbols[i] = uint16(2 + r.IntN(len(alphabet)-1))
	}
	return FromSymbols(alphabet, symbols, n/2)
}

func tableCases() []Case {
	// unused gives the table that is never selected this length, from the symbol `from` on.
	unused := func(length byte, from int) *BlockSpec {
		return edited(func(b *BlockSpec) {
			for i := range b.FlatTables(8).Lengths[1][from:] {
				b.Lengths[1][from+i] = length
			}
		})
	}
	// padded pads the code lengths to about size bytes. A pair of steps takes half a byte.
	padded := func(size int) *BlockSpec {
		return edited(func(b *BlockSpec) { b.Padding = 2 * size / (len(b.Lengths) * len(b.Lengths[0])) })
	}
	everyLength := symbolBlock(reference.FirstBytes(19), 1500).FlatTables(format.MaxCodeLength)
	copy(everyLength.Lengths[0], reference.FirstBytes(format.MaxCodeLength + 1)[1:])

	// Both tables have five symbols, and room for four codes of 2 bits. In the first, the symbol without a code is 0,
	// which is not used. In the second it is the end-of-block symbol.
	overfull := FromSymbols([]byte("abc"), slices.Repeat([]uint16{2, 3, 1, 3, 2, 2}, 40), 7).FlatTables(2)
	overfull.Lengths[0][0] = 3
	endless := FromSymbols([]byte("abc"), slices.Repeat([]uint16{2, 3}, 40), 7).FlatTables(2)

	return []Case{
		good("codes of every length", everyLength),
		good("incomplete code, half unused", symbolBlock(reference.FirstBytes(30), 1000).FlatTables(6)),
		good("incomplete code, all of 20 bits", edited(func(b *BlockSpec) { b.FlatTables(format.MaxCodeLength) })),
		good("full block of 20-bit codes", symbolBlock(reference.FirstBytes(200), format.MaxLength).FlatTables(format.MaxCodeLength)),
		gapCase(),
		good("unused table is incomplete", unused(format.MaxCodeLength, 0)),
		good("unused table is over-full", unused(1, 0)),
		good("used table is over-full", overfull),
		damaged("over-full table has no code for the end of the block", endless),
		damaged("unused table starts at length 0", unused(0, 0)),
		damaged("unused table starts at length 21", unused(21, 0)),
		damaged("unused table steps to length 0", unused(0, 5)),
		damaged("unused table steps to length 21", unused(21, 5)),
		damaged("length steps to 21 and back", edited(func(b *BlockSpec) { b.FlatTables(format.MaxCodeLength).Padding = 1 })),
		dipCase(),
		good("length steps padded", padded(200)),
		good("length steps padded to 100 kB", padded(100_000)),
		good("length steps padded to 3 MB", padded(3_000_000)),
		damaged(OverOurLimit, padded(format.MaxCompressed+1000)),
	}
}

// OverOurLimit names the one Case that bzip2 accepts and we refuse.
const OverOurLimit = "block of over 8 MiB"

// gapCase has a table whose codes all start with 0, and flips the first bit of one code in the block.
func gapCase() Case {
	b := symbolBlock(reference.FirstBytes(30), 1000).FlatTables(6)
	s := NewStream(format.MaxLevel).Add(b)
	bit := s.Len() - 6*500
	s.Output = nil
	return s.End().as(Damaged, "bits fall in an incomplete code's gap").flipped(bit)
}

// dipCase has a code length that passes through 0. It swaps a pair of padding steps that start at length 1, so that
// they go down and then up.
func dipCase() Case {
	b := FromData([]byte("a")).FlatTables(2)
	b.Lengths[1], b.Padding = []byte{2, 1, 2}, 1
	// The header ends with the last length: its padding, a step up and a zero.
	padding := 8*len("BZh9") + b.headerBits() - 7
	s := NewStream(format.MaxLevel).Add(b).End()
	s.Output = nil
	return s.as(Damaged, "length steps to 0 and back").flipped(padding + 1).flipped(padding + 3)
}

// flipped returns c with one bit of its Data flipped.
func (c Case) flipped(bit int) Case {
	c.Data = bytes.Clone(c.Data)
	c.Data[bit/8] ^= 0x80 >> (bit % 8)
	return c
}

func lengthCases() []Case {
	zeroRuns := func(runs, length int) *BlockSpec {
		return FromSymbols([]byte("ab"), slices.Repeat(append(reference.AppendZeroRun(nil, length), 2), runs), 0)
	}
	digits := func(n int) *BlockSpec { return FromSymbols([]byte("ab"), append(make([]uint16, n), 1, 2), 0) }
	cases := []Case{
		damaged("zero run of 20 digits", digits(19)),
		damaged("zero run of 2 to the 32", digits(31)),
		damaged("zero run of 2 to the 64", digits(63)),
		damaged("zero runs that add up to just over 2 to the 32", zeroRuns(1<<13+1, 1<<19-1)).large(),
		good("zero run of 19 digits", FromColumn(append(bytes.Repeat([]byte{0}, 600_000), 1), 5)),
		damaged("one byte too long for level 9", periodicBlock([]byte("ab"), 450_000).grown()).large(),
		damagedAt(1, "one byte too long for level 1", periodicBlock([]byte("ab"), 50_000).grown().Mend()),
		good("origin in row 899999", FromColumn(Text(5, format.MaxLength), format.MaxLength-1)),
	}
	for _, level := range []int{1, 4, 9} {
		full := FromColumn(DNA(uint64(level), level*format.LevelBytes), 1234)
		cases = append(cases, NewStream(level).Add(full, textBlock(6, 500)).End().
			as(Good, fmt.Sprintf("longest block of level %d, and another", level)))
	}
	long := periodicBlock([]byte("abc"), 50_000)
	second := NewStream(9).Add(long).End().Begin(1).Add(long).End().as(Damaged, "block too long for the second stream's level")
	second.Want = long.Output
	return append(cases, second)
}

// grown adds one byte to b's last column, and returns b.
func (b *BlockSpec) grown() *BlockSpec {
	b.Symbols = append(b.Symbols, 2)
	return b.FitTables(len(b.Lengths))
}

func (c Case) large() Case {
	c.Large = true
	return c
}
