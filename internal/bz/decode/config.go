package decode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

// Config is what a pipeline's user may choose.
type Config struct {
	Context        context.Context
	From           Position
	Choice         gpu.Choice
	Concurrency    int   // host threads
	Serial         bool  // the caller asked for one, and so for no goroutines
	MemoryLimit    int64 // on each device; 0 for the default
	MaxOutput      int64 // counted from the start of the file
	IgnoreTrailing bool
	SingleStream   bool
	OnFallback     func(reason error) // or nil; called on the caller's goroutine, with no lock of the pipeline held
	// Tolerant goes on with a device that has refused a good block, and marks the block as Corrected.
	Tolerant bool
}

// ErrOption matches the error for an option's bad value.
var ErrOption = errors.New("bzip2: bad option")

// A Setter changes a Config, or refuses its own value. The public Option embeds one, so that only Configure can call it.
type Setter func(*Config) error

func (set Setter) apply(config *Config) error {
	if set == nil {
		return nil
	}
	return set(config)
}

// Configure applies options to the defaults. A zero option does nothing.
func Configure[Option interface{ apply(*Config) error }](options ...Option) (Config, error) {
	config := Defaults()
	for _, option := range options {
		if err := option.apply(&config); err != nil {
			return Defaults(), fmt.Errorf("%w: %w", ErrOption, err)
		}
	}
	return config, nil
}

// Defaults returns the configuration of a Reader with no options.
func Defaults() Config {
	return Config{Context: context.Background(), Concurrency: runtime.GOMAXPROCS(0), MaxOutput: math.MaxInt64}
}

// Allows reports whether all of a block is within MaxOutput.
func (c *Config) Allows(block Block) bool { return int64(block.Size) <= c.MaxOutput-block.At.Output }

func (c *Config) reportFallback(reason error) {
	if c.OnFallback != nil {
		c.OnFallback(reason)
	}
}

// Threads returns how many of the host's threads may work at once.
func (c *Config) Threads() int { return min(c.Concurrency, workers.Threads()) }

// SetMemoryLimit refuses a limit under which some block could not be decoded.
func (c *Config) SetMemoryLimit(bytes int64) error {
	if bytes < device.LeastMemory {
		return fmt.Errorf("a device memory limit of %d bytes is too small for one block: the least that works is %dMiB",
			bytes, device.LeastMemory>>20)
	}
	c.MemoryLimit = bytes
	return nil
}
