package encode

import (
	"github.com/blocksort/blocksort/internal/workers"
)

// Write takes input. It returns when all of it has been cut into blocks or copied, and meanwhile writes the blocks that
// are ready.
//
// For a device, only the last mostHeld bytes are copied. Any bytes before them are borrowed: the device reads them where
// they are. A Pipeline never keeps more than mostHeld bytes, so by the time that it has copied the last byte, it has written
// the blocks of all the borrowed ones. It therefore holds no part of data when Write returns.
func (p *Pipeline) Write(data []byte) (n int, err error) {
	before, borrowed := p.accepted, max(len(data)-mostHeld(), 0)
	if borrowed > 0 {
		defer p.dispatcher.awaitReaders() // after a failure, a worker may still be reading data
	}
	err = p.call(func() error {
		p.placement.expect(p.accepted + int64(len(data)))
		if err := p.accept(data[:borrowed], p.keepBorrowed); err != nil {
			return err
		}
		return p.accept(data[borrowed:], p.keepCopy)
	})
	return int(p.accepted - before), err
}

// accept passes data to the cutter, or on a device to keep. The work can move between the two on the way.
func (p *Pipeline) accept(data []byte, keep func([]byte) (int, error)) error {
	for len(data) > 0 {
		p.reviewPlacement()
		step := keep
		if p.cutter != nil {
			step = p.cut
		}
		n, err := step(data)
		p.accepted += int64(n)
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

// cut gives the cutter as much of data as belongs to its open block. If the block is then full, it becomes a task.
func (p *Pipeline) cut(data []byte) (int, error) {
	used, full := p.cutter.Add(data)
	if !full {
		return used, nil
	}
	if err := p.addBlock(false); err != nil {
		return used, err
	}
	return used, p.writeAllReady()
}

// addBlock makes a task of the cutter's open block, once the schedule has room for it.
func (p *Pipeline) addBlock(last bool) error {
	for !p.dispatcher.hasRoomForBlock() {
		if err := p.writeNext(); err != nil {
			return err
		}
	}
	p.dispatcher.addBlock(takeBlock(p.cutter), last)
	return nil
}

// keepCopy copies as much of data to pages as there is room for.
func (p *Pipeline) keepCopy(data []byte) (int, error) {
	space, size := p.dispatcher.reserve(len(data))
	if size > 0 {
		p.copyTo(space, data[:size])
	}
	return p.keepOrMakeRoom(size)
}

// keepBorrowed borrows as much of data as there is room for.
func (p *Pipeline) keepBorrowed(data []byte) (int, error) {
	return p.keepOrMakeRoom(p.dispatcher.borrow(data))
}

// keepOrMakeRoom hands the devices so many more bytes. If there was room for none, it waits for a task and writes it.
func (p *Pipeline) keepOrMakeRoom(size int) (int, error) {
	if size == 0 {
		return 0, p.writeNext()
	}
	p.dispatcher.keep(size)
	_, err := p.writeIfReady()
	return size, err
}

// copyTo copies data to space, whose slices are whole pages but for the first and the last. One thread copies no faster
// than a GPU encodes, so a large copy takes several.
func (p *Pipeline) copyTo(space [][]byte, data []byte) {
	data = data[copy(space[0], data):]
	if rest := space[1:]; len(rest) > 0 {
		inParallel(&p.config, len(rest), len(data), func(i int) { copy(rest[i], data[i*pageSize:]) })
	}
}

// inParallel calls do for each number below count. Together the calls copy so many bytes, which decides how many threads
// they get.
func inParallel(config *Config, count, bytes int, do func(i int)) {
	const (
		mostThreads    = 8       // more would only wait for the memory
		bytesPerThread = 1 << 20 // fewer are copied before a thread has woken
	)
	threads := min(config.Threads(), mostThreads, bytes/bytesPerThread)
	if threads > 1 {
		workers.NewTeam(config.Context, threads).Each(count, bytes, do)
		return
	}
	for i := range count {
		do(i)
	}
}
