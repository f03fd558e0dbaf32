// Package recovery saves the good blocks of a damaged file.
//
// A pipeline follows the chain of blocks until that breaks. From there the host tries each candidate in turn, until one
// passes its CRC. The search goes on from that block's end, so nothing that lies inside a saved block is ever saved. A
// ledger is told which blocks were saved, and works out from the gaps between them what was lost.
package recovery

import (
	"io"

	"github.com/blocksort/blocksort/internal/bz/archive/probe"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/caller"
)

// A pipeline reads and decodes far ahead, all for nothing if the chain soon breaks again. So after a break the host
// saves this many bits of blocks before another pipeline starts.
const restartBits = 8 * (256 << 10)

// A job is one call of Run.
type job struct {
	output io.Writer
	source io.ReaderAt
	size   int64
	config decode.Config
	prober *probe.Prober
	ledger ledger
	buffer []byte // for the bytes of a block that expands a lot
}

// Run writes the good blocks of source to w. After an error the Report covers the file up to the last block written.
func Run(w io.Writer, source io.ReaderAt, size int64, config decode.Config) (Report, error) {
	source = zeroBadSectors{config.Context, io.NewSectionReader(source, 0, size)}
	j := job{output: w, source: source, size: size, config: config}
	j.prober, j.ledger.file = probe.NewProber(source, config), probe.NewFile(source, config)
	err := j.run()
	return j.ledger.Report, err
}

func (j *job) run() error {
	for from := (chain.Position{}); ; {
		if err := j.follow(from); err != nil {
			return err
		}
		start, more, err := j.search()
		if err != nil {
			return err
		} else if !more {
			j.ledger.close(j.size)
			return j.ledger.file.Err()
		}
		from = probe.Inside(start)
	}
}

// follow saves blocks until their chain ends or breaks.
func (j *job) follow(from chain.Position) error {
	p := probe.Decode(j.source, from, j.size, j.config)
	defer p.Close()
	p.Eager()
	for ; ; p.Commit() {
		block, err := p.Peek(true)
		if endsChain(err) {
			return nil
		} else if err != nil {
			return err
		}
		if err := j.save(block.At.Bit, block.End, block.CRC, block.Data); err != nil {
			return err
		}
	}
}

func endsChain(err error) bool { return err == io.EOF || probe.IsBadInput(err) }

// search saves blocks one by one, and returns the candidate from which a pipeline should take over, if there is more.
func (j *job) search() (start int64, more bool, err error) {
	p := j.prober
	for from, saved := j.searchFrom(), int64(0); ; {
		start, more = p.Candidate(from, 8*j.size)
		if !more || saved >= restartBits && start >= j.ledger.end {
			return start, more, p.Err()
		}
		from = start + 1
		if end, ok := p.Try(start); ok {
			if err := j.save(start, end, p.Block.CRC, p.Block.Bytes(&j.buffer)); err != nil {
				return 0, false, err
			}
			from, saved = j.searchFrom(), saved+end-start
		}
	}
}

// searchFrom returns a bit a little before the last saved block's end. That block may have lost its last byte and still
// have passed, by taking the first byte of the next magic number for it.
func (j *job) searchFrom() int64 { return max(j.ledger.end-format.MagicBits, 0) }

func (j *job) save(start, end int64, crc uint32, data []byte) error {
	if int64(len(data)) > j.config.MaxOutput-j.ledger.Size {
		return decode.ErrMaxOutput
	}
	if _, err := caller.Write(j.output, data); err != nil {
		return err
	}
	j.ledger.add(start, end, crc, len(data))
	return j.ledger.file.Err()
}
