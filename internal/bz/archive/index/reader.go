package index

import (
	"bytes"
	"container/list"
	"errors"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/blocksort/blocksort/internal/bz/archive/probe"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/caller"
)

var errNegative = errors.New("bzip2: negative offset or length")

// A Reader reads ranges of a file's output. It is safe for concurrent use, and holds only memory between calls.
type Reader struct {
	source io.ReaderAt
	index  *Index
	config decode.Config

	cache   cache
	loading singleflight.Group // by block

	trusted  atomic.Bool
	checking sync.Mutex
	checked  atomic.Int64 // how many blocks from the start are known to match the file
}

// NewReader returns a Reader, if the file ends as the index says.
func NewReader(source io.ReaderAt, x *Index, config decode.Config) (*Reader, error) {
	r := &Reader{source: source, index: x, config: config}
	r.cache.limit, r.cache.blocks = defaultCacheSize, map[int]*list.Element{}
	if err := r.checkEnd(); err != nil {
		return nil, err
	}
	return r, nil
}

// SetCacheSize bounds the cache, in bytes.
func (r *Reader) SetCacheSize(bytes int64) { r.cache.setLimit(bytes) }

// Trust leaves the blocks before a range unchecked from now on.
func (r *Reader) Trust() { r.trusted.Store(true) }

// ReadAt implements io.ReaderAt.
func (r *Reader) ReadAt(p []byte, offset int64) (n int, err error) {
	first, last, err := r.locate(offset, int64(len(p)))
	take := func(i int, data []byte) { n += copy(p[n:], data[max(offset-r.index.Entries[i].Output, 0):]) }
	for i := first; i < last && err == nil; {
		end := i + 1
		if data := r.cache.get(i); data != nil {
			take(i, data)
		} else {
			for end < last && r.cache.get(end) == nil {
				end++
			}
			err = r.load(i, end, take)
		}
		i = end
	}
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// load decodes blocks into the cache, and passes them to take. Callers who want the same one block share the work.
func (r *Reader) load(first, last int, take func(i int, data []byte)) error {
	keep := func(i int, data []byte) []byte {
		data = bytes.Clone(data)
		r.cache.put(i, data)
		return data
	}
	if last-first > 1 {
		return r.decode(first, last, func(i int, data []byte) error { take(i, keep(i, data)); return nil })
	}
	shared, err, _ := r.loading.Do(strconv.Itoa(first), func() (_ any, err error) {
		kept := r.cache.get(first) // another caller may just have loaded it
		if kept == nil {
			err = r.decode(first, last, func(i int, data []byte) error { kept = keep(i, data); return nil })
		}
		return kept, err
	})
	if err == nil {
		take(first, shared.([]byte))
	}
	return err
}

// WriteRange writes length bytes from an offset, or as many as there are, without using the cache.
func (r *Reader) WriteRange(w io.Writer, offset, length int64) (written int64, err error) {
	first, last, err := r.locate(offset, length)
	if err != nil || first == last {
		return 0, err
	}
	err = r.decode(first, last, func(i int, data []byte) error {
		data = data[max(offset-r.index.Entries[i].Output, 0):]
		data = data[:min(int64(len(data)), length-written)]
		n, err := caller.Write(w, data)
		written += n
		return err
	})
	return written, err
}

// locate returns the blocks that overlap a range, as [first, last), and checks that the file has them there.
func (r *Reader) locate(offset, length int64) (first, last int, err error) {
	x := r.index
	switch {
	case offset < 0 || length < 0:
		return 0, 0, errNegative
	case offset >= x.OutputSize: // the answer "no bytes" is right only if every block is as the index says
		first, last = len(x.Entries), len(x.Entries)
	case length > 0:
		first, last = x.find(offset), x.find(offset+min(length, x.OutputSize-offset)-1)+1
	}
	return first, last, r.checkThrough(first, last)
}

// decode passes the blocks [first, last) to take, which must not keep their bytes. The pipeline reads
// no other block.
func (r *Reader) decode(first, last int, take func(i int, data []byte) error) error {
	entries := r.index.Entries
	from := probe.Inside(entries[first].Bit)
	from.Blocks = int64(first)
	p := probe.Decode(r.source, from, (entries[last-1].end()+7)/8, r.config)
	defer p.Close()
	p.Eager()
	for i := first; i < last; i++ {
		e := entries[i]
		block, err := p.Peek(true)
		switch {
		case err == io.ErrUnexpectedEOF:
			return chain.Position{Blocks: int64(i), Bit: e.Bit}.Damage("the block does not end where the index says")
		case err == io.EOF || err == chain.ErrTrailingData:
			return r.mismatch(i)
		case err != nil:
			return err
		case block.At.Bit != e.Bit || block.End != e.end() || block.CRC != e.CRC || int64(block.Size) != r.index.size(i):
			return r.mismatch(i)
		}
		if err := take(i, block.Data); err != nil {
			return err
		}
		p.Commit()
	}
	return nil
}
