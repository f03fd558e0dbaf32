package decode

import (
	"errors"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/option"
)

// Config is what a Pipeline's user may choose.
type Config struct {
	option.Common
	From chain.Position
	chain.Rules
	MaxOutput int64 // counted from the start of the file

	// Tolerant keeps a device in use after it has refused a good block, which is otherwise a fault. The host decodes
	// that block, and marks it as Corrected.
	Tolerant bool
}

// ErrMaxOutput says that there is more output than Config.MaxOutput.
var ErrMaxOutput = errors.New("bzip2: the output is over the limit")

// Configure applies options to the defaults. Its error matches option.Err.
func Configure[O option.Option](options ...O) (Config, error) {
	values, err := option.Apply(option.Call{Direction: option.Decode, LeastMemory: device.LeastMemory}, options)
	return configOf(values), err
}

// Defaults returns the configuration of a Reader with no options.
func Defaults() Config { return configOf(option.Defaults()) }

func configOf(v option.Values) Config {
	rules := chain.Rules{SingleStream: v.Decoding.SingleStream, IgnoreTrailing: v.Decoding.IgnoreTrailing}
	return Config{Common: v.Common, Rules: rules, MaxOutput: v.Decoding.MaxOutput}
}

// Allows reports whether all of a block is within MaxOutput.
func (c *Config) Allows(block Block) bool { return int64(block.Size) <= c.MaxOutput-block.At.Output }
