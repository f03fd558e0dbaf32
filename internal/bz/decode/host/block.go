package host

import (
	"github.com/blocksort/blocksort/internal/bz/format"
)

// maxExpanded is the most memory that a Decoded holds.
const maxExpanded = 2 << 20

// A Decoded is a decoded block whose CRC has passed. It holds at most 2 MiB, which
// is reused when it is decoded into again.
type Decoded struct {
	End    int    // the bit just past the end-of-block symbol
	CRC    uint32 // of the decoded bytes
	Length int    // in bytes, before byte runs are expanded
	Size   int    // in bytes, after

	data      []byte // the decoded bytes, or the text if they would not fit
	collapsed bool   // data is the text
}

// Bytes returns the decoded bytes. Those of a block that expands past about
// 2 MiB are made now, in *spare, which is grown if need be. They are good until
// b is decoded into, or *spare is used, again.
func (b *Decoded) Bytes(spare *[]byte) []byte {
	if !b.collapsed {
		return b.data
	}
	*spare = resize(*spare, b.Size+expandSlack)
	size, _ := expand(*spare, b.data)
	return (*spare)[:size]
}

// fill sets all but b.End from a block's text.
func (b *Decoded) fill(text []byte) error {
	b.CRC, b.Length, b.Size, b.collapsed = 0, len(text), 0, false
	if cap(b.data) < len(text)+expandSlack {
		b.data = make([]byte, len(text)+len(text)/4+expandSlack)
	}
	buffer, held := b.data[:cap(b.data)], 0
	for rest := text; ; {
		written, used := expand(buffer[held:], rest)
		if used > len(rest) {
			return format.ErrNoRunCount
		}
		b.CRC = format.UpdateCRC(b.CRC, buffer[held:held+written])
		b.Size += written
		held += written
		if rest = rest[used:]; len(rest) == 0 {
			break
		}
		if len(buffer) < maxExpanded {
			grown := make([]byte, min(4*len(buffer), maxExpanded))
			copy(grown, buffer[:held])
			buffer = grown
		} else {
			b.collapsed, held = true, 0 // go on only for the CRC
		}
	}
	if b.collapsed {
		held = copy(buffer, text)
	}
	b.data = buffer[:held]
	return nil
}
