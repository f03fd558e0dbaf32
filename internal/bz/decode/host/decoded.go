package host

import "github.com/blocksort/blocksort/internal/bz/format"

// maxHeld is the most memory that a Decoded holds.
const maxHeld = 2 << 20

// A Decoded is a decoded block whose CRC has passed. It holds at most 2 MiB, which is reused when another block is
// decoded into it. A block that expands to more is kept as its text, and expanded again when its bytes are asked for.
type Decoded struct {
	End    int    // the bit just past the end-of-block symbol
	CRC    uint32 // of the decoded bytes
	Length int    // in bytes, before byte runs are expanded
	Size   int    // in bytes, after they are

	data      []byte // the decoded bytes, or the text if they would not fit
	collapsed bool   // data is the text
}

// IsExpanded reports whether b holds the decoded bytes, so that Bytes needs no spare memory.
func (b *Decoded) IsExpanded() bool { return !b.collapsed }

// Bytes returns the decoded bytes. If b holds only the text, they are made now in *spare, which is grown if need be.
// They are valid until another block is decoded into b, or *spare is used again.
func (b *Decoded) Bytes(spare *[]byte) []byte {
	if !b.collapsed {
		return b.data
	}
	*spare = resize(*spare, b.Size+expandSlack)
	size, _ := expand(*spare, b.data)
	return (*spare)[:size]
}

// setText expands a block's text, and sets all of b's fields but End.
func (b *Decoded) setText(text []byte) error {
	*b = Decoded{Length: len(text), data: b.data}
	if cap(b.data) < len(text)+expandSlack {
		b.data = make([]byte, len(text)+len(text)/4+expandSlack)
	}
	buffer := b.data[:cap(b.data)]
	held := 0 // bytes of the buffer
	rest := text
	for {
		written, used := expand(buffer[held:], rest)
		if used > len(rest) {
			return format.ErrNoRunCount
		}
		b.CRC = format.UpdateCRC(b.CRC, buffer[held:held+written])
		b.Size += written
		held += written
		rest = rest[used:]
		if len(rest) == 0 {
			break
		}
		// The buffer is full.
		if len(buffer) < maxHeld {
			grown := make([]byte, min(4*len(buffer), maxHeld))
			copy(grown, buffer[:held])
			buffer = grown
		} else {
			b.collapsed = true
			held = 0 // the rest is expanded over the same buffer, only to get the CRC and the size
		}
	}
	if b.collapsed {
		held = copy(buffer, text)
	}
	b.data = buffer[:held]
	return nil
}
