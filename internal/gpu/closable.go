package gpu

import "sync"

// A Closable lends a resource to any number of calls at once, and makes Close wait until they have finished. The zero
// Closable is closed.
type Closable[T any] struct {
	mu        sync.Mutex
	resource  *T // nil once closed
	borrowers sync.WaitGroup
}

// NewClosable returns an open Closable for the resource.
func NewClosable[T any](resource *T) Closable[T] { return Closable[T]{resource: resource} }

// Borrow returns the resource, or nil after Close. Until done is called the resource stays open, and the struct that
// holds the Closable stays reachable, so its cleanup cannot run.
func (c *Closable[T]) Borrow() (resource *T, done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.resource == nil {
		return nil, nil
	}
	c.borrowers.Add(1)
	return c.resource, c.borrowers.Done
}

// Close waits for the borrowers, and then passes the resource to free. A second Close does nothing.
func (c *Closable[T]) Close(free func(*T)) {
	if resource := c.stopLending(); resource != nil {
		c.borrowers.Wait()
		free(resource)
	}
}

// stopLending makes every later Borrow fail. Only its first call returns the resource.
func (c *Closable[T]) stopLending() *T {
	c.mu.Lock()
	defer c.mu.Unlock()
	resource := c.resource
	c.resource = nil
	return resource
}
