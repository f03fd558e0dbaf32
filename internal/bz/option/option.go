// Package option holds what the options of package bzip2 set. One type of option serves both directions, so an option
// that belongs to one of them is refused by the other.
package option

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

// Err matches the error for an option that has a bad value, or does not go with its call.
var Err = errors.New("bzip2: bad option")

// Values is what a call's options have set.
type Values struct {
	Common
	Decoding Decoding
	Encoding Encoding

	call Call
}

// Common says where and for how long work runs, in either direction.
type Common struct {
	Context     context.Context
	Choice      gpu.Choice
	OnFallback  func(reason error) // may be nil; it is called on the caller's goroutine
	Concurrency int                // how many of the host's threads may work at once
	Serial      bool               // the caller set Concurrency to 1, and so wants no goroutines on the host
	MemoryLimit int64              // on each device, or 0 for the default
}

// Threads returns how many of the host's threads may work at once.
func (c *Common) Threads() int { return min(c.Concurrency, workers.Threads()) }

// Decoding is what only decoding takes.
type Decoding struct {
	MaxOutput      int64
	SingleStream   bool
	IgnoreTrailing bool
}

// Encoding is what only encoding takes.
type Encoding struct {
	Level     int
	Check     bool // decode each block before it is written
	KeepIndex bool
}

// A Direction is decoding or encoding, in the words of an error's message.
type Direction string

// The directions.
const (
	Decode Direction = "decompressing"
	Encode Direction = "compressing"
)

// A Call describes the call that options are given to.
type Call struct {
	Direction   Direction
	LeastMemory int64 // that the call needs on a device
}

// A Setter changes Values, or refuses to. The public Option embeds one, so that only Apply can call it.
type Setter func(*Values) error

// An Option is a Setter, or a struct that embeds one.
type Option interface{ apply(*Values) error }

func (set Setter) apply(v *Values) error {
	if set == nil {
		return nil
	}
	return set(v)
}

// Only returns a Setter that calls of the other direction refuse. The name is the option's.
func Only(direction Direction, name string, set Setter) Setter {
	return func(v *Values) error {
		if v.call.Direction != direction {
			return fmt.Errorf("%s does not go with %s", name, v.call.Direction)
		}
		return set(v)
	}
}

// Defaults returns the Values of a call with no options.
func Defaults() Values {
	return Values{
		Common:   Common{Context: context.Background(), Concurrency: runtime.GOMAXPROCS(0)},
		Decoding: Decoding{MaxOutput: math.MaxInt64},
		Encoding: Encoding{Level: format.MaxLevel},
	}
}

// Apply applies options to the defaults. A zero option does nothing. With an error it returns the defaults.
func Apply[O Option](call Call, options []O) (Values, error) {
	values := Defaults()
	values.call = call
	for _, option := range options {
		if err := option.apply(&values); err != nil {
			return Defaults(), fmt.Errorf("%w: %w", Err, err)
		}
	}
	return values, nil
}

// SetMemoryLimit refuses a limit under which the call could not handle some block.
func (v *Values) SetMemoryLimit(bytes int64) error {
	if least := v.call.LeastMemory; bytes < least {
		return fmt.Errorf("a device memory limit of %d bytes is too small for one block: the least that works is %dMiB",
			bytes, gpu.DivideUp(least, 1<<20))
	}
	v.MemoryLimit = bytes
	return nil
}
