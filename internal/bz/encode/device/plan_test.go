package device

import (
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestAPlanKeepsToItsLimit(t *testing.T) {
	d := gputest.Twin(t)
	d.SetBudget(1 << 40)
	for _, limit := range []int64{LeastMemory, 128 << 20, 1 << 30, 20 << 30} {
		engine := EngineFor(d, limit)
		engine.Tune(TuningOf(gpu.H100))
		plan := engine.Plan()
		if memory := int64(plan.Workers) * plan.largest.memory(); memory > limit {
			t.Errorf("%+v takes %d bytes of %d", plan, memory, limit)
		}
		if plan.MaxInput < max(plan.Input, format.MaxSize) || plan.MaxInput+int64(plan.Spans)*(spanAlignment-1) > plan.largest.input {
			t.Errorf("%+v has no room for its largest batch", plan)
		}
		if blocks := int(plan.Input-1) / reference.CutSpacing(format.MaxLevel); blocks == 0 || blocks > plan.largest.blocks {
			t.Errorf("%+v: its input has %d whole blocks, which do not make one round", plan, blocks)
		}
	}
}

func TestASmallBatchGetsASmallWorkspace(t *testing.T) {
	plan := Plan{largest: fullShape(186)}
	for _, c := range []struct {
		wanted shape
		blocks int
	}{
		{shape{blocks: 1, input: spanAlignment}, 1},
		{shape{blocks: 12, input: 10 << 20}, 12},
		{shape{blocks: 13, input: 10 << 20}, 47},
		{shape{blocks: 500, input: 300 << 20}, 186},
		{shape{blocks: 500, input: 400 << 20}, 186},
	} {
		if got := plan.shapeFor(c.wanted); got.blocks != c.blocks || got.input < c.wanted.input {
			t.Errorf("for %+v: got %+v, want %d blocks", c.wanted, got, c.blocks)
		}
	}
}
