package encode

import (
	"io"

	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/gpu"
)

// ReadFrom takes all of a source as input. The source's own error ends the Pipeline too, and comes back unchanged.
func (p *Pipeline) ReadFrom(reader io.Reader) (n int64, err error) {
	before := p.accepted
	err = p.call(func() error {
		p.placement.expect(p.accepted + caller.Size(reader))
		s := source{pipeline: p, reader: reader, file: caller.AsSeekable(reader)}
		return caller.Surface(s.readAll())
	})
	return p.accepted - before, err
}

// A source is one call of ReadFrom.
type source struct {
	pipeline *Pipeline
	reader   io.Reader
	file     caller.Seekable // the reader again, if it can be read in parallel
	buffer   *page           // for input that goes to the cutter
	ended    bool
}

func (s *source) readAll() error {
	p := s.pipeline
	s.buffer = newPage()
	for !s.ended {
		if err := p.config.Context.Err(); err != nil {
			return err
		}
		read := s.readForCutter
		if p.cutter == nil {
			read = s.readToPages
		}
		if err := read(); err != nil {
			return err // the buffer is not reused, as a read that was abandoned may still write to it
		}
	}
	s.buffer.recycle()
	return nil
}

func (s *source) readForCutter() error {
	n, err := s.read(s.buffer[:])
	if err != nil {
		return err
	}
	return s.pipeline.accept(s.buffer[:n], s.pipeline.keepCopy)
}

// readToPages reads straight into the pages. If there is no room, it writes a task instead.
func (s *source) readToPages() error {
	p := s.pipeline
	p.reviewPlacement()
	space, size := p.dispatcher.reserve(s.readSize())
	switch {
	case size == 0:
		return p.writeNext()
	case s.file != nil && len(space) > 2 && !p.config.Serial:
		return s.readWhileWriting(space)
	}
	n, err := s.read(space[0])
	if err != nil {
		return err
	}
	p.accepted += int64(n)
	p.dispatcher.keep(n)
	return p.writeAllReady()
}

// readSize returns the most that the next read should ask for. A file is read no further than it is known to reach, so that
// a small one takes few pages.
func (s *source) readSize() int {
	const most = 1 << 30
	if s.file == nil {
		return pageSize
	}
	p := s.pipeline
	return int(min(max(p.placement.expected-p.accepted, pageSize), most))
}

// read reads into buffer once. Unless goroutines are forbidden, it gives up when the context ends.
func (s *source) read(buffer []byte) (n int, err error) {
	config, reader := &s.pipeline.config, s.reader
	if config.Serial || config.Context.Done() == nil {
		n, err = caller.Read(reader, buffer)
	} else {
		n, err = caller.Await(config.Context, func() (int, error) { return caller.Read(reader, buffer) })
	}
	return n, s.noteEnd(err)
}

func (s *source) noteEnd(err error) error {
	if err == io.EOF {
		s.ended = true
		return nil
	}
	return err
}

// readWhileWriting reads the file on several goroutines, while the caller's writes a task if one is ready. Reading a file or
// writing one each take about as long as a GPU takes to encode it.
func (s *source) readWhileWriting(space [][]byte) error {
	const mostReaders, leastPages = 12, 4
	p, file := s.pipeline, s.file
	readers := min(p.config.Threads(), mostReaders)
	read := caller.Start(func() (int, error) {
		return caller.ReadParallel(file, space, max(gpu.DivideUp(len(space), readers), leastPages))
	})
	// No read may be pending after the destination has failed, or panicked.
	defer func() { _, _ = read.Wait(p.config.Context) }()
	if _, err := p.writeIfReady(); err != nil {
		return err
	}
	n, err := read.Wait(p.config.Context)
	if err := s.noteEnd(err); err != nil {
		return err
	}
	if p.cutter == nil {
		p.accepted += int64(n)
		p.dispatcher.keep(n)
		return nil
	}
	// The work has gone back to the host during the read.
	for _, data := range space {
		data = data[:min(len(data), n)]
		n -= len(data)
		if err := p.accept(data, p.keepCopy); err != nil {
			return err
		}
	}
	return nil
}
