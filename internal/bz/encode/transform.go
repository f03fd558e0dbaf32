package encode

import (
	"github.com/blocksort/blocksort/internal/bz/blockwise"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/gpu"
)

// mtfSpeedup is an estimate of how many times faster the host does move-to-front than all of encoding.
const mtfSpeedup = 10

// The forward transforms. They share the encoder's workload.
var (
	MTF = blockwise.Transform[*device.Engine]{
		Direction: forward, BytesPerUnit: mtfSpeedup,
		OnHost:   func(b *blockwise.Block) { host.MTF(b.Dst, b.Src) },
		OnDevice: (*device.Engine).MTF,
	}
	BWT = blockwise.Transform[*device.Engine]{
		Direction: forward, BytesPerUnit: 1,
		OnHost: bwtOnHost, OnDevice: (*device.Engine).BWT,
	}
)

var forward = blockwise.Direction[*device.Engine]{
	Workload: workload.Load,
	EngineFor: func(d *gpu.Device, limit int64) (*device.Engine, int) {
		engine := device.EngineFor(d, limit)
		return engine, engine.Plan().Workers
	},
}

func bwtOnHost(b *blockwise.Block) {
	encoder := idleEncoders.Get()
	defer idleEncoders.Put(encoder)
	b.Origin = encoder.BWT(b.Dst, b.Src)
}
