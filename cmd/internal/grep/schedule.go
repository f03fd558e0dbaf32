package grep

import (
	"context"
	"fmt"
	"io"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/turn"
)

// threadsPerSlot limits how many blocks a job that overlaps others decodes ahead. A slot of a log holds several blocks.
const threadsPerSlot = 4

// A schedule runs a job for each file. The jobs of small files overlap, so that their blocks fill the host's cores or a
// device's batches, but the user sees the same as if they ran in order.
type schedule struct {
	*search
	stdout, stderr io.Writer

	slots   turn.Slots
	running []*job // in order

	anySelected bool
	failure     cli.Status // the highest status of any file's error
}

func newSchedule(s *search, onDevice bool, stdout, stderr io.Writer) *schedule {
	// The first group of lines needs no separator, but a job cannot know whether it has the first.
	stdout = &cli.SkipWriter{Writer: stdout, Skip: int64(len(s.separator))}
	return &schedule{search: s, stdout: stdout, stderr: stderr, slots: turn.NewSlots(onDevice)}
}

// weight returns how many slots a file's job takes.
func (f *file) weight() int64 { return turn.Weight(f.size, f.isStandardInput) }

// run returns the exit status, and any error of writing the output.
func (sc *schedule) run(files []file) (cli.Status, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer sc.abandon(cancel)
	for len(files) > 0 || len(sc.running) > 0 {
		if len(files) > 0 && sc.slots.Take(files[0].weight()) {
			sc.start(ctx, files[0])
			files = files[1:]
		} else if err := sc.finishOldest(); err != nil {
			return Trouble, err
		} else if sc.quiet && sc.anySelected {
			return Selected, nil
		}
	}
	if sc.failure == cli.Done && !sc.anySelected {
		return NoneSelected, nil
	}
	return sc.failure, nil
}

func (sc *schedule) start(ctx context.Context, f file) {
	j := &job{search: sc.search, file: f, turn: turn.New(), done: make(chan struct{})}
	j.output = j.turn.Writer(sc.stdout, f.weight())
	if len(sc.running) > 0 {
		j.threads = int(threadsPerSlot * f.weight())
	}
	sc.running = append(sc.running, j)
	go j.run(ctx)
}

// finishOldest gives the oldest job its turn, waits for it to end, and reports its error. It returns an error of writing.
func (sc *schedule) finishOldest() error {
	j := sc.running[0]
	j.turn.Give()
	<-j.done
	sc.running[0], sc.running = nil, sc.running[1:]
	sc.slots.Release(j.weight())
	if err := j.output.Flush(); err != nil {
		return err
	}
	if j.usedDevice {
		sc.slots.GrowForDevice()
	}
	sc.anySelected = sc.anySelected || j.selected > 0
	if j.err != nil && (!sc.noMessages || !isUnreadable(j.err)) {
		fmt.Fprintf(sc.stderr, "blocksort: %v\n", cli.FileError(j.name, j.err))
	}
	if j.err != nil && !isWarning(j.err) {
		sc.failure = max(sc.failure, StatusOf(j.err))
	}
	return nil
}

// abandon tells the jobs that are still running to end, and does not wait for them.
func (sc *schedule) abandon(cancel context.CancelFunc) {
	cancel()
	for _, j := range sc.running {
		j.turn.Postpone()
	}
}
