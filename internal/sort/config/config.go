// Package config holds what the options of package sorting set, so that package verify can read them too.
package config

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/multi"
)

// A Config is the settings of one sort.
type Config struct {
	Context     context.Context
	Length      int
	Algorithm   device.Algorithm // 0 leaves the choice to the library
	Strategy    multi.Strategy   // 0 leaves the choice to the library
	Descending  bool
	Segments    []int
	Choice      gpu.Choice
	Threads     int
	MemoryLimit int64
	OnFallback  func(reason error)
	Watch       multi.Watch // only Watching sets it
}

// ErrOption matches the error for an option that is bad, or does not go with the call.
var ErrOption = errors.New("sorting: bad option")

// A Setter puts one option's value into a Config, or returns why that value is bad.
//
// The public sorting.Option embeds a Setter, and so has its unexported methods. Through them this package can apply and
// make Options without importing package sorting, and no user can.
type Setter func(*Config) error

func (set Setter) apply(c *Config) error {
	if set == nil {
		return nil
	}
	return set(c)
}

func (set *Setter) replace(other Setter) { *set = other }

// New applies options to a sort of so many elements. It fails too if their context has ended.
func New[Option interface{ apply(*Config) error }](length int, options []Option) (*Config, error) {
	c := &Config{Context: context.Background(), Length: length, Threads: runtime.GOMAXPROCS(0)}
	for _, option := range options {
		if err := option.apply(c); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrOption, err)
		}
	}
	return c, c.Context.Err()
}

// Watching returns an option that passes each step of a sort on devices to watch. A sort on the host has no steps. Call
// it as Watching[sorting.Option](watch).
func Watching[Option any, Pointer interface {
	*Option
	replace(Setter)
}](watch multi.Watch) (option Option) {
	Pointer(&option).replace(func(c *Config) error {
		c.Watch = watch
		return nil
	})
	return option
}
