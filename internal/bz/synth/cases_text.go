package synth

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// periodicBlock returns the block whose text is period, so many times. Each of
// the period's rotations fills that many rows, so there is no need to sort them all.
func periodicBlock(period []byte, times int) *BlockSpec {
	short, origin := reference.BWT(period)
	var column []byte
	for i := range short {
		column = append(column, bytes.Repeat(short[i:i+1], times)...)
	}
	return FromColumn(column, origin*times)
}

func cycleCases() []Case {
	var origins []*BlockSpec
	for row := range 7 {
		b := periodicBlock(Text(1, 100), 7)
		b.Origin += row
		origins = append(origins, b)
	}
	// A column of random bytes has a few cycles, of all sorts of lengths.
	var cycles []*BlockSpec
	for seed := range uint64(6) {
		cycles = append(cycles, FromColumn(Random(seed, 997), 500))
	}
	return []Case{
		good("three equal bytes", FromData([]byte("aaa"))),
		good("period 2", periodicBlock([]byte("ab"), 2000)),
		good("period 2, full block", periodicBlock([]byte("ab"), format.MaxLength/2)),
		good("period 1000", FromData(Periodic(1, 8000, 1000))),
		good("period 1000, full block", periodicBlock(Random(1, 1000), format.MaxLength/1000)),
		good("period 40000", periodicBlock(Text(1, 40_000), 3)),
		good("period 1757, cut short", FromData(Periodic(1, 60_000, 1757))),
		good("periodic but for the last byte", FromData(append(bytes.Repeat([]byte("ab"), 2000), 'c'))),
		good("periodic, from every equivalent origin", origins...),
		good("origin's cycle does not divide the block", cycles...),
		good("origin's cycle does not divide a long block", FromColumn(Random(7, 150_001), 9)),
		good("origin is a cycle of its own", FromColumn(append([]byte{2}, Text(1, 3000)...), 0)),
	}
}

func runCases() []Case {
	text := func(name, text string) Case { return good(name, FromText([]byte(text))) }
	cases := []Case{
		text("run count of 253", "<aaaa\xfd>"),
		text("run count of 255", "<aaaa\xff>"),
		text("run count equals the run's byte", "<aaaaa>"),
		text("run count equals the run's byte, over and over", "\x05\x05\x05\x05\x05\x05\x05\x05\x05\x05\x05\x05\x05\x05\x05\x05\x05>"),
		text("run count equals the next bytes", "aaaabbbb>aaaabbbbb\x02"),
		text("run count is the last byte of the block", "aaaa\x01"),
		text("run count of zero, then the same byte", "aaaa\x00aaaa\x00aaa"),
		good("run of zeros with counts of zero", FromText(make([]byte, 5*600+3))),
		good("run state starts afresh in each block", FromText([]byte("<aaa")), FromText([]byte("aa")), FromText([]byte("aaab"))),
		damaged("block ends before a run's count", encodeText([]byte("<aaaa")).withOutput([]byte("<aaaa"))),
		damaged("block of zeros ends before a run's count", encodeText(make([]byte, 5*600+4)).withOutput(make([]byte, 4*601))),
	}
	for _, n := range []int{4, 5, 255, 256, 258, 259, 260} {
		cases = append(cases, good(fmt.Sprintf("run of %d", n), FromData(fmt.Appendf(nil, "<%s>", bytes.Repeat([]byte("a"), n)))))
	}
	// Runs that start at every offset into a word, a vector or a work-item's share.
	offsets := func(count, longest int) *BlockSpec {
		var data []byte
		for i := range count {
			data = slices.Concat(data, reference.FirstBytes(i%67), bytes.Repeat([]byte{byte(250 + i%3)}, 4+i*i%longest))
		}
		return FromData(data)
	}
	return append(cases, good("runs at every offset", offsets(140, 40)), good("long runs at every offset", offsets(200, 30_000)))
}

func expansionCases() []Case {
	return []Case{
		good("largest expansion", periodicBlock([]byte{0xff}, format.MaxLength)),
		good("blocks that expand among blocks that do not", textBlock(1, 500), FromData(make([]byte, 3_000_000)),
			textBlock(2, 500), periodicBlock([]byte("aaaa\xfbbbbb\xf0cd"), 5000)),
		damaged("wrong CRC on a block that expands", FromData(make([]byte, 3_000_000)).withWrongCRC()),
	}
}

func (b *BlockSpec) withWrongCRC() *BlockSpec {
	b.CRC ^= 1 << 13
	return b
}

func randomisedCases() []Case {
	return []Case{
		good("randomised text", Randomised(Text(1, 5000))),
		good("randomised runs", Randomised(Runs(1, 19_000))),
		good("randomised, and too short to be changed", Randomised(Text(1, 617))),
		good("randomised, with only the last byte changed", Randomised(Text(1, 618))),
		good("randomised, and the table wraps", Randomised(Random(1, 300_000))),
		good("randomised among ordinary blocks", Randomised(Text(1, 2000)), textBlock(2, 2000), Randomised(Text(3, 2000))),
		damaged("randomised flag set by mistake", edited(func(b *BlockSpec) { b.Randomised = true })),
	}
}
