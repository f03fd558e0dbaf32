package bench

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/bzip2"
	decoding "github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/hostmem"
)

// An EncodeWorkload is a plain file that has been repeated up to some size, for timing.
type EncodeWorkload struct {
	level          int
	input          []byte
	period         []byte // the start of input, which the rest repeats
	compressedSize int64  // of the stream that the last warm-up checked
}

// NewEncodeWorkload allocates a workload. It serves one file after another, since getting gigabytes of fresh memory takes
// longer than a GPU takes to encode them.
func NewEncodeWorkload(size int64, level int) (*EncodeWorkload, error) {
	if err := hostmem.Check(float64(size)); err != nil {
		return nil, err
	}
	return &EncodeWorkload{level: level, input: make([]byte, size)}, nil
}

// Load fills the workload with copies of a file. The last copy is cut short if it does not fit.
func (w *EncodeWorkload) Load(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	n, err := io.ReadFull(f, w.input)
	if err == io.EOF {
		return errors.New("the file has no byte to repeat")
	} else if err != nil && err != io.ErrUnexpectedEOF {
		return err
	}
	const leastPeriod = 1 << 20 // so that copying and comparing take long steps
	for n < min(leastPeriod, len(w.input)) {
		n += copy(w.input[n:], w.input[:n])
	}
	w.period, w.compressedSize = w.input[:n], 0
	copies := w.input[n:]
	onAllCores(len(copies), func(start, end int) {
		for start < end {
			start += copy(copies[start:end], w.period[start%n:])
		}
	})
	return nil
}

// Input implements [Workload].
func (w *EncodeWorkload) Input() []byte { return w.input }

// warmUp decodes the stream while it is being written, so that it needs no memory and adds little time.
func (w *EncodeWorkload) warmUp(mode string, options []bzip2.Option) error {
	source, destination := io.Pipe()
	var checking errgroup.Group
	checking.Go(func() error {
		_, err := decodeGood(bzip2.NewReader(source, options...), writeToMode, &periodChecker{period: w.period}, int64(len(w.input)))
		source.CloseWithError(err)
		return err
	})
	stats, err := w.encode(destination, mode, options)
	destination.CloseWithError(err)
	w.compressedSize = stats.OutputOffset
	return cmp.Or(checking.Wait(), err)
}

func (w *EncodeWorkload) run(mode string, options []bzip2.Option) (bzip2.Stats, error) {
	stats, err := w.encode(io.Discard, mode, options)
	if err == nil && stats.OutputOffset != w.compressedSize {
		err = faultf("the output has %d bytes, and should have %d", stats.OutputOffset, w.compressedSize)
	}
	return stats, err
}

func (w *EncodeWorkload) sizes() (compressed, decoded int64) {
	return w.compressedSize, int64(len(w.input))
}

func (w *EncodeWorkload) stageOf(command string) string {
	if decoding.StageOf(command) != command {
		return "checking" // a kernel of the decoder's
	}
	return device.StageOf(command)
}

const (
	writeMode    = "write"
	readFromMode = "readfrom"
	checkMode    = "check" // also a mode of searching, where it only checks the CRCs
)

// EncodeModes are the ways in which the benchmark can use a Writer.
var EncodeModes = []string{writeMode, readFromMode, checkMode}

// encode compresses the input with a new Writer.
func (w *EncodeWorkload) encode(destination io.Writer, mode string, options []bzip2.Option) (bzip2.Stats, error) {
	options = append(slices.Clip(options), bzip2.WithLevel(w.level))
	if mode == checkMode {
		options = append(options, bzip2.CheckBlocks())
	}
	z := bzip2.NewWriter(destination, options...)
	// Close returns the error of either call again.
	if mode == readFromMode {
		_, _ = z.ReadFrom(bytes.NewReader(w.input))
	} else {
		_, _ = z.Write(w.input)
	}
	err := z.Close()
	stats := z.Stats()
	switch {
	case err != nil:
		return stats, faultf("%w", err) // no input is bad for a Writer
	case stats.Fallback != nil:
		return stats, faultf("the host took over: %w", stats.Fallback)
	}
	return stats, nil
}
