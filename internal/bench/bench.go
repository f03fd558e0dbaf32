// Package bench holds the workloads and the measurements behind the command blocksort bench.
//
// The benchmarks are [Files], which decodes, searches or encodes, [Sort], [Calls] and [Transfer]. Each checks the result of the work
// that it times, and gives no figure for a wrong one. The JSON names in the reports are part of the command's output, and
// must not change.
package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/blocksort/blocksort/internal/workers"
)

// ErrFault matches, through errors.Is, the error for a wrong result, and for a GPU that failed during a measurement.
var ErrFault = errors.New("the measured work went wrong")

type faultError struct{ error }

func (faultError) Is(target error) bool { return target == ErrFault }

// faultf returns an error that matches ErrFault.
func faultf(format string, args ...any) error { return faultError{fmt.Errorf(format, args...)} }

// timeRuns calls work so many times, and returns the seconds that each call took.
func timeRuns(runs int, work func() error) ([]float64, error) {
	var seconds []float64
	for range runs {
		start := time.Now()
		if err := work(); err != nil {
			return nil, err
		}
		seconds = append(seconds, time.Since(start).Seconds())
	}
	return seconds, nil
}

// Median returns the middle value, or the mean of the two in the middle.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func geometricMean(values []float64) float64 {
	var logs float64
	for _, v := range values {
		logs += math.Log(v)
	}
	return math.Exp(logs / float64(len(values)))
}

// CPUName returns the processor's model on Linux, and its architecture elsewhere.
func CPUName() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`(?m)^model name\s*: (.+)$`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}

func allCores() *workers.Team { return workers.NewTeam(context.Background(), math.MaxInt) }

// onAllCores cuts n elements into a chunk for each thread, and calls do on each chunk.
func onAllCores(n int, do func(start, end int)) {
	allCores().EachChunk(n, func(_, start, end int) { do(start, end) })
}

// union appends to list the items of more that it lacks.
func union[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
