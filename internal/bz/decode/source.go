package decode

import (
	"errors"
	"io"
)

// maxEmptyReads is how often a source may return nothing, as in package bufio.
const maxEmptyReads = 100

// A source is where a pipeline reads.
type source struct {
	io.Reader
	file file // the same again, if it is one
}

// Disown leaves it to the caller to keep the source reachable, through the result. The source may well point back to
// the caller, whom the pipeline's goroutines must not keep alive.
func (p *Pipeline) Disown() any {
	p.mu.Lock()
	defer p.mu.Unlock()
	src := p.input.kept
	p.input.kept = nil
	return src
}

// read gets more input. The caller has set input.reading.
func (p *Pipeline) read() {
	in := &p.input
	defer p.progress.Broadcast()
	defer func() { in.reading = false }()
	src := in.source.Value()
	if p.err != nil || src == nil {
		in.err = ErrClosed
		return
	}
	var n int
	var err error
	if in.background && src.file != nil && !p.route.onHost() {
		n, err = p.readSideBySide(src.file)
	} else {
		n, err = p.readOnce(src)
	}
	in.size, in.err = in.size+int64(n), err
	if p.err == nil {
		p.reroute(src)
		p.offerWork()
	}
}

func (p *Pipeline) readOnce(src io.Reader) (n int, err error) {
	in := &p.input
	room := in.unfilled(in.size)
	p.unlocked(func() { n, err = src.Read(room) })
	if in.emptyReads++; n != 0 {
		in.emptyReads = 0
	}
	switch {
	case n < 0 || n > len(room):
		return 0, errors.New("bzip2: the source returned an impossible count")
	case err == nil && in.emptyReads == maxEmptyReads:
		return 0, io.ErrNoProgress
	}
	return n, err
}

// awaitInput returns once the input has so many bytes, or all that it will have.
func (p *Pipeline) awaitInput(size int64) error {
	in := &p.input
	for in.size < size && in.err == nil {
		in.needed = size
		switch {
		case in.background:
			p.space.Signal()
		case in.reading:
		case p.config.Context.Done() == nil || p.config.Serial:
			in.reading = true
			p.read()
			if err := p.config.Context.Err(); err != nil {
				return err
			}
			continue
		default: // so that cancelling need not wait for the source
			in.reading = true
			go func() {
				p.mu.Lock()
				defer p.mu.Unlock()
				p.read()
			}()
		}
		if err := p.wait(); err != nil {
			return err
		}
	}
	return nil
}

// awaitRead waits for a pending read, unless the context is cancelled.
func (p *Pipeline) awaitRead() {
	defer p.stopWatching()
	for p.input.reading {
		if p.wait() != nil {
			return
		}
	}
}
