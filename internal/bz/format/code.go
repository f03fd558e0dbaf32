package format

// A Code is a canonical Huffman code. Codes are given out by length, then by
// symbol, counting up from zero. They need not fill the space of codes, and
// where they overfill it the symbols that no longer fit get none.
type Code struct {
	// Limit[n] is where the codes of up to n bits end, with each code padded to
	// MaxCodeLength bits. It is at most 1<<MaxCodeLength.
	Limit [MaxCodeLength + 1]uint32
	// First[n] is the index in Symbols of the first symbol of n bits.
	First [MaxCodeLength + 2]uint16
	// Symbols are in the order of their codes.
	Symbols [MaxAlphabet]uint16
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

// Match returns the symbol whose code opens the MaxCodeLength bits of window,
// and the code's length. The length is 0 if no code matches.
func (c *Code) Match(window uint32) (symbol uint16, length int) {
	for n := 1; n <= MaxCodeLength; n++ {
		if window < c.Limit[n] {
			rank := (window - c.Limit[n-1]) >> (MaxCodeLength - n)
			return c.Symbols[uint32(c.First[n])+rank], n
		}
	}
	return 0, 0
}
