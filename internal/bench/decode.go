package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/repeat"
	"github.com/blocksort/blocksort/internal/hostmem"
)

// A DecodeWorkload is a bzip2 file that has been grown for timing, by repeating its blocks.
type DecodeWorkload struct {
	stream []byte // the grown file

	outputSize int64
	period     []byte // the output is these bytes, over and over
}

// maxPeriod is the most that the original file may decode to, since that output is kept in memory.
const maxPeriod = 4 << 30

// An InputError says that the original file could not be decoded, and where the Reader stopped.
type InputError struct {
	Err   error
	Stats bzip2.Stats
}

func (e *InputError) Error() string { return e.Err.Error() }

// NewDecodeWorkload reads a file, and grows it until it decodes to at least size bytes.
func NewDecodeWorkload(name string, size int64) (*DecodeWorkload, error) {
	runtime.GC() // so that this workload can reuse the memory of the one before
	file, err := readFile(name)
	if err != nil {
		return nil, err
	}
	compressed, decoded, err := periodSize(file, maxPeriod)
	if err != nil {
		return nil, err
	}
	// Beside the grown file, repeat.Blocks builds two pieces from which it copies, each of up to nine originals.
	original := float64(len(file))
	grown := float64(size)*float64(compressed)/float64(decoded) + original
	if err := hostmem.Check(original + float64(decoded) + grown + min(grown+original, 18*original)); err != nil {
		return nil, err
	}

	runtime.GC() // frees the blocks that periodSize decoded
	w := &DecodeWorkload{period: make([]byte, decoded)}
	r := bzip2.NewReader(bytes.NewReader(file), bzip2.HostOnly())
	defer r.Close()
	if _, err := io.ReadFull(r, w.period); err != nil {
		return nil, err
	}
	w.stream, w.outputSize, err = repeat.Blocks(file, size)
	return w, err
}

// readFile is os.ReadFile, but returns an error for a file or a pipe that holds more than fits in memory.
func readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	var data []byte
	var allocated float64 // by all rounds, since a buffer that was outgrown may not have been collected yet
	for room := info.Size() + bytes.MinRead; ; room *= 2 {
		allocated += float64(room)
		if err := hostmem.Check(allocated); err != nil {
			return nil, err
		}
		larger := make([]byte, room)
		kept := copy(larger, data)
		n, err := io.ReadFull(f, larger[kept:])
		data = larger[:kept+n]
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			return data, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// periodSize decodes a file, and returns the sizes in bytes of the part that repeat.Blocks repeats. That is the whole
// file, except that a single stream of several blocks loses its last, shorter block. It refuses a file that decodes to
// more than limit bytes.
func periodSize(file []byte, limit int64) (compressed, decoded int64, err error) {
	r := bzip2.NewReader(bytes.NewReader(file), bzip2.HostOnly(), bzip2.WithMaxOutput(limit))
	var last bzip2.Block
	for block, err := range r.Blocks() {
		if err == bzip2.ErrMaxOutput {
			return 0, 0, fmt.Errorf("decodes to more than %d bytes, which is the most that the benchmark takes", limit)
		} else if err != nil {
			return 0, 0, &InputError{err, r.Stats()}
		}
		last = block
	}
	stats := r.Stats()
	switch {
	case stats.Blocks == 0:
		return 0, 0, errors.New("the file has no block to repeat")
	case stats.Streams == 1 && stats.Blocks > 1:
		return last.BitOffset / 8, last.Offset, nil
	}
	return stats.InputOffset, stats.OutputOffset, nil
}

// Input implements [Workload].
func (w *DecodeWorkload) Input() []byte { return w.stream }

func (w *DecodeWorkload) warmUp(mode string, options []bzip2.Option) error {
	_, err := w.decode(mode, &periodChecker{period: w.period}, options)
	return err
}

func (w *DecodeWorkload) run(mode string, options []bzip2.Option) (bzip2.Stats, error) {
	return w.decode(mode, nil, options)
}

func (w *DecodeWorkload) sizes() (compressed, decoded int64) {
	return int64(len(w.stream)), w.outputSize
}

func (w *DecodeWorkload) stageOf(command string) string { return device.StageOf(command) }

// decode decodes the grown file with a new Reader. Unless check is nil, it writes the output there.
func (w *DecodeWorkload) decode(mode string, check io.Writer, options []bzip2.Option) (bzip2.Stats, error) {
	return decodeGood(bzip2.NewReader(bytes.NewReader(w.stream), options...), mode, check, w.outputSize)
}

// decodeGood reads a Reader to its end, closes it, and checks the output's size. Unless check is nil, it also writes the
// output there.
func decodeGood(r *bzip2.Reader, mode string, check io.Writer, size int64) (bzip2.Stats, error) {
	defer r.Close()
	n, err := consumers[mode](r, check)
	stats := r.Stats()
	if err = checkEnd(stats, err); err == nil && n != size {
		err = faultf("the output has %d bytes, and should have %d", n, size)
	}
	return stats, err
}

// checkEnd judges how a Reader has ended. Its stream should be good, so a report of damage is a fault.
func checkEnd(stats bzip2.Stats, err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, bzip2.ErrTrailingData), errors.As(err, new(bzip2.StructuralError)):
		return faultf("a stream that should be good was refused: %w", err)
	case err == nil && stats.Fallback != nil:
		return faultf("the host took over: %w", stats.Fallback)
	}
	return err
}

// A periodChecker is a writer that fails unless it is given its period, over and over.
type periodChecker struct {
	period []byte
	offset int64
}

func (c *periodChecker) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		want := c.period[c.offset%int64(len(c.period)):]
		n := min(len(want), len(p)-done)
		if !bytes.Equal(p[done:done+n], want[:n]) {
			return done, faultf("the output is wrong within %d bytes of offset %d", n, c.offset)
		}
		done += n
		c.offset += int64(n)
	}
	return len(p), nil
}
