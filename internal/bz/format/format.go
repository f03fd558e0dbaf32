// Package format is the grammar of bzip2, read and written: its limits, its magic numbers, the headers of streams and
// blocks, its Huffman codes and its CRC.
//
// A file is one or more streams, and each field is written with its most significant bit first:
//
//	stream = "BZh" level:8 block* EndMagic:48 streamCRC:32, padded to a whole byte
//	block  = BlockMagic:48 header symbols
//
// A position is a count of bits from the start of a slice. Running out of input is always io.ErrUnexpectedEOF, and
// input that no further bytes could make valid is always a Damage.
package format

// The magic numbers, which need not fall on a byte boundary.
const (
	BlockMagic = 0x314159265359 // opens a block
	EndMagic   = 0x177245385090 // closes a stream, before its CRC
	MagicBits  = 48
)

// The widths of fields, in bits.
const (
	CRCBits           = 32
	OriginBits        = 24
	TableCountBits    = 3
	SelectorCountBits = 15
	FirstLengthBits   = 5
)

// The limits of a block's Huffman coding.
const (
	GroupSize       = 50 // the symbols in a symbol group, which share a selector and so a table
	MinTables       = 2
	MaxTables       = 6
	MaxTableSymbols = 258 // the two digits of zero runs, 255 move-to-front indices and the end of the block
	MaxCodeLength   = 20
	MaxSelectors    = 1<<SelectorCountBits - 1
)

// RunDigits is the number of symbols that are digits of a zero run: 0 and 1, which bzip2 calls RUNA and RUNB. Any
// other symbol s stands for the move-to-front index s-1, except that a block's highest symbol ends the block.
const RunDigits = 2

// RunThreshold is the number of equal bytes that make a byte run. The next byte is a count of further copies.
const RunThreshold = 4

// The limits of a block's size, in bytes.
const (
	MaxLevel      = 9
	LevelBytes    = 100_000               // what each level adds to the length allowed
	MaxLength     = MaxLevel * LevelBytes // before byte runs are expanded
	MaxSize       = 46_620_000            // after byte runs are expanded
	MaxCompressed = 8 << 20               // our own limit: the format has none

	// MaxOrdinaryCompressed is more than any known encoder writes for one block. So input that reaches this far past
	// a block's magic number holds the whole block, unless the block was made to be large.
	MaxOrdinaryCompressed = 1280 << 10
)
