package decode

import (
	"github.com/blocksort/blocksort/internal/bz/blockwise"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/schedule"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// The inverse transforms. They share the decoder's workload, which counts compressed bytes.
var (
	InverseMTF = blockwise.Transform[*device.Engine]{
		Direction: inverse, BytesPerUnit: schedule.TypicalExpansion,
		OnHost:   func(b *blockwise.Block) { reference.InverseMTF(b.Dst, b.Src) },
		OnDevice: (*device.Engine).InverseMTF,
	}
	InverseBWT = blockwise.Transform[*device.Engine]{
		Direction: inverse, BytesPerUnit: schedule.TypicalExpansion,
		OnHost: inverseBWTOnHost, OnDevice: (*device.Engine).InverseBWT,
	}
)

var inverse = blockwise.Direction[*device.Engine]{
	Workload: workload.Load,
	EngineFor: func(d *gpu.Device, limit int64) (*device.Engine, int) {
		engine := device.EngineFor(d, limit)
		return engine, engine.Plan().Workers
	},
}

func inverseBWTOnHost(b *blockwise.Block) {
	scratch := scratchPool.Get()
	defer scratchPool.Put(scratch)
	scratch.decoder.InverseBWT(b.Dst, b.Src, b.Origin)
}
