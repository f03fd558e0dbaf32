package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/term"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
)

// Small files are decoded many at a time, so that their blocks fill the host's cores or a device's batches. A file
// takes a slot for each slotBytes of its size, which is about a compressed block. One that does not fit runs alone.
const (
	slotBytes      = 256 << 10
	heldPerSlot    = 1 << 20 // bytes of output that may wait for their turn
	slotsPerThread = 8
	slotsForDevice = 256
)

// A schedule runs a job for each file. They overlap, but what the user sees is as if they ran in order: each job has
// a turn, which comes when the one before it has ended, and keeps its output and messages until then.
type schedule struct {
	*settings
	options []bzip2.Option
	meter   progress.Meter

	jobs         []*job
	started      int             // how many of the jobs
	names        map[string]bool // the keys of those
	folders      folders
	slots, taken int64
	maxSlots     int64
}

func newSchedule(s *settings, choice cli.Choice, options []bzip2.Option) *schedule {
	sc := &schedule{settings: s, options: options, names: map[string]bool{}, folders: folders{}}
	if s.threads > 0 {
		sc.options = append(sc.options, bzip2.WithConcurrency(s.threads))
	}
	for _, name := range s.files {
		sc.jobs = append(sc.jobs, newJob(sc, name))
	}

	sc.maxSlots = openFileLimit() / 4 // a job holds two files, and the driver needs some
	sc.widen(slotsPerThread * int64(runtime.GOMAXPROCS(0)))
	if len(choice.Devices) > 0 {
		sc.widen(slotsForDevice)
	}
	return sc
}

func (sc *schedule) widen(slots int64) {
	sc.slots = min(max(sc.slots, slots), sc.maxSlots)
}

// run does all the jobs and returns the highest status. The process must then exit.
func (sc *schedule) run() cli.Status {
	usesStdout := slices.ContainsFunc(sc.jobs, func(j *job) bool { return j.target == toStdout })
	if usesStdout {
		growPipe(os.Stdout)
	} else {
		signal.Ignore(syscall.SIGPIPE) // a closed standard error must not strand temporary files
	}
	outputOnScreen := usesStdout && term.IsTerminal(int(os.Stdout.Fd()))
	bar := progress.Start(!sc.quiet && !outputOnScreen, sc.totalSize(), sc.meter.Position)
	defer bar.Stop()

	status := cli.Done
	for _, j := range sc.jobs {
		sc.startJobs()
		close(j.turn)
		<-j.done
		sc.taken -= j.weight()
		if j.messages != nil {
			_, _ = bar.Write(j.messages) // there is nowhere left to complain
		}
		status = max(status, j.status)
		if j.fatal {
			atomicfile.Abandon()
			break
		}
		if j.usedDevice {
			sc.widen(slotsForDevice)
		}
	}
	return status
}

// startJobs starts as many jobs as there is room for. One that shares a name with an earlier job, as input or
// output, waits for its turn, so that it finds the files as that one leaves them.
func (sc *schedule) startJobs() {
	for _, j := range sc.jobs[sc.started:] {
		if sc.taken > 0 && sc.taken+j.weight() > sc.slots {
			return
		}
		sc.started++
		sc.taken += j.weight()
		inOrder := false
		for _, key := range j.keys() {
			inOrder = inOrder || sc.names[key]
			sc.names[key] = true
		}
		go j.run(inOrder)
	}
}

func (sc *schedule) totalSize() int64 {
	var total int64
	for _, j := range sc.jobs {
		if j.size == progress.Unknown {
			return progress.Unknown
		}
		total += j.size
	}
	return total
}

// folders remembers the real path of each folder, by the way that it was spelt.
type folders map[string]string

// resolve gives a file the same name, whatever path leads to its folder.
func (f folders) resolve(name string) string {
	dir, base := filepath.Split(name)
	if _, ok := f[dir]; !ok {
		path := dir
		if here, err := os.Getwd(); err == nil && !filepath.IsAbs(dir) {
			path = here + string(filepath.Separator) + dir // Join would resolve "link/.." by its spelling
		}
		f[dir], _ = filepath.EvalSymlinks(path) // folders that fail share one name, which only puts their jobs in order
	}
	return filepath.Join(f[dir], base)
}
