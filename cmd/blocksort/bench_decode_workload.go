package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/repeat"
)

// A workload is a file grown for timing, with what it must decode to.
type workload struct {
	stream  []byte
	decoded int64  // the size of the output
	period  []byte // the output is this, over and over
}

// maxPeriod bounds the output of the file as given, which is kept in memory.
const maxPeriod = 4 << 30

func newWorkload(name string, size int64) (*workload, error) {
	file, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	w := new(workload)
	r := bzip2.NewReader(bytes.NewReader(file), bzip2.HostOnly(), bzip2.WithMaxOutput(maxPeriod))
	lastBlock := 0
	for block, err := range r.Blocks() {
		if err != nil {
			return nil, cli.DecodeError(err, r.Stats())
		}
		lastBlock = len(w.period)
		w.period = append(w.period, block.Data...)
	}
	if r.Stats().Streams == 1 && lastBlock > 0 { // Repeat leaves that short block out
		w.period = w.period[:lastBlock]
	}
	w.stream, w.decoded, err = repeat.Blocks(file, size)
	return w, err
}

// decode decodes the stream with a new Reader, and checks how much came out. It shows the output to check, unless
// that is nil. The stream is known to be good, so what looks like damage is our fault.
func (w *workload) decode(mode string, check io.Writer, options []bzip2.Option) (bzip2.Stats, error) {
	r := bzip2.NewReader(bytes.NewReader(w.stream), options...)
	defer r.Close()
	n, err := consumers[mode](r, check)
	stats := r.Stats()
	switch {
	case cli.StatusOf(err) == cli.Damaged:
		err = cli.WithStatus(cli.Fault, fmt.Errorf("a good stream was refused: %w", err))
	case err != nil:
	case stats.Fallback != nil:
		err = cli.WithStatus(cli.Fault, fmt.Errorf("the host took over: %w", stats.Fallback))
	case n != w.decoded:
		err = cli.WithStatus(cli.Fault, fmt.Errorf("the output has %d bytes, and should have %d", n, w.decoded))
	}
	return stats, err
}

// checker returns a writer that fails unless it is given the right output.
func (w *workload) checker() io.Writer { return &periodChecker{period: w.period} }

type periodChecker struct {
	period []byte
	offset int64
}

func (c *periodChecker) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		want := c.period[c.offset%int64(len(c.period)):]
		n := min(len(want), len(p)-done)
		if !bytes.Equal(p[done:done+n], want[:n]) {
			return done, cli.WithStatus(cli.Fault, fmt.Errorf("the output is wrong within %d bytes of offset %d", n, c.offset))
		}
		done += n
		c.offset += int64(n)
	}
	return len(p), nil
}

const batchesMode = "batches"

var modeNames = []string{"writeto", "read", batchesMode}

// consumers has a way to use up a Reader for each mode. Each returns the output's size, and writes the output to
// check unless that is nil.
var consumers = map[string]func(r *bzip2.Reader, check io.Writer) (int64, error){
	"writeto": func(r *bzip2.Reader, check io.Writer) (int64, error) {
		return io.Copy(orDiscard(check), r)
	},
	"read": func(r *bzip2.Reader, check io.Writer) (int64, error) {
		return io.CopyBuffer(orDiscard(check), struct{ io.Reader }{r}, make([]byte, 1<<20))
	},
	batchesMode: consumeBatches,
}

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return struct{ io.Writer }{io.Discard} // without ReadFrom, which would bring its own small buffer
	}
	return w
}

func consumeBatches(r *bzip2.Reader, check io.Writer) (total int64, err error) {
	var data []byte
	for batch, err := range r.Batches() {
		if err != nil {
			return total, err
		}
		n := batch.Data.Len()
		total += int64(n)
		if check != nil {
			data = slices.Grow(data[:0], n)[:n]
			if err = batch.Data.Download(data); err == nil {
				_, err = check.Write(data)
			}
		}
		batch.Data.Close()
		if err != nil {
			return total, err
		}
	}
	return total, nil
}
