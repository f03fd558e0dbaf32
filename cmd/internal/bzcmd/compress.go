package bzcmd

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/encode"
)

// divideMemory returns where to compress and where to decode. If the command does both, because it checks its outputs, each gets
// a part of the limit on a device's memory.
func (s *settings) divideMemory(choice cli.Choice) (encoding, decoding cli.Choice) {
	encoding, decoding = choice, choice
	namesAFile := slices.ContainsFunc(s.files, func(name string) bool { return name != cli.StandardInput })
	checksOutputs := s.compress && namesAFile && !s.keep && !s.stdout
	if !checksOutputs || choice.Memory == 0 {
		return encoding, decoding
	}
	encoding.Memory, decoding.Memory = encode.DivideMemory(choice.Memory)
	if decoding.Memory == 0 {
		decoding = cli.Choice{Host: true}
	}
	return encoding, decoding
}

// optionsForWriters returns the options for a Writer, if the command is to compress. It refuses those that no Writer would
// accept, so that they are reported once and not for each file.
func (s *settings) optionsForWriters(choice cli.Choice) ([]bzip2.Option, error) {
	if !s.compress {
		return nil, nil
	}
	options, err := choice.EncodeOptions(s.level)
	if s.index {
		options = append(options, bzip2.KeepIndex())
	}
	return options, err
}

// compressFile compresses the input into a file beside it, with its index if that is wanted. If the input is to be
// removed, the file is checked against it before it gets its name.
func (j *job) compressFile(input *inputFile) (reasonToKeep string, err error) {
	var outputs []*outputFile // the compressed file, and then any index
	for i, name := range j.outputNames(j.name) {
		out, err := j.createOutput(name, j.force || i > 0 && isOldIndex(name))
		if err != nil {
			return "", err
		}
		defer out.discard()
		outputs = append(outputs, out)
	}

	var w *bzip2.Writer
	if j.keep {
		w, err = j.encode(input.File, outputs[0])
	} else {
		w, reasonToKeep, err = j.encodeAndCheck(input, outputs[0])
	}
	if err == nil && j.index {
		err = writeIndex(w, outputs[1])
	}
	if err != nil {
		return "", err
	}
	return reasonToKeep, commit(input, outputs...)
}

// isOldIndex reports whether a file is an index. Such a file describes an earlier output, and is replaced without -f.
func isOldIndex(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().IsRegular() && cli.IsIndex(name)
}

func writeIndex(w *bzip2.Writer, output io.Writer) error {
	index, err := w.Index()
	if err == nil {
		_, err = index.WriteTo(output)
	}
	return err
}

// encode compresses the input into one stream, and returns the closed Writer. After an error the stream has no end, so
// it cannot pass for whole. A regular file should come unwrapped, so that the Writer reads it in parallel.
func (j *job) encode(input io.Reader, output io.Writer) (*bzip2.Writer, error) {
	start := time.Now()
	w := bzip2.NewWriter(output, append(slices.Clip(j.writerOptions), bzip2.WithConcurrency(j.concurrency()))...)
	done := j.watch(j.encodingShare(), func() int64 { return w.Stats().InputOffset })
	_, err := w.ReadFrom(input)
	if err == nil {
		err = w.Close()
	}
	done()
	if err != nil {
		return nil, err
	}
	stats := w.Stats()
	j.usedDevice = len(stats.Devices) > 0
	j.report(sizes(stats.InputOffset, stats.OutputOffset), stats.InputOffset, stats, time.Since(start))
	return w, nil
}

// sizes describes what compressing did, such as "40 MB to 9.8 MB (24.5%)".
func sizes(plain, compressed int64) string {
	text := cli.Bytes(plain) + " to " + cli.Bytes(compressed)
	if plain > 0 {
		text += fmt.Sprintf(" (%.1f%%)", 100*float64(compressed)/float64(plain))
	}
	return text
}

// checkingShare is the part of a file's progress bar that stands for checking it. Decoding is the faster direction.
const checkingShare = 0.2

// encodingShare returns the part of the file's progress bar that stands for compressing it.
func (j *job) encodingShare() float64 {
	if j.target == toFile && !j.keep {
		return 1 - checkingShare
	}
	return 1
}

// watch adds a pass over the plain data to the progress bar, until done is called. offset tells how far the pass has got.
func (j *job) watch(share float64, offset func() int64) (done func()) {
	return j.meter.Watch(func() (in, out int64) {
		n := int64(share * float64(offset()))
		return n, n
	})
}
