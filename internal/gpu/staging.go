package gpu

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/blocksort/blocksort/internal/cl"
)

const (
	// StagingSize is the size of a pinned staging buffer. Transferring that much takes ten times as long as starting a
	// transfer does.
	StagingSize = 8 << 20
	// maxPinned is how many pinned staging buffers a device may have. They are slow to make, and cannot be swapped out.
	maxPinned = 32

	// LargeStagingSize and maxLargePinned are the same for transfers that cannot be cut, or that each need many calls of the
	// driver. One holds the largest block that bzip2 can have.
	LargeStagingSize = 48 << 20
	maxLargePinned   = 10
)

// A Staging is a staging buffer: host memory that a transfer passes through. If it is pinned, the transfer is several
// times faster than from Go's own memory.
type Staging struct {
	Bytes []byte

	pool   *stagingPool
	pinned bool
	mem    cl.Mem // if pinned
}

// A stagingPool keeps a device's pinned staging buffers for reuse. Pinning and unpinning are slow, and are done without
// the lock.
type stagingPool struct {
	device     *Device
	size, most int          // of a pinned buffer, and how many there may be
	lent       atomic.Int32 // staging buffers that have not been released, pinned or not

	mu          sync.Mutex
	idle        []*Staging
	pinned      int // idle, lent, or being pinned or unpinned
	lastRelease time.Time
	timerSet    bool // for unpinIdle
}

// unpinned has the idle staging buffers that are ordinary memory, for all devices.
var unpinned sync.Pool

// Staging returns a staging buffer of size bytes, which the caller must release. It is ordinary memory if the size is
// small or over StagingSize, or if all pinned buffers are in use. It never waits for one, since their holders may
// themselves be waiting for an idle consumer.
func (d *Device) Staging(size int) *Staging { return d.staging.take(size, size > directLimit) }

// LargeStaging is like Staging, but is pinned up to LargeStagingSize.
func (d *Device) LargeStaging(size int) *Staging {
	if size <= StagingSize {
		return d.Staging(size)
	}
	return d.largeStaging.take(size, true)
}

// take returns a staging buffer, which is pinned if that is wanted and possible.
func (p *stagingPool) take(size int, wantPinned bool) *Staging {
	p.lent.Add(1)
	var s *Staging
	if wantPinned && size <= p.size {
		s = p.takePinned()
	}
	if s == nil {
		s, _ = unpinned.Get().(*Staging)
	}
	if s == nil || cap(s.Bytes) < size {
		s = &Staging{Bytes: make([]byte, roundSize(int64(size)))}
	}
	s.Bytes = s.Bytes[:size]
	s.pool = p
	return s
}

// takePinned returns nil if all pinned buffers are in use, or if the driver has no pinned memory to give.
func (p *stagingPool) takePinned() *Staging {
	s, mayPin := p.takeIdleOrCount()
	if !mayPin {
		return s
	}
	s = p.pin()
	if s == nil {
		p.uncount(1)
	}
	return s
}

// takeIdleOrCount returns an idle buffer. If there is none and the pool may have more, it counts one more for the caller to
// pin.
func (p *stagingPool) takeIdleOrCount() (s *Staging, mayPin bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		s = p.idle[last]
		p.idle = p.idle[:last]
		return s, false
	}
	if p.pinned == p.most {
		return nil, false
	}
	p.pinned++
	return nil, true
}

func (p *stagingPool) uncount(buffers int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pinned -= buffers
}

// pin makes a pinned buffer, or returns nil.
func (p *stagingPool) pin() *Staging {
	q := p.device.Queue()
	defer q.Close()
	if q.err != nil {
		return nil
	}
	mem, err := p.device.context.NewHostBuffer(int64(p.size))
	if err != nil {
		return nil
	}
	view, err := q.queue.Map(mem, p.size)
	if err != nil {
		mem.Release()
		return nil
	}
	return &Staging{Bytes: view, pinned: true, mem: mem}
}

// Release gives the buffer back.
func (s *Staging) Release() {
	p := s.pool
	defer p.lent.Add(-1)
	if !s.pinned {
		unpinned.Put(s)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, s)
	p.lastRelease = time.Now()
	if !p.timerSet {
		p.timerSet = true
		time.AfterFunc(idleTime, p.unpinIdle)
	}
}

// unpinIdle gives the idle buffers back to the driver, once no buffer has been released for idleTime.
func (p *stagingPool) unpinIdle() {
	expired := p.takeExpired()
	if len(expired) == 0 {
		return
	}
	defer p.uncount(len(expired))
	q := p.device.Queue()
	defer q.Close()
	for _, s := range expired {
		if q.err == nil {
			q.busy = true
			q.Fail(q.queue.Unmap(s.mem, s.Bytes[:p.size]))
		}
		s.mem.Release()
	}
}

// takeExpired returns all idle buffers if the last release was idleTime ago. Otherwise it sets the timer again.
func (p *stagingPool) takeExpired() []*Staging {
	p.mu.Lock()
	defer p.mu.Unlock()
	if left := idleTime - time.Since(p.lastRelease); left > 0 {
		time.AfterFunc(left, p.unpinIdle)
		return nil
	}
	expired := p.idle
	p.idle = nil
	p.timerSet = false
	return expired
}
