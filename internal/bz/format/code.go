package format

// A Code is a canonical Huffman code. Codes are given out in order of length, and within a length in order of symbol,
// counting up from zero. bzip2 accepts any lengths: if they leave codes unused, those match nothing, and if they ask
// for more codes than there are, the last symbols get none.
type Code struct {
	// Limit[n] is the number at which the codes of up to n bits end, when each code is padded with zeros to
	// MaxCodeLength bits. It is at most 1<<MaxCodeLength.
	Limit [MaxCodeLength + 1]uint32
	// First[n] is the index in Symbols of the first symbol of n bits.
	First [MaxCodeLength + 2]uint16
	// Symbols are in the order of their codes.
	Symbols [MaxTableSymbols]uint16
	// Overfull says that some symbols got no code.
	Overfull bool
}

// Init makes c the code with the given lengths, each from 1 to MaxCodeLength.
func (c *Code) Init(lengths []byte) {
	var count [MaxCodeLength + 1]uint16
	for _, n := range lengths {
		count[n]++
	}
	space := uint32(0)
	for n := 1; n <= MaxCodeLength; n++ {
		space += uint32(count[n]) << (MaxCodeLength - n)
		c.Limit[n] = min(space, 1<<MaxCodeLength)
		c.First[n+1] = c.First[n] + count[n]
	}
	c.Overfull = space > 1<<MaxCodeLength
	next := c.First
	for symbol, n := range lengths {
		c.Symbols[next[n]] = uint16(symbol)
		next[n]++
	}
}

// Match takes the next MaxCodeLength bits of the input, and returns the symbol and the length of the code that they
// start with. The length is 0 if no code matches.
func (c *Code) Match(window uint32) (symbol uint16, length int) {
	for n := 1; n <= MaxCodeLength; n++ {
		if window < c.Limit[n] {
			rank := (window - c.Limit[n-1]) >> (MaxCodeLength - n)
			return c.Symbols[uint32(c.First[n])+rank], n
		}
	}
	return 0, 0
}
