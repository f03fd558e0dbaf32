package bzcmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"runtime/debug"

	"golang.org/x/term"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
)

const standardInput = "-"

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
	turn       turn
	maxThreads int  // how many blocks the host may decode at once for this job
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
	j := &job{shared: sh, name: name, turn: newTurn(), maxThreads: math.MaxInt, done: make(chan struct{})}
	switch {
	case sh.test:
		j.target = toNowhere
	case sh.stdout || name == standardInput:
		j.target = toStdout
	}
	info, err := j.stat()
	switch {
	case err != nil || info.IsDir(): // the job reports that when it runs
	case info.Mode().IsRegular():
		j.size = info.Size()
	default:
		j.size = progress.Unknown
	}
	return j
}

func (j *job) stat() (fs.FileInfo, error) {
	if j.name == standardInput {
		return os.Stdin.Stat()
	}
	return os.Stat(j.name)
}

// weight returns how many of the schedule's slots the job takes.
func (j *job) weight() int64 {
	if j.size == progress.Unknown || j.name == standardInput {
		return math.MaxInt32 // so that it runs alone: a pipe may be long, and two jobs may name the same pipe
	}
	return 1 + j.size/slotBytes
}

// run does the job. If inOrder is set, it waits for its turn before it looks at any file.
func (j *job) run(inOrder bool) {
	defer close(j.done)
	defer func() {
		if cause := recover(); cause != nil { // Go exits with 2 after a panic, which here means damaged input
			j.say("internal error: %v\n%s", cause, debug.Stack())
			j.status = cli.Fault
		}
	}()
	if inOrder && j.turn.await() != nil {
		j.postponed = true
		return
	}
	work := j.readOnly
	if j.target == toFile {
		work = j.replaceFile
	}
	if err := work(); err != nil {
		j.postponed = errors.Is(err, errPostponed)
		j.say("%v", cli.FileCause(j.name, err))
		j.status = cli.StatusOf(err)
	}
}

// readOnly tests the input, or decodes it to standard output.
func (j *job) readOnly() error {
	input := os.Stdin
	if j.name == standardInput {
		if term.IsTerminal(int(input.Fd())) {
			return errors.New("compressed data is not read from a terminal; try '" + program + " --help'")
		}
		growPipe(input)
	} else {
		var err error
		if input, err = os.Open(j.name); err != nil {
			return err
		}
		defer input.Close()
	}
	info, err := input.Stat()
	if err == nil && info.IsDir() {
		return errDirectory
	}
	if j.target == toNowhere {
		_, err := j.decode(input, nil)
		return err
	}
	if out, err := os.Stdout.Stat(); err == nil && out.Mode().IsRegular() && os.SameFile(info, out) {
		return errors.New("it is also the output") // with -f it would be copied onto its own end for ever
	}

	output := &turnWriter{w: os.Stdout, turn: j.turn, limit: j.weight() * heldPerSlot}
	err = j.print(output, input)
	if writeErr := output.Flush(); writeErr != nil {
		j.fatal = true
		return stdoutError(writeErr)
	}
	return err
}

// print writes the input's data to output. With -f, an input that is not bzip2 is copied as it is.
func (j *job) print(output io.Writer, input io.Reader) error {
	if j.force {
		whole, isBzip2, err := sniff(input)
		if err != nil {
			return err
		}
		if !isBzip2 {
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
	if j.name == standardInput {
		name = "(stdin)"
	}
	j.messages = fmt.Appendf(j.messages, "%s: %s: %s\n", program, name, fmt.Sprintf(format, args...))
}

func (j *job) warn(format string, args ...any) {
	if !j.quiet {
		j.say(format, args...)
	}
}
