package bzcmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
	"github.com/blocksort/blocksort/cmd/internal/turn"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A target is where a job's output goes.
type target int

const (
	toFile target = iota
	toStdout
	toNowhere
)

// A job is the work on one file.
type job struct {
	*shared
	name   string
	target target
	size   int64 // of the input, or progress.Unknown

	// The schedule sets these.
	turn       turn.Turn
	maxThreads int  // its share of the host
	overlapped bool // another job has been running at the same time

	// The job sets these, and closes done when they are final.
	done       chan struct{}
	messages   []byte
	status     cli.Status
	usedDevice bool
	diskFull   bool // it failed for lack of space, and has changed no file
	postponed  bool // it gave up waiting for its turn, and has changed no file
	fatal      bool // every later job would fail in the same way
}

func newJob(sh *shared, name string) *job {
	j := &job{shared: sh, name: name, turn: turn.New(), maxThreads: math.MaxInt, done: make(chan struct{})}
	switch {
	case sh.test:
		j.target = toNowhere
	case sh.stdout || name == cli.StandardInput:
		j.target = toStdout
	}
	if info, err := j.stat(); err == nil && !info.IsDir() { // otherwise the job reports the error when it runs
		j.size = progress.SizeOf(info)
	}
	return j
}

func (j *job) stat() (fs.FileInfo, error) {
	if j.name == cli.StandardInput {
		return os.Stdin.Stat()
	}
	return os.Stat(j.name)
}

// weight returns how many of the schedule's slots the job takes.
func (j *job) weight() int64 { return turn.Weight(j.size, j.name == cli.StandardInput) }

// concurrency returns how many blocks the host may work on at once for this job.
func (j *job) concurrency() int { return min(j.config.Concurrency, j.maxThreads) }

// run does the job. If inOrder is set, it waits for its turn before it looks at any file.
func (j *job) run(inOrder bool) {
	defer close(j.done)
	defer func() {
		if cause := recover(); cause != nil {
			j.say("%v", cli.PanicError(cause))
			j.status = cli.Fault
		}
	}()
	if inOrder && j.turn.Await() != nil {
		j.postponed = true
		return
	}
	if err := j.work(); err != nil {
		j.postponed = errors.Is(err, turn.ErrPostponed)
		j.say("%v", cli.FileCause(j.name, err))
		j.status = cli.StatusOf(err)
	}
}

// work refuses what bzip2 refuses, and otherwise converts or tests the input.
func (j *job) work() error {
	switch {
	case j.compress && cli.HasCompressedSuffix(j.name):
		return fmt.Errorf("already has the suffix %s", filepath.Ext(j.name))
	case j.compress && j.target == toStdout && cli.IsTerminal(os.Stdout):
		return fmt.Errorf("compressed data is not written to a terminal; try '%s --help'", j.program)
	case !j.compress && j.name == cli.StandardInput && cli.IsTerminal(os.Stdin):
		return fmt.Errorf("compressed data is not read from a terminal; try '%s --help'", j.program)
	case j.target == toFile:
		return j.replaceFile()
	default:
		return j.testOrPrint()
	}
}

// testOrPrint tests the input, or converts it to standard output.
func (j *job) testOrPrint() error {
	input := os.Stdin
	if j.name == cli.StandardInput {
		cli.GrowPipe(input)
	} else {
		var err error
		if input, err = os.Open(j.name); err != nil {
			return err
		}
		defer input.Close()
	}
	info, err := input.Stat()
	if err == nil && info.IsDir() {
		return cli.ErrDirectory
	}
	if j.target == toNowhere {
		_, err := j.decode(input, nil)
		return err
	}
	if out, err := os.Stdout.Stat(); err == nil && out.Mode().IsRegular() && os.SameFile(info, out) {
		return errors.New("it is also the output") // with -f it would be copied onto its own end for ever
	}

	output := j.turn.Writer(os.Stdout, j.weight())
	err = j.print(output, input)
	if writeErr := output.Flush(); writeErr != nil {
		j.fatal = true
		return stdoutError(writeErr)
	}
	return err
}

// print converts the input to output. When decompressing with -f, an input that is not bzip2 is copied as it is.
func (j *job) print(output io.Writer, input io.Reader) error {
	if j.compress {
		_, err := j.encode(input, output)
		return err
	}
	if j.force {
		head, whole, err := cli.PeekHeader(input)
		if err != nil {
			return err
		}
		// As in bunzip2, input that ends within the header is bzip2 that was cut short.
		if format.StreamLevel(head) == 0 && !format.IsCutHeader(head) {
			_, err = io.Copy(output, whole)
			return err
		}
		input = whole
	}
	_, err := j.decode(input, output)
	return err
}

// say adds a line to the job's messages, which the schedule prints in the files' order.
func (j *job) say(format string, args ...any) {
	name := cli.Name(j.name)
	if j.name == cli.StandardInput {
		name = "(stdin)"
	}
	j.messages = fmt.Appendf(j.messages, "%s: %s: %s\n", j.program, name, fmt.Sprintf(format, args...))
}

func (j *job) warn(format string, args ...any) {
	if !j.quiet {
		j.say(format, args...)
	}
}

// report adds the lines that -v prints for some work. It names the work by a summary, and takes the rate from plainSize,
// which is the size of the data when it is not compressed.
func (j *job) report(summary string, plainSize int64, stats bzip2.Stats, took time.Duration) {
	if j.verbose == 0 {
		return
	}
	if stats.Fallback != nil {
		j.say("the host took over: %v", stats.Fallback)
	}
	j.say("%s in %.3f s, %s on %s; the host took %d of %d blocks", summary, took.Seconds(),
		cli.Rate(plainSize, took), cli.DeviceNames(stats.Devices), stats.HostBlocks, stats.Blocks)
}
