package encode

import (
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/option"
)

// Config is what a Pipeline's user may choose.
type Config struct {
	option.Common
	option.Encoding
}

// Configure applies options to the defaults. Its error matches option.Err.
func Configure[O option.Option](options ...O) (Config, error) {
	values, err := option.Apply(option.Call{Direction: option.Encode, LeastMemory: device.LeastMemory}, options)
	return Config{values.Common, values.Encoding}, err
}
