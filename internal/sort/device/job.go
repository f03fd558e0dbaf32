// Package device sorts data that is on one OpenCL device.
//
// A [Job] says what to sort. Its [Plan] says how much scratch that takes, and adds the sort to a queue of the caller's.
// Each algorithm has a file here that launches its steps, and kernels in kernels/sorting.
package device

import (
	"errors"
	"math"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/segment"
)

// An Algorithm is a way to sort.
type Algorithm int

// The algorithms.
const (
	// Auto is Radix, or the sample sort where that is faster. See [Job.Lean] for its scratch.
	Auto Algorithm = iota
	Radix
	Bitonic
	Quick
	Bucket
)

const (
	// MaxLen is the most elements of any job but a bitonic sort of keys alone. The other kernels compute positions in
	// 32 bits, and those of the last tile reach past the end of the data.
	MaxLen = min(1<<32-1<<24, math.MaxInt)
	// MaxStructSize is the largest struct that a comparison sorts. Local memory must hold a few dozen of them.
	MaxStructSize = 256
	// MaxPairSize is the most bytes of a key and its value that the radix sort moves in every pass. With larger values
	// it sorts their positions, and then moves them once.
	MaxPairSize = 24

	wordSize = 4
)

// ErrTooLong is a job of more than MaxLen elements.
var ErrTooLong = errors.New("too many elements for one device")

// A Job says what to sort, and how.
type Job struct {
	Algorithm   Algorithm
	Len         int
	Order       key.Order     // for structs, only their size and the direction
	Less        string        // for structs, the OpenCL C source that defines Item and less
	ValueSize   int           // in bytes; 0 for keys alone. A sort with values is stable.
	Numbered    bool          // the values are the keys' positions, which the sort writes before it starts
	Prenumbered bool          // the values are positions that rise among equal keys, so a check can see stability
	EmptyValues bool          // the values have a type of size 0. Nothing moves with the keys, but the sort is stable.
	Segments    *segment.List // the ranges that are each sorted on their own; or nil
	NoSurvey    bool          // do not sample long input, which would wait for the queue; see [Plan.Enqueue]
	Checks      Checks
	Tuning      *Tuning // nil for the device's own
}

func (j Job) structs() bool       { return j.Less != "" }
func (j Job) stable() bool        { return j.ValueSize > 0 || j.EmptyValues || j.structs() }
func (j Job) nothingToSort() bool { return j.Len < 2 || j.Segments != nil && j.Segments.Count == 0 }
func (j Job) keyBytes() int64     { return j.bytes(j.Order.Size) }
func (j Job) valueBytes() int64   { return j.bytes(j.ValueSize) }

// bytes returns the size of an array that has an element for each key.
func (j Job) bytes(elementSize int) int64 { return int64(j.Len) * int64(elementSize) }

// Indivisible reports whether the job cannot be shared out among devices that merge their results.
func (j Job) Indivisible() bool { return j.Segments != nil || j.structs() }

// Lean returns the job with Radix in place of Auto, if that may need less scratch.
func (j Job) Lean() Job {
	if j.Algorithm == Auto && j.Segments.Whole() {
		j.Algorithm = Radix
	}
	return j
}

// Data is what a job sorts. Values may be nil for keys alone.
type Data struct {
	Keys, Values *gpu.Buffer
	// Bounds has the bounds of the job's segments if they are on the device, and is only read. Auto checks them, and fails
	// with ErrBadSegments. The other algorithms do not, but lose no element whatever the bounds are.
	Bounds *gpu.Buffer
}
