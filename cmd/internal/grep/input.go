package grep

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"sync/atomic"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/caller"
	engine "github.com/blocksort/blocksort/internal/search"
)

// A text is the contents of a file, which can be searched once. It is a bzip2.Reader, a partText or a plainText.
type text interface {
	Search(*bzip2.Matcher) iter.Seq2[bzip2.Line, error]
	Count(*bzip2.Matcher) (int64, error)
	// Stats may be called from any goroutine. Only a Reader has more than the two offsets.
	Stats() bzip2.Stats
}

// openText returns the text of an open file. A file whose name says that it is compressed is never taken for plain,
// since a damaged header would then look like a file with no match.
func (s *search) openText(f *os.File, options []bzip2.Option) (text, error) {
	head, whole, err := cli.PeekHeader(f)
	isBzip2 := format.StreamLevel(head) > 0 || cli.HasCompressedSuffix(f.Name())
	switch {
	case err != nil:
		return nil, err
	case s.isPart() && whole != f:
		return nil, errors.New("--part needs a file in which it can seek, not a pipe")
	case s.isPart() && isBzip2:
		return s.openPart(f, options)
	case isBzip2:
		return bzip2.NewReader(whole, options...), nil
	case s.part.Number > 1: // the first part takes all of a plain file
		whole = bytes.NewReader(nil)
	}
	return &plainText{source: whole}, nil
}

// A readCounter counts the bytes that are read from a file.
type readCounter struct{ read atomic.Int64 }

// Stats gives that count for both offsets.
func (c *readCounter) Stats() bzip2.Stats {
	read := c.read.Load()
	return bzip2.Stats{InputOffset: read, OutputOffset: read}
}

func (c *readCounter) add(n int, err error) (int, error) {
	c.read.Add(int64(n))
	return n, err
}

// A partText is one part of a bzip2 file.
type partText struct {
	*bzip2.PartReader
	readCounter
	file *os.File
}

func (s *search) openPart(f *os.File, options []bzip2.Option) (text, error) {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	t, part := &partText{file: f}, s.part
	part.Delimiter = string(s.terminator())
	t.PartReader, err = bzip2.NewPartReader(t, size, part, options...)
	return t, err
}

func (t *partText) ReadAt(p []byte, offset int64) (int, error) {
	return t.add(t.file.ReadAt(p, offset))
}

// A plainText is a file that is not bzip2.
type plainText struct {
	readCounter
	source io.Reader
	head   []byte // the first bytes that have been read
}

func (t *plainText) Read(p []byte) (int, error) {
	n, err := t.source.Read(p)
	t.head = append(t.head, p[:min(n, cli.LongestMagic-len(t.head))]...)
	return t.add(n, err)
}

var errNotDecoded = errors.New("is searched as it is, and not decoded")

// warning returns nil unless the file has turned out to be in another compressed format. Finding no match in it then
// means little.
func (t *plainText) warning() error {
	if name := cli.OtherCompression(t.head); name != "" {
		return fmt.Errorf("warning: %s data %w", name, errNotDecoded)
	}
	return nil
}

func (t *plainText) Search(m *bzip2.Matcher) iter.Seq2[bzip2.Line, error] {
	return func(yield func(bzip2.Line, error) bool) {
		for line, err := range (*engine.Matcher)(m).Lines(engine.Plain(t)) {
			if !yield(bzip2.Line(line), caller.Surface(err)) {
				return
			}
		}
	}
}

func (t *plainText) Count(m *bzip2.Matcher) (int64, error) {
	count, err := (*engine.Matcher)(m).Count(engine.Plain(t))
	return count, caller.Surface(err)
}
