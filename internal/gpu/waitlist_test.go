package gpu

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/cl"
)

const simulatedLimit = 1000

// A job takes a workspace, and then one output after another with AllocMore, as a batch of the decoder does. It leaves
// the outputs behind as evictable buffers. A job from AllocForCaller takes one buffer, and holds it until the test
// closes it.
type job struct {
	request   *request // the one that it is waiting for, or nil
	account   *Account
	workspace Buffers
	outputs   []int64 // the sizes that it has yet to ask for
}

// A simulation drives a ledger and a waitlist, with no device, no goroutines and a clock of its own.
type simulation struct {
	t        *rapid.T
	ledger   ledger
	waitlist waitlist
	now      time.Time
	accounts []*Account

	waiting, running []*job // oldest first
	outputs, kept    Buffers
}

func newSimulation(t *rapid.T) *simulation {
	d := newDevice(cl.Device{MaxBuffer: simulatedLimit})
	return &simulation{
		t: t, ledger: ledger{limit: simulatedLimit},
		accounts: []*Account{d.Account(0), d.Account(0), d.Account(simulatedLimit / 3), d.Account(simulatedLimit * 2 / 3)},
	}
}

func (s *simulation) ask(j *job, forCaller bool, sizes ...int64) {
	r, err := newRequest(j.account, sizes)
	if err != nil {
		s.t.Fatal(err)
	}
	r.holding = j.workspace.Size()
	r.forCaller = forCaller
	j.request = r
	s.waiting = append(s.waiting, j)
	s.waitlist = append(s.waitlist, r)
}

// advance lets a running job take its next step, which is to ask for an output or to end.
func (s *simulation) advance(j *job) {
	s.running = without(s.running, j)
	if len(j.outputs) == 0 {
		s.end(j)
		return
	}
	s.ask(j, false, j.outputs[0])
	j.outputs = j.outputs[1:]
}

func (s *simulation) end(j *job) {
	for _, buffer := range j.workspace {
		s.ledger.release(buffer, s.now)
	}
}

// serve serves the waitlist, and hands the answers to the jobs, until nothing more changes.
func (s *simulation) serve() {
	for {
		s.waitlist.serve(&s.ledger, s.now)
		i := slices.IndexFunc(s.waiting, func(j *job) bool { return !slices.Contains(s.waitlist, j.request) })
		if i < 0 {
			return
		}
		j := s.waiting[i]
		s.checkAnswer(j.request, s.waiting[:i])
		s.waiting = without(s.waiting, j)
		s.takeAnswer(j)
	}
}

func (s *simulation) takeAnswer(j *job) {
	switch r := j.request; {
	case r.err != nil:
		s.end(j)
	case r.forCaller:
		s.kept = append(s.kept, r.buffers...)
	case r.holding > 0:
		s.ledger.allowEviction(r.buffers[0], s.now)
		s.outputs = append(s.outputs, r.buffers...)
		s.running = append(s.running, j)
	default:
		j.workspace = r.buffers
		s.running = append(s.running, j)
	}
}

// checkAnswer checks the answer to a request that came after those of the jobs that are still waiting.
func (s *simulation) checkAnswer(r *request, stillWaiting []*job) {
	if r.err != nil {
		couldFit := sum(r.exact) <= min(s.ledger.room(), r.account.limit)
		if !errors.Is(r.err, ErrNoMemory) || couldFit && r.holding == 0 {
			s.t.Fatalf("a request for %v failed: %v", r.exact, r.err)
		}
		return
	}
	if s.ledger.held > s.ledger.limit || r.account.held > r.account.limit {
		s.t.Fatalf("after a grant the device holds %d, and the account %d", s.ledger.held, r.account.held)
	}
	for _, earlier := range stillWaiting {
		competes := earlier.account == r.account || earlier.account.limit == math.MaxInt64
		if competes && r.holding == 0 && !r.forCaller {
			s.t.Fatalf("a request for %v overtook one for %v", r.exact, earlier.request.exact)
		}
	}
}

// checkCounts holds the ledger's figures against the buffers that exist.
func (s *simulation) checkCounts() {
	s.outputs = slices.DeleteFunc(s.outputs, func(b *Buffer) bool { return b.gone })
	all := slices.Concat(Buffers(s.ledger.pooled), s.outputs, s.kept)
	for _, j := range slices.Concat(s.waiting, s.running) {
		if slices.ContainsFunc(j.workspace, func(b *Buffer) bool { return b.gone }) {
			s.t.Fatal("a workspace was evicted")
		}
		all = append(all, j.workspace...)
	}
	if held := all.Size(); held != s.ledger.held || s.kept.Size() != s.ledger.callerOwns {
		s.t.Fatalf("the buffers have %d bytes, and the ledger says %d", held, s.ledger.held)
	}
}

func pick[T any](t *rapid.T, list []T) T {
	if len(list) == 0 {
		t.Skip("there is nothing to pick")
	}
	return list[rapid.IntRange(0, len(list)-1).Draw(t, "index")]
}

// events are all that can happen to a budget.
func (s *simulation) events() map[string]func(*rapid.T) {
	size := rapid.Map(rapid.Int64Range(0, 15), func(n int64) int64 { return n * 33 })
	return map[string]func(*rapid.T){
		"start": func(t *rapid.T) {
			for range rapid.IntRange(1, 3).Draw(t, "jobs") {
				j := &job{account: pick(t, s.accounts), outputs: rapid.SliceOfN(size, 0, 3).Draw(t, "outputs")}
				s.ask(j, false, rapid.SliceOfN(size, 1, 2).Draw(t, "workspace")...)
			}
		},
		"advance": func(t *rapid.T) { s.advance(pick(t, s.running)) },
		"cancel": func(t *rapid.T) {
			j := pick(t, s.waiting)
			s.waiting = without(s.waiting, j)
			s.waitlist = without(s.waitlist, j.request)
			s.end(j)
		},
		"keep": func(t *rapid.T) { s.ask(&job{account: s.accounts[0]}, true, size.Draw(t, "size")/2) },
		"close": func(t *rapid.T) {
			buffer := pick(t, s.kept)
			s.kept = without(s.kept, buffer)
			s.ledger.release(buffer, s.now)
		},
		"use an output": func(t *rapid.T) {
			if buffer := pick(t, s.outputs); s.ledger.preventEviction(buffer) {
				s.ledger.allowEviction(buffer, s.now)
			}
		},
		"wait":      func(*rapid.T) { s.now = s.now.Add(evictionGrace / 2) },
		"set limit": func(t *rapid.T) { s.ledger.setLimit(simulatedLimit / rapid.Int64Range(1, 2).Draw(t, "divisor")) },
		"": func(*rapid.T) {
			s.serve()
			s.checkCounts()
		},
	}
}

// From any state, every waiting request gets its answer in a bounded number of steps, although small jobs never stop
// arriving and no buffer from AllocForCaller is closed.
func TestNoRequestStarvesOrDeadlocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSimulation(t)
		t.Repeat(s.events())

		old := slices.Concat(s.waiting, s.running)
		isOld := func(j *job) bool { return slices.Contains(old, j) }
		for steps := 30 * len(old); slices.ContainsFunc(slices.Concat(s.waiting, s.running), isOld); steps-- {
			if steps == 0 {
				t.Fatalf("%d jobs wait, and %d run", len(s.waiting), len(s.running))
			}
			// The newcomer arrives before a job ends, so the device is never idle unless the waitlist holds it back.
			s.ask(&job{account: pick(t, s.accounts)}, false, simulatedLimit/4)
			s.serve()
			if len(s.running) > 0 {
				s.advance(s.running[0])
			}
			s.now = s.now.Add(evictionGrace)
			s.serve()
			s.checkCounts()
		}
	})
}
