package decode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

// Config is what a Pipeline's user may choose.
type Config struct {
	Context context.Context
	From    chain.Position
	chain.Rules

	Choice      gpu.Choice
	OnFallback  func(reason error) // may be nil; it is called on the consumer's goroutine
	Concurrency int                // how many of the host's threads may work at once
	Serial      bool               // the caller set Concurrency to 1, and so wants no goroutines on the host
	MemoryLimit int64              // on each device, or 0 for the default
	MaxOutput   int64              // counted from the start of the file

	// Tolerant goes on with a device that has refused a good block, and marks the block as Corrected.
	Tolerant bool
}

// ErrOption matches the error for an option's bad value.
var ErrOption = errors.New("bzip2: bad option")

// ErrMaxOutput says that there is more output than Config.MaxOutput.
var ErrMaxOutput = errors.New("bzip2: the output is over the limit")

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
