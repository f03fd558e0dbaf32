package search

import (
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/search/automaton"
	"github.com/blocksort/blocksort/internal/search/device"
	"github.com/blocksort/blocksort/internal/search/host"
	"github.com/blocksort/blocksort/internal/workers"
)

// A job is a device's search of one stretch. It does all that it can on a goroutine of its own, since the consumer has
// only some tens of nanoseconds for each line if it is to keep up with the decoder.
type job struct {
	*Matcher
	team     *workers.Team
	counting bool
	stretch  *decode.Stretch

	done  chan struct{}    // closed once the fields below are set
	found *device.Findings // unless there is an error
	head  host.Findings    // of found.Head
	load  device.Load
	err   error
}

func (j *job) run() {
	defer close(j.done)
	j.searchOnDevice()
	if j.err == nil {
		j.head = host.SearchOnTeam(j.team, j.automaton, j.found.Head)
		j.confirm()
	}
}

func (j *job) searchOnDevice() {
	s := j.stretch
	defer s.Release()
	// A missed line cannot be detected, so the host searches for an untrusted device unless the caller has named that.
	d := s.Buffer.Device()
	if !d.Trusted() && !s.Named || s.Size < j.leastStretch() || !s.Buffer.PreventEviction() {
		j.err = device.ErrUnsuited
		return
	}
	defer s.Buffer.AllowEviction()
	if j.err = passKnownAnswer(d, s.Account); j.err != nil {
		return
	}
	request := device.Request{Automaton: j.automaton, Before: j.before, After: j.after, Counting: j.counting, Tuning: j.tuning.Device}
	j.found, j.load, j.err = device.Search(s.Account, device.Text{Buffer: s.Buffer, Offset: s.Offset, Size: s.Size}, request)
}

// confirm decides the unsure lines.
func (j *job) confirm() {
	var unsure []*device.Line
	size := 0
	for i := range j.found.Lines {
		if line := &j.found.Lines[i]; line.Mark == automaton.Unsure {
			unsure = append(unsure, line)
			size += len(j.found.Text(line))
		}
	}
	parts := min(j.team.Chunks(size), len(unsure))
	j.team.Each(parts, size, func(part int) {
		c := j.automaton.Confirmer()
		defer c.Release()
		for _, line := range unsure[part*len(unsure)/parts : (part+1)*len(unsure)/parts] {
			line.Mark = automaton.Rejected
			if c.Selects(j.found.Text(line)) {
				line.Mark = automaton.Selected
			}
		}
	})
}

// discard waits for a job whose findings are not wanted, and frees them.
func (j *job) discard() {
	<-j.done
	if j.found != nil {
		j.found.Release()
	}
}
