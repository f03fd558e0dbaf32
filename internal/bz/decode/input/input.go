// Package input reads a bzip2 source, and keeps its bytes until the consumer has passed them.
//
// An [Input] owns the bytes and the reading. It hands out a [View] of what has arrived, which anyone can read without a
// lock. A [Finder] looks for candidates in a View, and an [Excerpt] keeps part of a View alive for a worker.
//
// At most one read of the source is pending at a time. It runs on the consumer's goroutine if that must wait for it in
// any case. It runs on a goroutine of the Input's own when reading ahead, or when a context may end the wait. That
// goroutine ends whenever nothing more is wanted, so an idle Input has none.
package input

import (
	"context"
	"io/fs"
	"sync"
	"weak"

	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/workers"
)

// Config is how an Input reads.
type Config struct {
	Context context.Context
	// Start is the offset in the file of the source's first byte.
	Start int64
	// Serial forbids a goroutine whose only purpose is that the context can end a wait.
	Serial bool
	// Listener is told what has been read ahead.
	Listener Listener
}

// A Listener is the next part of the pipeline.
type Listener interface {
	// InputGrew is called on the Input's goroutine after each read there, with no lock held.
	InputGrew(View)
}

// An Input is the bytes that have been read from one source and are still needed. Its methods are for one goroutine,
// the consumer.
type Input struct {
	config Config
	// The source may point back to whoever owns the Input, and reading ahead must not keep that owner alive.
	source weak.Pointer[Source]

	mu       sync.Mutex
	view     View
	demand   Demand
	reserved reservation
	awaited  int64 // the Size that the consumer is waiting for
	reading  bool  // the Input's goroutine is running
	closed   bool
	changed  workers.Signal
}

// New returns an Input that has read nothing yet. The caller must keep the source reachable while it uses the Input.
func New(source *Source, config Config) *Input {
	in := &Input{config: config, source: weak.Make(source)}
	in.view.base, in.view.Size, in.demand.From = config.Start, config.Start, config.Start
	return in
}

// Advance drops the bytes before d.From, reads ahead as d says from now on, and returns the newest View.
func (in *Input) Advance(d Demand) View {
	in.mu.Lock()
	defer in.mu.Unlock()
	v := &in.view
	if passed := (d.From - v.base) / PageSize; passed > 0 {
		release(v.pages[:passed])
		v.pages = v.pages[passed:]
		v.base += passed * PageSize
	}
	in.demand = d
	v.Window = in.reserved.grant(d, d.From-in.config.Start, v.Size-d.From)
	if d.ReadAhead {
		in.startReading()
	}
	return *v
}

// Await returns a View that has reached a Size, or its End. The error is the context's.
func (in *Input) Await(size int64) (View, error) {
	ctx := in.config.Context
	for {
		view, readHere, changed := in.request(size)
		switch {
		case readHere.pages != nil:
			in.grow(in.source.Value().read(readHere))
		case changed != nil:
			select {
			case <-changed:
			case <-ctx.Done():
			}
		default:
			return view, nil
		}
		if err := ctx.Err(); err != nil {
			return view, err
		}
	}
}

// request returns the newest View. If that is not enough, it also returns either a space for the consumer itself to read
// into, or a channel that tells when the Input's goroutine has read something.
func (in *Input) request(size int64) (view View, readHere space, changed <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.awaited = size
	uninterruptible := in.config.Serial || in.config.Context.Done() == nil
	switch {
	case in.view.Size >= size || in.view.End != nil:
	case !in.reading && !in.demand.ReadAhead && uninterruptible:
		readHere = in.makeSpace(1)
	default:
		in.startReading()
		changed = in.changed.Changed()
	}
	return in.view, readHere, changed
}

// AwaitIdle waits until no read is pending, or until the context ends. The Input must be closed, or not reading ahead.
func (in *Input) AwaitIdle() {
	for changed := in.readingChanged(); changed != nil; changed = in.readingChanged() {
		select {
		case <-changed:
		case <-in.config.Context.Done():
			return
		}
	}
}

// readingChanged returns a channel to wait on if the Input's goroutine is running, and nil if it is not.
func (in *Input) readingChanged() <-chan struct{} {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.reading {
		return nil
	}
	return in.changed.Changed()
}

// Close drops all bytes and starts no further read. It does not wait for a pending one. Only AwaitIdle may follow it.
func (in *Input) Close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	// A pending read may write to its pages at any time, so then they are left to the garbage collector.
	if !in.reading {
		release(in.view.pages)
	}
	in.view.pages, in.closed = nil, true
	in.reserved.set(0)
}

// missingPages returns how many whole pages the window has room for. The lock must be held.
func (in *Input) missingPages() int {
	return int((in.demand.From + in.view.Window - in.view.Size) / PageSize)
}

// wanted reports whether the source should be read now. The lock must be held.
func (in *Input) wanted() bool {
	v := &in.view
	leastRead := 1 // page
	if in.demand.ForDevice {
		leastRead = pagesPerReader
	}
	needMore := v.Size < in.awaited || in.missingPages() >= leastRead
	return needMore && v.End == nil && !in.closed && in.config.Context.Err() == nil
}

// startReading starts the Input's goroutine if it is wanted and not running. The lock must be held.
func (in *Input) startReading() {
	if !in.reading && in.wanted() {
		in.reading = true
		caller.Go(in.readWhileWanted, in.endReading)
	}
}

// readWhileWanted is the life of the Input's goroutine.
func (in *Input) readWhileWanted() {
	source := in.source.Value()
	if source == nil { // the owner has been dropped, so nobody will see this error
		in.endReading(fs.ErrClosed)
		return
	}
	isFile := source.isFile()
	for to, ok := in.nextRead(isFile); ok; to, ok = in.nextRead(isFile) {
		in.config.Listener.InputGrew(in.grow(source.read(to)))
	}
}

// endReading ends the input with an error, for a goroutine that cannot go on.
func (in *Input) endReading(err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.view.End = err
	in.reading = false
	in.changed.Notify()
}

// nextRead returns the space for the goroutine's next read. If none is wanted, the goroutine counts as ended.
func (in *Input) nextRead(isFile bool) (to space, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.wanted() {
		in.reading = false
		in.changed.Notify()
		return space{}, false
	}
	pages := 1
	if isFile && in.demand.ForDevice {
		pages = min(max(in.missingPages(), 1), parallelReaders*pagesPerReader)
	}
	return in.makeSpace(pages), true
}

// makeSpace returns a space of `pages` pages, from the one that will hold the next byte. The lock must be held.
func (in *Input) makeSpace(pages int) space {
	v := &in.view
	first := int((v.Size - v.base) / PageSize)
	for len(v.pages) < first+pages {
		v.pages = append(v.pages, newPage())
	}
	return space{v.pages[first : first+pages], int((v.Size - v.base) % PageSize)}
}

// grow adds the outcome of a read, and returns the View after that.
func (in *Input) grow(n int, end error) View {
	in.mu.Lock()
	defer in.mu.Unlock()
	v := &in.view
	v.Size += int64(n)
	v.End = end
	if filled := (v.Size - v.base + PageSize - 1) / PageSize; end != nil && !in.closed {
		release(v.pages[filled:]) // a parallel read may have been given many more
		v.pages = v.pages[:filled]
	}
	in.changed.Notify()
	return *v
}
