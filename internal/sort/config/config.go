// Package config holds what the options of package sorting set, so that package verify can read them too.
package config

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/internal/sort/segment"
)

// A Config is the settings of one sort.
type Config struct {
	Context       context.Context
	Length        int
	Algorithm     device.Algorithm // 0 leaves the choice to the library
	Strategy      multi.Strategy   // 0 leaves the choice to the library
	Descending    bool
	Segments      *segment.List // nil if there are none, or if they are still in OffsetsBuffer
	OffsetsBuffer *gpu.Handle   // only NewForBuffers leaves it set
	Choice        gpu.Choice
	Threads       int
	MemoryLimit   int64
	OnFallback    func(reason error)
	Watch         multi.Watch              // only Watching sets it
	Beside        func(host.Entries) error // as in multi.Job; only the automatic choice sets it
	Checks        device.Checks            // only Checking sets it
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
	c, err := NewForBuffers(length, options)
	if err != nil {
		return nil, err
	}
	return c, c.DownloadOffsets()
}

// NewForBuffers is like New, but leaves offsets that are on a device there, unchecked.
func NewForBuffers[Option interface{ apply(*Config) error }](length int, options []Option) (*Config, error) {
	c := &Config{Context: context.Background(), Length: length, Threads: runtime.GOMAXPROCS(0)}
	for _, option := range options {
		if err := option.apply(c); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrOption, err)
		}
	}
	return c, c.Context.Err()
}

// SetBounds sets segments whose bounds the host has, and checks them.
func (c *Config) SetBounds(list *segment.List) error {
	c.Segments, c.OffsetsBuffer = list, nil
	return list.Check(c.Length)
}

// DownloadOffsets replaces OffsetsBuffer, if there is one, with the Segments that it describes.
func (c *Config) DownloadOffsets() error {
	if c.OffsetsBuffer == nil {
		return nil
	}
	buffer, start, done, err := c.OffsetsBuffer.Borrow()
	if err != nil {
		return OffsetsError(err)
	}
	defer done()
	words := make([]uint32, c.OffsetsBuffer.Len())
	if err := buffer.Download(context.Background(), gpu.Bytes(words), start); err != nil {
		return OffsetsError(err)
	}
	offsets := make([]int, len(words))
	for i, word := range words {
		offsets[i] = int(word)
	}
	if err := c.SetBounds(segment.Offsets(offsets)); err != nil {
		return fmt.Errorf("%w: %w", ErrOption, err)
	}
	return nil
}

// OffsetsError explains a failure to read OffsetsBuffer.
func OffsetsError(err error) error {
	if errors.As(err, new(gpu.NoBufferError)) {
		return fmt.Errorf("%w: the segments' offsets: %w", ErrOption, err)
	}
	return fmt.Errorf("sorting: the segments' offsets: %w", err)
}

// Watching returns an option that passes each step of a sort on devices to watch. A sort on the host has no steps. Call
// it as Watching[sorting.Option](watch).
func Watching[Option any, Pointer optionPointer[Option]](watch multi.Watch) (option Option) {
	Pointer(&option).replace(func(c *Config) error {
		c.Watch = watch
		return nil
	})
	return option
}

// Checking is like Watching, for an option that has a device check its sorts even if it is trusted.
func Checking[Option any, Pointer optionPointer[Option]]() (option Option) {
	Pointer(&option).replace(func(c *Config) error {
		c.Checks = device.CheckAlways
		return nil
	})
	return option
}

type optionPointer[Option any] interface {
	*Option
	replace(Setter)
}
