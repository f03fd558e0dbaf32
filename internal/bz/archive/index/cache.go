package index

import (
	"container/list"
	"sync"
)

// defaultCacheSize is about 70 ordinary blocks.
const defaultCacheSize = 64 << 20

// blockOverhead is roughly what the cache spends on a block besides its bytes.
const blockOverhead = 128

// A cache holds the decoded blocks that were last used. It keeps the most recent one whatever its size, since otherwise
// each small read of a large block would decode it again.
type cache struct {
	mu          sync.Mutex
	size, limit int64
	order       list.List // of cached, the last used first
	blocks      map[int]*list.Element
}

type cached struct {
	block int
	data  []byte
}

// get returns a block's bytes, which never change, or nil.
func (c *cache) get(block int) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.blocks[block]
	if element == nil {
		return nil
	}
	c.order.MoveToFront(element)
	return element.Value.(cached).data
}

func (c *cache) put(block int, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blocks[block] == nil {
		c.blocks[block] = c.order.PushFront(cached{block, data})
		c.size += int64(len(data)) + blockOverhead
		c.shrink()
	}
}

func (c *cache) setLimit(limit int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limit = limit
	c.shrink()
}

func (c *cache) shrink() {
	for c.size > c.limit && c.order.Len() > 1 {
		oldest := c.order.Remove(c.order.Back()).(cached)
		delete(c.blocks, oldest.block)
		c.size -= int64(len(oldest.data)) + blockOverhead
	}
}
