package grep

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/turn"
)

// A job holds a line whole, and forty bytes of input can give a line of 46 MB. So before its turn a job decodes only as
// much as an ordinary file of its size gives. If there is more, it waits for its turn and starts again.
const (
	earlyOutput    = 4 << 20
	earlyExpansion = 100
)

// outputBuffer is the size of a job's writes.
const outputBuffer = 64 << 10

// A job is the search of one file.
type job struct {
	*search
	file
	turn    turn.Turn
	output  *turn.Writer
	threads int // if it starts beside earlier jobs; otherwise 0, and it has no limits

	done       chan struct{} // closed once the fields below and file.err are set
	selected   int64
	usedDevice bool
}

// run leaves any error of writing in j.output.
func (j *job) run(ctx context.Context) {
	defer close(j.done)
	defer func() {
		if cause := recover(); cause != nil {
			j.err = cli.PanicError(cause)
		}
	}()
	if j.err != nil {
		return
	}
	p := &printer{search: j.search, out: bufio.NewWriterSize(j.output, outputBuffer), name: j.name, showName: j.showName}
	if j.onScreen {
		p.name = cli.Name(j.name)
	}
	options := append(slices.Clip(j.options), bzip2.WithContext(ctx))
	j.err = j.searchFile(p, append(options, j.earlyLimits()...))
	if errors.Is(j.err, bzip2.ErrMaxOutput) && j.turn.Await() == nil {
		j.err = j.searchFile(p, options)
	}
	if j.hasSummary() {
		_ = p.summary(j.selected)
	}
	_ = p.out.Flush()
}

// earlyLimits returns the options that bound the memory of a job whose turn has not come.
func (j *job) earlyLimits() (options []bzip2.Option) {
	if j.threads > 0 {
		options = append(options, bzip2.WithConcurrency(j.threads))
		if j.report() == lines { // counting holds no line
			options = append(options, bzip2.WithMaxOutput(earlyOutput+earlyExpansion*j.size))
		}
	}
	return options
}

// hasSummary reports whether -c, -l or -L has anything to say of the file. As in GNU grep, a folder is an empty file with
// an error. For a damaged file -c counts the lines before the damage, but -L says nothing, since a match may have been lost.
func (j *job) hasSummary() bool {
	return j.err == nil || isWarning(j.err) || errors.Is(j.err, syscall.EISDIR) || !isUnreadable(j.err) && j.report() == count
}

func (j *job) searchFile(p *printer, options []bzip2.Option) (err error) {
	f := os.Stdin
	if !j.isStandardInput {
		if f, err = os.Open(j.name); err != nil {
			return err
		}
		defer f.Close()
	}
	t, err := j.openText(f, options)
	if err != nil || j.maxCount == 0 {
		return err
	}
	defer j.meter.Watch(func() (in, out int64) {
		stats := t.Stats()
		return stats.InputOffset, stats.OutputOffset
	})()
	if j.report() == lines {
		err = j.printLines(p, t)
	} else {
		j.selected, err = t.Count(j.matcher)
	}
	j.usedDevice = len(t.Stats().Devices) > 0
	if plain, ok := t.(*plainText); ok && err == nil {
		return plain.warning()
	}
	return j.reword(err, t.Stats())
}

func (j *job) printLines(p *printer, t text) error {
	for line, err := range t.Search(j.matcher) {
		if err != nil {
			return err
		}
		if line.Number <= p.lastLine { // it was printed before the job started again
			continue
		}
		if !line.Context {
			j.selected++
		}
		if err := p.line(line); err != nil {
			return err
		}
	}
	return nil
}

// reword rewords an error of decoding for the user. It leaves other errors as they are.
func (j *job) reword(err error, stats bzip2.Stats) error {
	switch {
	case err == nil || err == bzip2.ErrMaxOutput || isUnreadable(err):
		return err
	case err == bzip2.ErrTrailingData:
		return cli.ErrTrailingData
	case j.isPart():
		return cli.PartError(err)
	}
	return cli.DecodeError(err, stats)
}

// isUnreadable reports whether an error is of the kind that -s hides.
func isUnreadable(err error) bool {
	return errors.As(err, new(*fs.PathError)) || err == errIsOutput || err == errLoop || errors.Is(err, errNotDecoded)
}

// isWarning reports whether an error leaves the status as it is.
func isWarning(err error) bool {
	return err == cli.ErrTrailingData || err == errLoop || errors.Is(err, errNotDecoded)
}
