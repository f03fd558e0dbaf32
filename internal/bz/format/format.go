// Package format is the grammar of bzip2: its limits, its magic numbers, the
// header of a block, its Huffman codes and its CRC.
//
// A position is a count of bits from the start of a slice, most significant bit
// first. Running out of input is always io.ErrUnexpectedEOF, and input that no
// further bytes could mend is always a Damage.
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
	GroupSize     = 50 // symbols that share a selector
	MinTables     = 2
	MaxTables     = 6
	MaxAlphabet   = 258 // two run digits, 255 move-to-front indices and the end of the block
	MaxCodeLength = 20
	MaxSelectors  = 1<<SelectorCountBits - 1
)

// The limits of a block's size, in bytes.
const (
	MaxLevel      = 9
	LevelBytes    = 100_000               // what each level adds to the length allowed
	MaxLength     = MaxLevel * LevelBytes // before byte runs are expanded
	MaxSize       = 46_620_000            // after byte runs are expanded
	MaxCompressed = 8 << 20               // our own limit: the format has none
)

// RunThreshold is the number of equal bytes after which comes a count of further copies.
const RunThreshold = 4

// Damage is an error that says, in plain words, why input is not valid bzip2.
type Damage string //nolint:errname // it reads as what it is

func (d Damage) Error() string { return string(d) }

// ErrCompressed is the Damage of a block that does not end within MaxCompressed.
const ErrCompressed = Damage("the block takes more than 8 MiB of input, which is this decoder's limit")
