package bzcmd

import (
	"io"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
	"github.com/blocksort/blocksort/cmd/internal/turn"
	"github.com/blocksort/blocksort/internal/bz/decode"
)

// Small files are converted many at a time, as many as fit in the slots of package turn. A compressed file's size says little
// about its output's, so three more limits bound the memory of the jobs that overlap:
//
//   - A job holds back only so much output for each of its slots.
//   - A job gets threads in proportion to its slots, which limits how many blocks its pipeline decodes ahead.
//   - Large blocks of the jobs whose turn has not come share a pool of largeBlocksPerThread for each thread.
const largeBlocksPerThread = 32 << 20

// shared is what all jobs use.
type shared struct {
	*settings
	config        decode.Config
	writerOptions []bzip2.Option
	meter         progress.Meter
	largeBlocks   *semaphore.Weighted                 // counts bytes
	writeToDisk   func(*os.File, []byte) (int, error) // a test replaces it to make the disk full
}

// A schedule runs a job for each file. The jobs overlap, but the user sees the same as if they ran in order. Each job
// has a turn, which comes when the job before it has ended, and keeps its standard output and its messages until then.
type schedule struct {
	shared
	jobs        []*job
	totalSize   int64 // of the inputs, or progress.Unknown
	totalWeight int64
	slots       turn.Slots
	names       fileNames

	started    int // how many of the jobs have been started
	retryUntil int // the jobs before this index were running when the disk became full
}

func newSchedule(s *settings, choice cli.Choice) (*schedule, error) {
	encoding, decoding := s.divideMemory(choice)
	writerOptions, err := s.optionsForWriters(encoding) // first, since a Writer needs more memory than a decoder
	if err != nil {
		return nil, err
	}
	options, err := decoding.DecodeOptions()
	if err != nil {
		return nil, err
	}
	if s.threads > 0 {
		options = append(options, bzip2.WithConcurrency(s.threads))
	}
	config, err := decode.Configure(options...)
	if err != nil {
		return nil, err
	}
	threads := int64(runtime.GOMAXPROCS(0))
	sc := &schedule{
		shared: shared{
			settings:      s,
			config:        config,
			writerOptions: writerOptions,
			largeBlocks:   semaphore.NewWeighted(largeBlocksPerThread * threads),
			writeToDisk:   (*os.File).Write,
		},
		names: newFileNames(),
		slots: turn.NewSlots(len(choice.Devices) > 0),
	}
	for _, name := range s.files {
		j := newJob(&sc.shared, name)
		sc.jobs = append(sc.jobs, j)
		sc.totalSize = progress.Sum(sc.totalSize, j.size)
		sc.totalWeight += j.weight()
	}
	return sc, nil
}

// run does all the jobs and returns the highest status. The process must then exit, since after a fatal error some jobs
// are still running.
func (sc *schedule) run() cli.Status {
	usesStdout := slices.ContainsFunc(sc.jobs, func(j *job) bool { return j.target == toStdout })
	if usesStdout {
		cli.GrowPipe(os.Stdout)
	}
	outputOnScreen := usesStdout && cli.IsTerminal(os.Stdout)
	bar := progress.Start(os.Stderr, !sc.quiet && !outputOnScreen, sc.totalSize, sc.meter.Position)
	defer bar.Stop()
	return sc.runJobs(bar)
}

func (sc *schedule) runJobs(messages io.Writer) cli.Status {
	status := cli.Done
	for i := range sc.jobs {
		j := sc.finish(i)
		if j.messages != nil {
			_, _ = messages.Write(j.messages) // there is nowhere to report this error
		}
		status = max(status, j.status)
		if j.fatal {
			atomicfile.Abandon()
			break
		}
		if j.usedDevice {
			sc.slots.GrowForDevice()
		}
	}
	return status
}

// finish gives job i its turn, and returns it when it has ended.
//
// Jobs that overlap need more of the disk than they would in order, since each keeps its input until its output is
// whole. So when one of them finds the disk full, all are stopped, and those that did not succeed are run again one at
// a time. After those, jobs overlap again.
func (sc *schedule) finish(i int) *job {
	j := sc.jobs[i]
	if i >= sc.retryUntil {
		sc.startJobs()
		j.turn.Give()
		<-j.done
		if j.diskFull && j.overlapped {
			stop(sc.jobs[i+1 : sc.started])
			sc.retryUntil = sc.started
		}
	}
	sc.slots.Release(j.weight())
	if i < sc.retryUntil && (j.diskFull || j.postponed) {
		j = newJob(&sc.shared, j.name)
		j.turn.Give()
		j.run(true)
	}
	return j
}

// stop waits for running jobs to end. Any of them that needs its turn gives up.
func stop(jobs []*job) {
	for _, j := range jobs {
		j.turn.Postpone()
	}
	for _, j := range jobs {
		<-j.done
	}
}

// startJobs starts as many jobs as there are slots for. A job whose input or output has the name of an earlier job's
// waits for its turn, so that it finds the files as that job leaves them.
func (sc *schedule) startJobs() {
	for _, j := range sc.jobs[sc.started:] {
		overlaps := !sc.slots.Idle()
		if !sc.slots.Take(j.weight()) {
			return
		}
		if overlaps {
			j.overlapped = true
			sc.jobs[sc.started-1].overlapped = true
		}
		sc.started++
		j.maxThreads = sc.threadsFor(j)
		inOrder := j.target == toFile && sc.names.add(j.name, sc.outputNames(j.name))
		go j.run(inOrder)
	}
}

// threadsFor gives a job one thread for each of its slots, and at least two. If all the jobs together leave slots free,
// those are divided among them too, so that a few small files can still use every core.
func (sc *schedule) threadsFor(j *job) int {
	return int(max(2, j.weight()*max(1, sc.slots.Total/sc.totalWeight)))
}
