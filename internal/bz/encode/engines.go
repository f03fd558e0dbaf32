package encode

import (
	decoding "github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/gpu"
)

// engines are what one Pipeline uses of a device.
type engines struct {
	encoder *device.Engine
	checker *decoding.Engine // nil if the host checks the blocks, or nobody does
}

// DivideMemory divides a limit on a device's memory between encoding and checking. If it is too small for both, checking
// gets 0, and is left to the host.
func DivideMemory(limit int64) (forEncoding, forChecking int64) {
	forChecking = max(limit/3, decoding.LeastMemory)
	if limit-forChecking < device.LeastMemory {
		return limit, 0
	}
	return limit - forChecking, forChecking
}

func enginesFor(d *gpu.Device, config *Config) engines {
	forEncoding, forChecking := DivideMemory(config.MemoryLimit)
	switch check := config.Check || !d.Trusted(); {
	case check && config.MemoryLimit == 0:
		return engines{device.EngineFor(d, 0), decoding.EngineFor(d, 0)}
	case check && forChecking > 0:
		return engines{device.EngineFor(d, forEncoding), decoding.EngineFor(d, forChecking)}
	}
	return engines{encoder: device.EngineFor(d, config.MemoryLimit)}
}
