// Package salvage saves the good blocks of a damaged file.
//
// A pipeline follows the chain of blocks for as long as it holds. From a break, the host tries each magic number in
// turn until a block passes its CRC. Searching goes on from that block's end, so nothing inside it is ever taken. A
// ledger sees only which blocks were saved, and works out from the gaps between them what was lost.
package salvage

import (
	"io"

	"github.com/blocksort/blocksort/internal/bz/archive/scan"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A pipeline reads and decodes far ahead, all for nothing if the chain soon breaks again. So after a break the host
// saves this many bits of blocks before another pipeline starts.
const restartBits = 8 * (256 << 10)

type salvage struct {
	output io.Writer
	source io.ReaderAt
	size   int64
	config decode.Config
	prober *scan.Prober
	ledger ledger
	spare  []byte
}

// Run writes the good blocks of source to w. After an error the Report covers the file up to the last block written.
func Run(w io.Writer, source io.ReaderAt, size int64, config decode.Config) (Report, error) {
	source = zeroBadSectors{io.NewSectionReader(source, 0, size)}
	s := salvage{output: w, source: source, size: size, config: config}
	s.prober, s.ledger.file = scan.NewProber(config.Context, source), scan.NewFile(source)
	err := s.run()
	return s.ledger.Report, err
}

func (s *salvage) run() error {
	for from := (decode.Position{}); ; {
		if err := s.follow(from); err != nil {
			return err
		}
		start, more, err := s.search()
		if err != nil {
			return err
		} else if !more {
			s.ledger.close(s.size)
			return s.ledger.file.Err()
		}
		from = scan.Inside(start)
	}
}

// follow saves blocks until their chain ends or breaks.
func (s *salvage) follow(from decode.Position) error {
	p := scan.Decode(s.source, from, s.size, s.config)
	defer p.Close()
	for p.Eager(); ; p.Commit() {
		block, err := p.Peek(true)
		if endsChain(err) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.save(block.At.Bit, block.End, block.CRC, block.Data); err != nil {
			return err
		}
	}
}

func endsChain(err error) bool { return err == io.EOF || scan.IsBadInput(err) }

// search saves blocks one by one, and returns the candidate from which a pipeline should take over, if there is more.
func (s *salvage) search() (start int64, more bool, err error) {
	p := s.prober
	for from, saved := s.searchFrom(), int64(0); ; {
		if start, more = p.Candidate(from, 8*s.size); !more || saved >= restartBits && start >= s.ledger.end {
			return start, more, p.Err()
		}
		from = start + 1
		if end, ok := p.Try(start); ok {
			if err := s.save(start, end, p.Block.CRC, p.Block.Bytes(&s.spare)); err != nil {
				return 0, false, err
			}
			from, saved = s.searchFrom(), saved+end-start
		}
	}
}

// searchFrom returns a bit a little before the last block's end: if its last byte was dropped, the first of the next
// magic number may have stood in for it.
func (s *salvage) searchFrom() int64 { return max(s.ledger.end-format.MagicBits, 0) }

func (s *salvage) save(start, end int64, crc uint32, data []byte) error {
	if int64(len(data)) > s.config.MaxOutput-s.ledger.Size {
		return decode.ErrMaxOutput
	}
	if _, err := decode.Write(s.output, data); err != nil {
		return err
	}
	s.ledger.add(start, end, crc, len(data))
	return nil
}
