package synth

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
)

func streamCases() []Case {
	var levels, aligned Stream
	for level := 1; level <= format.MaxLevel; level++ {
		levels.Begin(level).Add(textBlock(uint64(level), 300)).End().Begin(level).End()
	}
	for page := range 3 {
		aligned.Begin(1).Add(blockFilling(4096, uint64(page))).End()
	}
	padded := NewStream(9).Add(textBlock(1, 300))
	padded.WriteBits(format.EndMagic, format.MagicBits)
	padded.WriteBits(uint64(padded.CRC), format.CRCBits)
	padded.WriteBits(0xff, -padded.Len()&7)

	cases := []Case{
		good("empty stream"),
		NewStream(1).End().Begin(9).End().Begin(5).End().as(Good, "only empty streams"),
		levels.as(Good, "streams of every level, and empty ones between"),
		aligned.as(Good, "streams of 4096 bytes each"),
		padded.Begin(9).Add(textBlock(2, 300)).End().as(Good, "padding bits are ones"),
		good("32 equal blocks, whose CRCs cancel", slices.Repeat([]*BlockSpec{FromData([]byte("again\n"))}, 32)...),
		threeBlocks().as(Good, "three blocks"),
	}
	for _, n := range []int{40, 5000} {
		blocks, streams := NewStream(9), new(Stream)
		for i := range n {
			b := FromData(fmt.Appendf(nil, "line %d\n", i))
			blocks.Add(b)
			streams.Begin(1 + i%format.MaxLevel).Add(b).End()
		}
		cases = append(cases,
			blocks.End().as(Good, fmt.Sprintf("%d tiny blocks", n)),
			streams.as(Good, fmt.Sprintf("%d tiny streams", n)))
	}
	return cases
}

// blockFilling returns a block whose stream takes exactly size bytes. It pads with surplus selectors, of one bit each.
func blockFilling(size int, seed uint64) *BlockSpec {
	b := textBlock(seed, size/2).FlatTables(8)
	spare := size - len(NewStream(1).Add(b).End().Bytes())
	b.Selectors = append(b.Selectors, make([]byte, 8*spare)...)
	return b
}

// A trio is a stream of three blocks, to be cut or damaged.
type trio struct {
	*Stream
	starts [4]int // the bit where each block starts, and last the bit where the stream's end does
}

const trioBlockBytes = 1500

func threeBlocks() trio {
	t := trio{Stream: NewStream(9)}
	for i := range 3 {
		t.starts[i] = t.Len()
		t.Add(textBlock(uint64(i), trioBlockBytes))
	}
	t.starts[3] = t.Len()
	t.End()
	return t
}

// after returns the file as a Case whose damage comes after so many good blocks.
func (t trio) after(blocks int, verdict Verdict, name string) Case {
	c := t.as(verdict, name)
	c.Want = c.Want[:blocks*trioBlockBytes]
	return c
}

func trailingCases() []Case {
	trailing := func(verdict Verdict, name, data string) Case {
		return NewStream(9).Add(textBlock(1, 500)).End().Raw(data).as(verdict, name)
	}
	leading := func(verdict Verdict, name, data string) Case { return new(Stream).Raw(data).as(verdict, name) }
	stream := string(Blocks(Text(2, 500)))
	return []Case{
		trailing(Trailing, "trailing newline", "\n"),
		trailing(Trailing, "trailing zero", "\x00"),
		trailing(Trailing, "trailing zeros", string(make([]byte, 6000))),
		trailing(Trailing, "trailing text", string(Text(1, 100))),
		trailing(Trailing, "trailing Bx", "Bx"),
		trailing(Trailing, "trailing BZh0", "BZh0"),
		trailing(Trailing, "trailing stream after a length", "\x00\x00\x01\x40"+stream),
		trailing(Trailing, "second stream's signature is damaged", "BZi"+stream[3:]),
		trailing(Truncated, "trailing B", "B"),
		trailing(Truncated, "trailing BZ", "BZ"),
		trailing(Truncated, "trailing BZh", "BZh"),
		trailing(Truncated, "trailing BZh9", "BZh9"),
		trailing(Truncated, "trailing BZh9 and half a magic", stream[:7]),
		trailing(Truncated, "second stream is cut short", stream[:len(stream)/2]),
		trailing(Damaged, "trailing BZh9 and text", "BZh9"+string(Text(1, 100))),
		leading(NotBzip2, "plain text", string(Text(1, 100))),
		leading(NotBzip2, "one byte of plain text", "x"),
		leading(NotBzip2, "gzip", "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00"),
		leading(NotBzip2, "signature of bzip 1", "BZ0"+stream[3:]),
		leading(NotBzip2, "level 0", "BZh0"+stream[4:]),
		leading(NotBzip2, "level past 9", "BZh:"+stream[4:]),
		leading(NotBzip2, "other data before the stream", "\n"+stream),
		leading(Damaged, "text that starts with BZh9", "BZh9"+string(Text(1, 100))),
	}
}

func truncatedCases() []Case {
	t := threeBlocks()
	cut := func(name string, blocks, bit int) Case {
		c := t.after(blocks, Truncated, name)
		c.Data = slices.Clip(c.Data[:(bit+7)/8])
		return c
	}
	return []Case{
		cut("no bytes at all", 0, 0),
		cut("cut in the signature", 0, 16),
		cut("cut after the signature", 0, t.starts[0]),
		cut("cut in the first magic", 0, t.starts[0]+24),
		cut("cut in the first block's header", 0, t.starts[0]+200),
		cut("cut in the first block's symbols", 0, t.starts[1]-500),
		cut("cut between blocks", 1, t.starts[1]),
		cut("cut after the middle block's magic", 1, t.starts[1]+format.MagicBits),
		cut("cut in the middle block's symbols", 1, t.starts[2]-500),
		cut("cut in the last block's last byte", 2, t.starts[3]-8),
		cut("cut before the end magic", 3, t.starts[3]),
		cut("cut in the end magic", 3, t.starts[3]+24),
		cut("cut in the stream's CRC", 3, t.starts[3]+format.MagicBits+8),
		cut("cut by one byte", 3, t.Len()-8),
	}
}

func damagedCases() []Case {
	// Offsets in a block, in bits.
	const crc = format.MagicBits
	const origin = crc + format.CRCBits + format.OriginBits // the origin's last bit
	t := threeBlocks()
	flip := func(name string, blocks, bit int) Case { return t.after(blocks, Damaged, name).flipped(bit) }
	splice := func(name string, from, to int, insert string) Case {
		var s Stream
		s.CopyBits(t.Bytes(), 0, from)
		s.Raw(insert).CopyBits(t.Bytes(), to, t.Len()-to)
		c := t.after(1, Damaged, name)
		c.Data = s.Bytes()
		return c
	}
	missing := splice("middle block is missing", t.starts[1], t.starts[2], "")
	missing.Want = slices.Concat(missing.Want, t.Output[2*trioBlockBytes:])

	wrongCRC := func(name string, blocks ...*BlockSpec) Case {
		s := NewStream(9).Add(textBlock(1, 300)).End().Begin(9).Add(blocks...)
		s.CRC ^= 1
		want := bytes.Clone(s.Output)
		c := s.End().Begin(9).Add(textBlock(3, 300)).End().as(Damaged, name)
		c.Want = want
		return c
	}
	return []Case{
		flip("wrong CRC in the first block", 0, t.starts[0]+crc),
		flip("wrong CRC in the middle block", 1, t.starts[1]+crc+9),
		flip("wrong CRC in the last block", 2, t.starts[2]+crc+31),
		damaged("wrong CRC in a block, that the stream's agrees with", textBlock(1, 300).withWrongCRC()),
		flip("bit flipped in the middle block's magic", 1, t.starts[1]+20),
		flip("bit flipped in the middle block's origin", 1, t.starts[1]+origin),
		flip("bit flipped in the middle block's symbols", 1, t.starts[2]-900),
		flip("bit flipped in the end magic", 3, t.starts[3]+20),
		flip("wrong CRC in the stream", 3, t.starts[3]+crc+5),
		NewStream(9).End().as(Damaged, "wrong CRC in an empty stream").flipped(t.starts[0] + crc),
		wrongCRC("wrong CRC in the middle stream", textBlock(2, 300)),
		wrongCRC("wrong CRC in an empty middle stream"),
		missing,
		splice("spare byte between blocks", t.starts[1], t.starts[1], "\x00"),
		splice("zeros over part of the middle block", t.starts[2]-3000, t.starts[2]-3000+8*256, string(make([]byte, 256))),
	}
}
