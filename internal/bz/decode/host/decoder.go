package host

import (
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// A Decoder decodes blocks, for one goroutine at a time. The zero value is
// ready. Its memory grows as blocks need it, to about 6 MiB, and is then reused.
type Decoder struct {
	header  format.Header
	lookups [format.MaxTables]lookup
	linker  linker
	walker  walker
}

// Decode decodes into b the block whose magic number starts at bit, and checks its CRC. It does not check the magic
// number, and it allows the length of level 9.
//
// The error is io.ErrUnexpectedEOF if the block needs bits past the end of data,
// and otherwise a format.Damage. After an error b holds nothing of use.
func (d *Decoder) Decode(data []byte, bit int, b *Decoded) error {
	end, err := format.WithinLimit(data, bit, func(data []byte) (int, error) { return d.readLinks(data, bit) })
	if err != nil {
		return err
	}
	if d.header.Origin >= d.linker.length {
		return format.ErrOriginPastEnd
	}
	text := d.walker.walk(&d.linker, d.header.Origin)
	if d.header.Randomised {
		reference.Scramble(text)
	}
	if err := b.setText(text); err != nil {
		return err
	}
	if b.CRC != d.header.CRC {
		return format.ErrWrongCRC
	}
	b.End = end
	return nil
}

// readLinks reads the block at bit into the linker, and returns where it ends.
func (d *Decoder) readLinks(data []byte, bit int) (end int, err error) {
	h := &d.header
	if err := h.Parse(data, bit); err != nil {
		return 0, err
	}
	d.linker.reset(h.Alphabet)
	var ready [format.MaxTables]bool // lookups are made on first use, since a tiny block uses few of its tables
	var group [format.GroupSize]uint16
	bit = h.DataBit
	for _, selector := range h.Selectors {
		table := &d.lookups[selector]
		if !ready[selector] {
			table.init(h.Lengths[selector])
			ready[selector] = true
		}
		// The assembly usually takes the whole symbol group, and the Go code takes what it leaves.
		var left int
		bit, left = linkGroup(&d.linker, table, data, bit)
		if left == 0 {
			continue
		}
		var n int
		n, bit, err = table.read(group[:left], data, bit)
		fits := d.linker.add(group[:n])
		switch {
		case !fits: // this comes earlier in the input than err does
			return 0, format.ErrTooLong
		case err != nil:
			return 0, err
		case n < left: // the end-of-block symbol has been read
			return bit, nil
		}
	}
	if d.linker.length > format.MaxLength {
		return 0, format.ErrTooLong
	}
	return 0, format.ErrTooFewSelectors
}

// InverseBWT is a faster form of reference.InverseBWT.
func (d *Decoder) InverseBWT(dst, column []byte, origin int) {
	if len(column) == 0 || len(column) > format.MaxLength {
		reference.InverseBWT(dst, column, origin)
		return
	}
	d.linker.setColumn(column)
	copy(dst, d.walker.walk(&d.linker, origin))
}

// resize returns s with length n, and any contents.
func resize[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return slices.Grow([]T(nil), n+n/64)[:n] // a little extra, as the next full block may be slightly longer
}
