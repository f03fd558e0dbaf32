// Package item says what the sorting of files needs to know about the things in them. An item is a line with its
// terminator, or a record of a fixed size.
package item

import (
	"bufio"
	"context"
	"math"

	"github.com/blocksort/blocksort/internal/workers"
	"github.com/blocksort/blocksort/sorting"
)

// An Order sorts one kind of item. Its methods may be called at the same time, and their data is always whole items.
type Order interface {
	// Framing says where the items end.
	Framing() Framing
	// Scratch returns the most bytes of memory that Sort needs for each item, beside the item itself.
	Scratch() int
	// Unique reports whether only the first of several equal items is written.
	Unique() bool
	// KeysOf finds an item's keys. They are valid while the item stays as it is.
	KeysOf(item []byte) Keys
	// KeepBefore moves the items that come before a bound to the front of data, in their order, and returns their size.
	KeepBefore(data []byte, bound Keys) int
	// Sort sorts stably. data must be aligned for any number, and stay as it is until the result is freed.
	Sort(data []byte, place Place) (Sorted, error)
}

// Keys are the keys of an item that is compared many times. Finding a line's keys may mean reading all of it, so that is
// done once.
type Keys interface {
	// Compare is negative if this item comes before another of the same Order, and zero if they are equal.
	Compare(other Keys) int
	// CompareItem is Compare for another item whose keys have not been found.
	CompareItem(other []byte) int
}

// Sorted is the result of a sort.
type Sorted struct {
	Len     int // how many items there are
	Longest int // the size of the longest
	// Gather writes the items at the places from start up to end. It is nil if the data itself has been put in order.
	Gather func(w *bufio.Writer, start, end int)
	Free   func()
}

// A Place says where a sort runs.
type Place struct {
	Team    *workers.Team    // for the work around the library's sort
	Options []sorting.Option // for the library's sort
}

// OnAllThreads returns the Place of a sort that has the machine to itself.
func OnAllThreads(options ...sorting.Option) Place {
	return Place{workers.NewTeam(context.Background(), math.MaxInt), options}
}

// OnOneThread returns the Place of a small sort that runs beside others.
func OnOneThread() Place {
	return Place{workers.NewTeam(context.Background(), 1), []sorting.Option{sorting.HostOnly(), sorting.WithConcurrency(1)}}
}
