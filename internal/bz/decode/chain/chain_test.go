package chain_test

import (
	"compress/bzip2"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A prefix is the start of a file, which grows as the chain asks for more.
type prefix struct {
	file []byte
	size int64
	end  error // once the whole file has been asked for
}

func (p *prefix) Extent() (int64, error) {
	if p.size > int64(len(p.file)) {
		return int64(len(p.file)), p.end
	}
	return p.size, nil
}

func (p *prefix) Bits(bit int64, n int) uint64 {
	size, _ := p.Extent()
	return format.Bits(p.file[:size], int(bit), n)
}

// A layout is a file whose blocks are only a magic number and some zeros, since a chain does not look inside them.
type layout struct {
	format.BitWriter
	starts []chain.Position
	ends   map[int64]int64
}

const blockSize, blockCRC = 10, 0x1234_5678

// layOut writes streams whose blocks have so many bits after their magic numbers.
func layOut(streams ...[]int) *layout {
	l := &layout{ends: map[int64]int64{}}
	for i, blocks := range streams {
		level, crc := 1+i%format.MaxLevel, uint32(0)
		l.BeginStream(level)
		for _, bits := range blocks {
			count := int64(len(l.starts))
			at := chain.Position{Bit: int64(l.Len()), Output: count * blockSize, Blocks: count, Streams: int64(i), Level: level, StreamCRC: crc}
			l.WriteBits(format.BlockMagic, format.MagicBits)
			l.WriteBits(0, bits)
			l.starts, l.ends[at.Bit] = append(l.starts, at), int64(l.Len())
			crc = format.CombineCRC(crc, blockCRC)
		}
		l.EndStream(crc)
	}
	return l
}

// follow returns the position of each block that the chain finds in a file, and how it ends.
func (l *layout) follow(file []byte, end error, c chain.Chain) (found []chain.Position, err error) {
	in := &prefix{file: file, size: c.Bit / 8, end: end}
	for {
		need, err := c.ToBlock(in)
		switch {
		case err != nil:
			return found, err
		case need > 0:
			in.size = need
		default:
			found = append(found, c.Position)
			in.size = max(in.size, (l.ends[c.Bit]+7)/8)
			c.Pass(l.ends[c.Bit], blockSize, blockCRC)
		}
	}
}

var layouts = rapid.Custom(func(t *rapid.T) *layout {
	return layOut(rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(1, 40), 0, 4), 1, 12).Draw(t, "streams")...)
})

func TestFindsEachBlockFromEachBlock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := layouts.Draw(t, "file")
		if found, err := l.follow(l.Bytes(), io.EOF, chain.Chain{}); err != io.EOF || !slices.Equal(found, l.starts) {
			t.Fatalf("found %v, and then %v", found, err)
		}
		for i, at := range l.starts {
			if found, err := l.follow(l.Bytes(), io.EOF, chain.New(at, chain.Rules{Resumed: true})); err != io.EOF || !slices.Equal(found, l.starts[i:]) {
				t.Fatalf("from block %d it found %v, and then %v", i, found, err)
			}
		}
	})
}

func TestACutFileIsTruncatedOrHasItsSourcesError(t *testing.T) {
	l, broken := layOut([]int{3, 8}), errors.New("broken")
	for size := range len(l.Bytes()) {
		for end, want := range map[error]error{io.EOF: io.ErrUnexpectedEOF, broken: broken} {
			if _, err := l.follow(l.Bytes()[:size], end, chain.Chain{}); err != want {
				t.Errorf("%d bytes and %v gave %v", size, end, err)
			}
		}
	}
}

func TestWhatFollowsAStream(t *testing.T) {
	l := layOut([]int{5})
	for _, c := range []struct {
		after string
		rules chain.Rules
		want  error
	}{
		{"other", chain.Rules{}, chain.ErrTrailingData},
		{"BZh0", chain.Rules{}, chain.ErrTrailingData},
		{"BZ", chain.Rules{}, io.ErrUnexpectedEOF},
		{"other", chain.Rules{IgnoreTrailing: true}, io.EOF},
		{"BZh9 and damage", chain.Rules{SingleStream: true}, io.EOF},
	} {
		if found, err := l.follow(slices.Concat(l.Bytes(), []byte(c.after)), io.EOF, chain.New(chain.Position{}, c.rules)); len(found) != 1 || err != c.want {
			t.Errorf("%q with %+v: %d blocks, and %v", c.after, c.rules, len(found), err)
		}
	}
}

func TestDamageSaysWhereAndWhy(t *testing.T) {
	l := layOut([]int{8, 8})
	second, end := l.starts[1].Bit/8, l.ends[l.starts[1].Bit]/8
	for flipped, want := range map[int64]chain.DamageError{
		second:  {Block: 1, Offset: second, Reason: "neither a block nor"},
		end + 6: {Block: 2, Offset: end, Reason: "the stream ends with the CRC"},
	} {
		file := slices.Clone(l.Bytes())
		file[flipped] ^= 1
		_, err := l.follow(file, io.EOF, chain.Chain{})
		if got, ok := err.(*chain.DamageError); !ok || got.Block != want.Block || got.Offset != want.Offset || !strings.HasPrefix(got.Reason, want.Reason) {
			t.Errorf("byte %d: %v", flipped, err)
		}
	}
	if _, err := l.follow([]byte("not bzip2"), io.EOF, chain.Chain{}); !errors.As(err, new(bzip2.StructuralError)) || errors.As(err, new(*chain.DamageError)) {
		t.Errorf("another format gave the %T %v", err, err)
	}
}

func TestALevelLimitsItsBlocks(t *testing.T) {
	c := chain.New(chain.Position{Level: 3}, chain.Rules{})
	if c.CheckLength(300_000) != nil || c.CheckLength(300_001) == nil {
		t.Error("level 3 must allow 300,000 bytes, and no more")
	}
}
