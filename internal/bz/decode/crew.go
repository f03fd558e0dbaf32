package decode

import (
	"slices"
	"sync"
)

// A crew is the workers of the host, or of one device. They start when there is work, and end when there is none.
type crew struct {
	size func() int // how many may work at once
	work func()     // one worker's life

	mu      sync.Mutex
	line    []*Pipeline // those that may have work, in turn
	inLine  map[*Pipeline]bool
	working int
}

// hire sets the crew up. A shift claims tasks from the pipelines that next returns, and does them.
func (c *crew) hire(size func() int, shift func()) {
	c.size, c.inLine = size, map[*Pipeline]bool{}
	c.work = func() {
		for c.stays() {
			shift()
		}
	}
}

// offer tells the crew that the pipeline may have work for it.
func (c *crew) offer(p *Pipeline) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inLine[p] {
		return
	}
	c.line, c.inLine[p] = append(c.line, p), true
	if c.working < c.size() {
		c.working++
		go c.work()
	}
}

func (c *crew) stays() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.line) == 0 || c.working > c.size() {
		c.working--
		return false
	}
	return true
}

// next takes the first pipeline out of the line, or returns nil. If it has work left, it offers itself again.
func (c *crew) next() *Pipeline {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.line) == 0 {
		return nil
	}
	p := c.line[0]
	c.line = slices.Delete(c.line, 0, 1)
	delete(c.inLine, p)
	return p
}
