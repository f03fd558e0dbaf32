package bench

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/blocksort/blocksort/internal/hostmem"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

// Calls is the settings of the benchmark of top-k, strings and columns, which times each input at each length.
type Calls struct {
	Inputs  []string
	Lengths []int
	K       int // for top-k
	Runs    int
	Peer    bool   // also time what a Go program would do without this library
	Corpus  fs.FS  // or nil
	Save    string // the folder to which inputs are written for other peers, or ""

	Device  *ocl.Device // holds the keys of top-k; nil for the host
	Options []sorting.Option
}

// A CallResult is the speed of one call on one input.
type CallResult struct {
	Call    string    `json:"call"`
	Input   string    `json:"input"`
	Length  int       `json:"length"`
	Seconds []float64 `json:"seconds"` // of each run
	// DeviceSeconds is the part of each run in which a device sorted, without the transfers. It is empty for the host.
	DeviceSeconds []float64 `json:"device_seconds,omitempty"`
	Peer          string    `json:"peer,omitempty"`
	PeerSeconds   []float64 `json:"peer_seconds,omitempty"`
}

// A callWorkload is one input, and two ways to work on it.
type callWorkload struct {
	ours, peer contender
	file       func() []byte // the input as other peers read it; or nil
	close      func() error  // or nil
}

// A contender is one way to work on an input. Only run is timed.
type contender struct {
	name  string
	reset func() // or nil
	run   func(opts []sorting.Option) error
	right func() bool

	onBuffer bool // it works on a device's buffer, and so needs no scratch on the host
}

// A callInput is a kind of input, and the call that it is for.
type callInput struct {
	name        string
	needsCorpus bool
	rowBytes    int // about how much of the host's memory a row takes, with the call's own
	make        func(b *Calls, n int) (callWorkload, error)
}

// CallInputNames returns the names of the inputs. Unless `all` is set it leaves out those that need a corpus.
func CallInputNames(all bool) (names []string) {
	for _, in := range callInputs {
		if all || !in.needsCorpus {
			names = append(names, in.name)
		}
	}
	return names
}

// Run measures every combination. It writes a line to log as it starts on each.
func (b *Calls) Run(log io.Writer) (results []CallResult, err error) {
	for _, name := range b.Inputs {
		in := callInputs[slices.Index(CallInputNames(true), name)]
		for _, length := range b.Lengths {
			if err := hostmem.Check(float64(length) * float64(in.rowBytes)); err != nil {
				return nil, fmt.Errorf("timing %d rows of %s %w", length, name, err)
			}
			fmt.Fprintf(log, "measuring %d %s\n", length, name)
			r, err := b.measure(in, length)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			results = append(results, r)
		}
	}
	return results, nil
}

func (b *Calls) measure(in callInput, length int) (r CallResult, err error) {
	w, err := in.make(b, length)
	if err != nil {
		return r, err
	}
	if w.close != nil {
		defer func() { err = errors.Join(err, w.close()) }()
	}
	if b.Save != "" && w.file != nil {
		name := filepath.Join(b.Save, fmt.Sprint(in.name, "-", length))
		if err := cmp.Or(os.MkdirAll(b.Save, 0o777), os.WriteFile(name, w.file(), 0o666)); err != nil {
			return r, err
		}
	}
	r = CallResult{Call: w.ours.name, Input: in.name, Length: length}
	r.Seconds, r.DeviceSeconds, err = b.time(w.ours)
	if b.Peer && err == nil {
		r.Peer = w.peer.name
		r.PeerSeconds, _, err = b.time(w.peer)
	}
	return r, err
}

// time runs a contender once to warm up, and then b.Runs times. It checks the last result.
func (b *Calls) time(c contender) (seconds, deviceSeconds []float64, err error) {
	for run := range 1 + b.Runs {
		if c.reset != nil {
			c.reset()
		}
		if !c.onBuffer {
			runtime.GC() // frees the last run's scratch memory before the clock starts
		}
		clock := new(stopwatch)
		options := append(slices.Clone(b.Options), config.Watching[sorting.Option](clock.watch))
		took, err := timeRuns(1, func() error { return c.run(options) })
		if err != nil {
			return nil, nil, err
		}
		if run == 0 {
			continue
		}
		seconds = append(seconds, took...)
		if onDevice := clock.total[multi.Sort]; onDevice > 0 {
			deviceSeconds = append(deviceSeconds, onDevice.Seconds())
		}
	}
	if !c.right() {
		return nil, nil, faultf("the result of %s is wrong", c.name)
	}
	return seconds, deviceSeconds, nil
}
