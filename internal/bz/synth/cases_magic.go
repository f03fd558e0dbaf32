package synth

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// magicCases hide magic numbers, and whole streams, inside good blocks.
func magicCases() []Case {
	var cases []Case
	add := func(name string, blocks ...*BlockSpec) {
		cases = append(cases, good(name, append(blocks, textBlock(1, 200))...))
	}
	for _, magic := range []struct {
		name  string
		value uint64
	}{{"block magic", format.BlockMagic}, {"end magic", format.EndMagic}} {
		for _, n := range []int{1, 2, 7, 2000} {
			add(fmt.Sprintf("%s in the symbols, %d times", magic.name, n), hideInSymbols(repeatMagic(magic.value, n)))
		}
		for _, n := range []int{1, 1000} {
			add(fmt.Sprintf("%s in the selectors, %d times", magic.name, n), hideInSelectors(magic.value, n))
		}
		add(magic.name+" in the symbol maps", hideInMap(magic.value, 300), hideInMap(magic.value, 500), hideInMap(magic.value, 700))
	}
	add("stream header in the symbols", hideInSymbols(hideableStream()[:len("BZh9")+format.MagicBits/8]))
	add("valid stream in the symbols", HidingStreams(1))
	add("50 valid streams in the symbols", HidingStreams(50))
	return cases
}
