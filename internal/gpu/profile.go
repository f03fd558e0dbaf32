package gpu

import (
	"slices"
	"sync"
	"time"

	"github.com/blocksort/blocksort/internal/cl"
)

// A Timing is the device's time in one kernel, or in "upload", "download", "copy" or "fill".
type Timing struct {
	Name  string
	Time  time.Duration
	Calls int
}

// IsKernel reports whether the name of a Timing is that of a kernel.
func IsKernel(name string) bool {
	return !slices.Contains([]string{"upload", "download", "copy", "fill"}, name)
}

// A profile adds up the times of commands.
type profile struct {
	mu       sync.Mutex
	commands []timedCommand // not yet in timings
	timings  []Timing
	stopped  bool
}

// maxEvents bounds how many of the driver's events a profile holds, however long it runs.
const maxEvents = 8192

type timedCommand struct {
	name  string
	event cl.Event
}

// Profile times the commands of every queue that is taken from now until stop is called. stop returns a Timing for each
// name, in the order of first use. Commands of different queues overlap, so their times may add up to more than the
// wall time.
func (d *Device) Profile() (stop func() []Timing) {
	p := new(profile)
	d.profile.Store(p)
	return func() []Timing {
		d.profile.Store(nil)
		return p.stop()
	}
}

func (p *profile) add(name string, event cl.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		event.Release()
		return
	}
	p.commands = append(p.commands, timedCommand{name, event})
	if len(p.commands) == maxEvents {
		p.sum(maxEvents / 2) // the older half has almost certainly ended, so this does not wait
	}
}

func (p *profile) stop() []Timing {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.sum(len(p.commands))
	return p.timings
}

// sum waits for the n oldest commands, and moves them into the timings.
func (p *profile) sum(n int) {
	for _, command := range p.commands[:n] {
		i := slices.IndexFunc(p.timings, func(t Timing) bool { return t.Name == command.name })
		if i < 0 {
			i = len(p.timings)
			p.timings = append(p.timings, Timing{Name: command.name})
		}
		// A command that failed has been reported by its queue.
		if duration, err := command.event.Duration(); err == nil {
			p.timings[i].Time += duration
			p.timings[i].Calls++
		}
		command.event.Release()
	}
	p.commands = slices.Delete(p.commands, 0, n)
}
