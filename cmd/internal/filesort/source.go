package filesort

import (
	"bytes"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

const unknownSize = -1

// A source is one input that is open.
type source struct {
	name    string
	file    *os.File
	size    int64 // from where reading starts, or unknownSize
	head    []byte
	format  fileFormat
	reader  io.Reader
	decoder *bzip2.Reader // the reader, if the file is compressed
}

// open opens an input, and refuses it if it is not of a kind that the job sorts.
func (j *Job) open(name string) (s *source, err error) {
	s = &source{name: name, file: j.Stdin, size: unknownSize}
	if name != Standard {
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
	if err == nil && j.Lines == nil && s.format == noFormat && s.size != unknownSize {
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
	if s.name != Standard {
		s.file.Close()
	}
}

// inputError puts an input's name in front of an error.
func inputError(name string, err error) error {
	if name == Standard {
		name = "standard input"
	}
	return cli.FileError(name, err)
}

// A parallelReader reads a regular file on all threads.
type parallelReader struct{ file *os.File }

func (r parallelReader) Read(p []byte) (n int, err error) {
	const leastChunk = 256 << 10
	if len(p) <= leastChunk {
		return r.file.Read(p)
	}
	offset, err := r.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	chunk := max(leastChunk, gpu.DivideUp(len(p), workers.Threads()))
	sizes := make([]int, gpu.DivideUp(len(p), chunk))
	var reads errgroup.Group
	for i := range sizes {
		reads.Go(func() (err error) {
			sizes[i], err = r.file.ReadAt(p[i*chunk:min((i+1)*chunk, len(p))], offset+int64(i*chunk))
			if err == io.EOF {
				return nil
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return 0, err
	}
	for _, size := range sizes {
		if n += size; size < chunk {
			break
		}
	}
	if n == 0 {
		return 0, io.EOF
	}
	_, err = r.file.Seek(int64(n), io.SeekCurrent)
	return n, err
}
