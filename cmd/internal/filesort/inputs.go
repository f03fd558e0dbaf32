package filesort

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
)

// usualPerm stands in for the permissions of an input that is not a file.
const usualPerm = 0o666

// inputs reads a job's inputs one after the other, and has one open at a time. Each ends with a whole line or record.
type inputs struct {
	*Job

	size        int64       // of them all, or progress.Unknown
	perm        fs.FileMode // the permissions that they all have
	mayDecode   bool
	hasTerminal bool

	decodeOptions []bzip2.Option
	warnings      io.Writer

	unopened []string
	source   *source // nil between two
	read     int64   // from the source
	inLine   bool    // whether what has been read ends within a line
}

// surveyInputs finds out what it can before the long work, and refuses an input that is missing or of the wrong kind.
func surveyInputs(j *Job) (*inputs, error) {
	in := &inputs{Job: j, perm: fs.ModePerm, warnings: io.Discard, unopened: j.Inputs}
	for _, name := range j.Inputs {
		size, err := in.survey(name)
		if err != nil {
			return nil, err
		}
		in.size = progress.Sum(in.size, size)
	}
	in.mayDecode = in.size == progress.Unknown && j.Lines != nil
	return in, nil
}

// survey returns how many bytes an input will give. That is progress.Unknown for a pipe and for a compressed file.
func (in *inputs) survey(name string) (size int64, err error) {
	var info fs.FileInfo
	if name == cli.StandardInput {
		in.hasTerminal = cli.IsTerminal(in.Stdin)
		info, err = in.Stdin.Stat()
	} else {
		info, err = os.Stat(name) // not Open, which waits for the writer of a named pipe
	}
	switch {
	case err != nil:
		return 0, inputError(name, err)
	case info.IsDir():
		return 0, inputError(name, errors.New("is a folder"))
	case in.hasTerminal && in.Lines == nil:
		return 0, errors.New("standard input is a terminal: name a file to sort, or give --lines for text")
	case info.Mode().IsRegular():
		in.perm &= info.Mode().Perm()
	default:
		in.perm &= usualPerm
	}
	if !isPlainFile(info) {
		return progress.Unknown, nil
	}
	s, err := in.open(name)
	if err != nil {
		return 0, err
	}
	defer s.close()
	if s.format == bzip2Format {
		return progress.Unknown, nil
	}
	return s.size, nil
}

// current returns the input that is being read, or io.EOF after the last.
func (in *inputs) current() (s *source, err error) {
	if in.source != nil {
		return in.source, nil
	}
	if len(in.unopened) == 0 {
		return nil, io.EOF
	}
	if in.source, err = in.open(in.unopened[0]); err != nil {
		return nil, err
	}
	in.unopened, in.read = in.unopened[1:], 0
	if in.source.format == bzip2Format {
		in.source.decode(in.decodeOptions)
	} else if name := cli.OtherCompression(in.source.head); name != "" {
		in.warn(fmt.Errorf("warning: %s data is sorted as it is, and not decoded", name))
	}
	return in.source, nil
}

func (in *inputs) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && err == nil {
		if in.source == nil && in.inLine {
			p[0], in.inLine = in.Lines.Terminator(), false
			return 1, nil
		}
		if _, err := in.current(); err != nil {
			return 0, err
		}
		n, err = in.source.reader.Read(p)
		in.read += int64(n)
		if n > 0 && in.Lines != nil {
			in.inLine = p[n-1] != in.Lines.Terminator()
		}
		if err != nil {
			err = in.end(err)
		}
	}
	return n, err
}

// end closes the source, whose reader has returned an error. It returns nil if that is a good end.
func (in *inputs) end(err error) error {
	s := in.source
	defer in.close()
	switch {
	case err == bzip2.ErrTrailingData:
		in.warn(cli.ErrTrailingData)
		return nil
	case err != io.EOF && s.decoder != nil:
		err = cli.DecodeError(err, s.decoder.Stats())
	case err != io.EOF: // a failed read keeps its own words
	case in.Lines != nil:
		return nil
	case s.size != progress.Unknown && in.read != s.size:
		err = errors.New("its size changed while it was read")
	default:
		if err = in.checkSize(in.read); err == nil {
			return nil
		}
	}
	return inputError(s.name, err)
}

func (in *inputs) warn(warning error) {
	fmt.Fprintf(in.warnings, "blocksort: %v\n", inputError(in.source.name, warning))
}

func (in *inputs) close() {
	if in.source != nil {
		in.source.close()
		in.source = nil
	}
}
