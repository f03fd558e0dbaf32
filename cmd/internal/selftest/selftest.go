// Package selftest runs every kernel on generated data, and compares its output with that of a reference in Go.
package selftest

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
)

// checks is the self-test. New kernels join it here.
var checks = []check{
	decoderStages,
	decoderBatches,
	searches,
	encoderStages,
	encoderBatches,
	sorts,
}

// A check tests some kernels on a device, with data that depends only on the seed and on whether that is a GPU.
type check func(ctx context.Context, d *gpu.Device, seed uint64) []Result

// An Outcome says how a Result went. Its value is the word that is printed, and that goes into JSON.
type Outcome string

// The outcomes.
const (
	Passed Outcome = "ok"
	Failed Outcome = "failed"
	// Unreached is for a kernel that was not tested on all its cases, because an earlier kernel failed on them.
	Unreached Outcome = "unreached"
)

// A Result is one line of the self-test.
type Result struct {
	Stage   string  `json:"stage"`
	Name    string  `json:"name"` // a kernel's name, or a description if several are tested together
	Outcome Outcome `json:"outcome"`
	Cases   int     `json:"cases"`           // how many it passed
	Error   string  `json:"error,omitempty"` // about the first that it failed
}

// Run runs the checks in order, and yields the results of each as soon as it ends.
func Run(ctx context.Context, d *gpu.Device, seed uint64) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for _, check := range checks {
			for _, result := range check(ctx, d, seed) {
				if !yield(result) {
					return
				}
			}
		}
	}
}

var errStageDiffers = errors.New("the output differs from that of the stage in Go")

// note counts a case that passed, or records the error of the first case that failed.
func (r *Result) note(name string, err error) {
	switch {
	case err == nil:
		r.Cases++
	case r.Outcome != Failed:
		r.Outcome = Failed
		r.Error = name + ": " + err.Error()
	}
}

// resultFor finds the result of this name, or adds one.
func resultFor(results *[]Result, stage, name string) *Result {
	i := slices.IndexFunc(*results, func(r Result) bool { return r.Name == name })
	if i < 0 {
		i = len(*results)
		*results = append(*results, Result{Stage: stage, Name: name, Outcome: Passed})
	}
	return &(*results)[i]
}

// launchedKernels returns the names of the kernels in a device's profile.
func launchedKernels(profile []gpu.Timing) (names []string) {
	for _, timing := range profile {
		if gpu.IsKernel(timing.Name) {
			names = append(names, timing.Name)
		}
	}
	return names
}
