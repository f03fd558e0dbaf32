package filesort

import (
	"bytes"
	"io"
	"io/fs"
	"os"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
)

// A source is one input that is open.
type source struct {
	name    string
	file    *os.File
	size    int64 // from where reading starts, or progress.Unknown
	head    []byte
	format  fileFormat
	reader  io.Reader
	decoder *bzip2.Reader // the reader, if the file is compressed
}

// open opens an input, and refuses it if it is not of a kind that the job sorts.
func (j *Job) open(name string) (s *source, err error) {
	s = &source{name: name, file: j.Stdin, size: progress.Unknown}
	if name != cli.StandardInput {
		if s.file, err = os.Open(name); err != nil {
			return nil, inputError(name, err)
		}
	}
	err = s.readHead()
	if j.Lines != nil && cli.HasCompressedSuffix(name) { // or a damaged header would be taken for text
		s.format = bzip2Format
	}
	if err == nil {
		err = j.checkFormat(s.format)
	}
	if err == nil && j.Lines == nil && s.format == noFormat && s.size != progress.Unknown {
		err = j.checkSize(s.size)
	}
	if err != nil {
		s.close()
		return nil, inputError(name, err)
	}
	return s, nil
}

// readHead finds the file's format, and makes a reader of all of it.
func (s *source) readHead() error {
	head, err := io.ReadAll(io.LimitReader(s.file, headSize))
	if err != nil {
		return err
	}
	s.head, s.format = head, formatOf(head)
	info, err := s.file.Stat()
	switch {
	case err != nil:
		return err
	case isPlainFile(info):
		start, err := s.file.Seek(-int64(len(head)), io.SeekCurrent)
		s.reader, s.size = parallelReader{s.file}, max(0, info.Size()-start)
		return err
	case len(head) < headSize: // it has ended, and a terminal would wait for a second end
		s.reader = bytes.NewReader(head)
	default:
		cli.GrowPipe(s.file)
		s.reader = io.MultiReader(bytes.NewReader(head), s.file)
	}
	return nil
}

// isPlainFile reports whether a file has a size, and can be read twice. Those in /proc claim to be empty.
func isPlainFile(info fs.FileInfo) bool { return info.Mode().IsRegular() && info.Size() > 0 }

// decode makes the source give the decoded bytes.
func (s *source) decode(options []bzip2.Option) {
	if _, canSeek := s.reader.(parallelReader); canSeek {
		s.reader = s.file // which the decoder reads on several threads
	}
	s.decoder = bzip2.NewReader(s.reader, options...)
	s.reader = s.decoder
}

func (s *source) close() {
	if s.decoder != nil {
		s.decoder.Close()
	}
	if s.name != cli.StandardInput {
		s.file.Close()
	}
}

// inputError puts an input's name in front of an error.
func inputError(name string, err error) error {
	if name == cli.StandardInput {
		name = "standard input"
	}
	return cli.FileError(name, err)
}
