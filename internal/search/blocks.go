package search

import (
	"errors"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/search/device"
	"github.com/blocksort/blocksort/internal/search/host"
)

// searchBlocks is the scanner's Borrower: it searches a pipeline's next blocks where they were decoded.
func (s *scanner) searchBlocks(p *decode.Pipeline, room int64) (size int64, err error) {
	// The workers must not refer to the scanner, through which they would keep the pipeline reachable.
	a := s.automaton
	p.Inspect(func(data []byte) any { return host.Search(a, data) })
	b := blockSearch{scanner: s, pipeline: p, room: room}
	b.sizer = sizer{least: 2 * s.leastStretch(), most: s.tuning.MostStretch, alwaysFits: s.tuning.Device.MostBytes()}
	defer b.abandonJobs()
	for err == nil {
		err = b.step()
	}
	if err == errNoBlock {
		err = nil
	}
	return room - b.room, err
}

// errNoBlock says that the pipeline has ended, or that its next block is too large for the room that is left.
var errNoBlock = errors.New("there is no next block")

// A blockSearch gives a pipeline's blocks to a scanner, with the findings of the host or device that decoded them.
//
// A block is committed only once its findings or its bytes are on the host. So if a device fails, the pipeline still has
// the input from which the host can decode it.
type blockSearch struct {
	*scanner
	pipeline *decode.Pipeline
	room     int64

	jobs  []*job // for consecutive stretches, of which the first has the pipeline's next block
	sizer sizer
}

func (b *blockSearch) step() error {
	block, err := b.pipeline.Peek(false)
	if err != nil || int64(block.Size) > b.room {
		return errNoBlock
	}
	if block.Device == nil {
		b.abandonJobs() // their device may have proved faulty
	} else {
		b.startJobs()
	}
	if len(b.jobs) == 0 {
		return b.takeBlock()
	}
	return b.takeJob()
}

// takeBlock takes the bytes of the next block.
func (b *blockSearch) takeBlock() error {
	block, err := b.pipeline.Peek(true)
	if err != nil {
		return errNoBlock
	}
	if found, ok := block.Inspection.(host.Findings); ok {
		err = b.take(block.Data, found)
	} else {
		err = b.search(block.Data)
	}
	if err == nil {
		b.pipeline.Commit()
		b.room -= int64(block.Size)
	}
	return err
}

// startJobs starts to search the stretches that are ready.
func (b *blockSearch) startJobs() {
	for len(b.jobs) < b.tuning.Stretches {
		var last *decode.Stretch
		room := b.room
		for _, j := range b.jobs {
			last, room = j.stretch, room-int64(j.stretch.Size)
		}
		stretch := b.pipeline.NextStretch(last, b.sizer.next(), room)
		if stretch == nil {
			return
		}
		j := &job{Matcher: b.Matcher, team: b.team, counting: b.selection.yield == nil, stretch: stretch, done: make(chan struct{})}
		b.jobs = append(b.jobs, j)
		go j.run()
	}
}

// takeJob waits for the first job, and takes its stretch.
func (b *blockSearch) takeJob() error {
	j := b.jobs[0]
	if err := b.pipeline.Await(j.done); err != nil {
		return errNoBlock
	}
	b.jobs = b.jobs[1:]
	b.sizer.note(j.stretch.Size, j.load)
	switch {
	case j.load.IsTooMuch() && j.stretch.Blocks > 1 && j.stretch.Size > 2*b.sizer.next():
		b.abandonJobs() // and try again with at most half the size, or one block
		return nil
	case j.err == device.ErrUnsuited:
		return b.takeBytes(j.stretch)
	case j.err != nil:
		b.abandonJobs()
		b.pipeline.RejectDevices(j.err)
		return nil
	}
	defer j.found.Release()
	b.pipeline.CommitStretch(j.stretch)
	b.room -= int64(j.stretch.Size)
	b.startJobs() // so that the device is busy while the caller takes the lines
	return b.takeFromDevice(j.found, j.head)
}

// takeBytes takes a stretch that has no findings, block by block.
func (b *blockSearch) takeBytes(stretch *decode.Stretch) error {
	for range stretch.Blocks {
		if err := b.takeBlock(); err != nil {
			return err
		}
	}
	return nil
}

// abandonJobs drops all jobs, and does not wait for them.
func (b *blockSearch) abandonJobs() {
	for _, j := range b.jobs {
		go j.discard()
	}
	b.jobs = nil
}
