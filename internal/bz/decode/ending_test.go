package decode

import (
	"bytes"
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/input"
	"github.com/blocksort/blocksort/internal/bz/decode/schedule"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

// inBubble is synctest.Test for a test that decodes.
func inBubble(t *testing.T, test func(*testing.T)) {
	workers.Threads() // makes the process's threads, which must not belong to the bubble
	synctest.Test(t, test)
}

// cancelledOnceBlocked returns a context that ends when the bubble's other goroutines are all waiting.
func cancelledOnceBlocked(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		synctest.Wait()
		cancel()
	}()
	return ctx
}

// pastFirstBlock returns a Pipeline that has read several more blocks than it has decoded. It has no workers, so a test
// can do their part step by step.
func pastFirstBlock(ctx context.Context, t *testing.T) *Pipeline {
	config := Defaults()
	config.Context, config.Choice, config.Concurrency, config.Serial = ctx, gpu.Choice{Host: true}, 1, true
	p := New(bytes.NewReader(bytes.Repeat(synth.Blocks(synth.Text(1, 1000)), 8)), config)
	if _, err := p.Peek(false); err != nil {
		t.Fatal(err)
	}
	p.Commit()
	return p
}

func TestTheHostStartsNoBlockAfterCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := pastFirstBlock(ctx, t)
	defer p.Close()
	p.dispatcher.WorkOnHost()
	cancel()
	p.dispatcher.WorkOnHost()

	decoded := 0
	for range p.dispatcher.eachDone {
		decoded++
	}
	if decoded != 1 {
		t.Errorf("%d blocks were decoded, want only the one before the cancellation", decoded)
	}
}

func TestABlockThatIsReadyIsNotDeliveredAfterCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := pastFirstBlock(ctx, t)
	defer p.Close()
	p.dispatcher.WorkOnHost()
	cancel()
	if _, err := p.Peek(true); err != context.Canceled {
		t.Errorf("got %v", err)
	}
}

func TestCancellationEndsTheWaitForAWorker(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		p := pastFirstBlock(cancelledOnceBlocked(t), t)
		defer p.Close()
		var neverFinished hostTask
		if !neverFinished.claimFrom(p.dispatcher) {
			t.Fatal("there was no task to claim")
		}
		if _, err := p.Peek(true); err != context.Canceled {
			t.Errorf("got %v", err)
		}
	})
}

func TestCancellationEndsTheWaitForADownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		neverFinished := download{done: make(chan struct{})}
		if _, err := neverFinished.await(cancelledOnceBlocked(t), &device.Result{}); err != context.Canceled {
			t.Errorf("got %v", err)
		}
	})
}

// A batch serves many Pipelines, and so cannot be cancelled. Having no room is what ends one task's part of it.
func TestARunningTaskHasNoRoomAfterCancellation(t *testing.T) {
	const plenty = 1 << 20
	ctx, cancel := context.WithCancel(t.Context())
	p := pastFirstBlock(ctx, t)
	defer p.Close()
	s := &p.dispatcher.schedule
	s.UseDevices(1)
	s.SetQuota(0, schedule.Quota{BatchInput: plenty, Window: plenty, Output: plenty})
	claim, _ := s.ClaimForDevice(0, plenty, 1, time.Now())
	task := deviceTask{dispatcher: p.dispatcher, claim: claim}

	before := task.Room()
	cancel()
	if after := task.Room(); before <= 0 || after > 0 {
		t.Errorf("the task had room for %d bytes before the cancellation, and for %d after it", before, after)
	}
}

func TestADroppedPipelineGivesBackItsWindow(t *testing.T) {
	takeWindow := func(p *Pipeline) int64 {
		return p.feed.input.Advance(input.Demand{ReadAhead: true, Window: input.SharedLimit, ForDevice: true, ToTheEnd: true}).Window
	}
	windowOfANewPipeline := func() int64 {
		p := pastFirstBlock(t.Context(), t)
		defer p.Close()
		return takeWindow(p)
	}
	dropped := pastFirstBlock(t.Context(), t)
	whole := takeWindow(dropped)
	if window := windowOfANewPipeline(); window >= whole {
		t.Fatalf("the first Pipeline has a window of %d bytes, and the second still gets %d", whole, window)
	}
	runtime.KeepAlive(dropped)

	for deadline := time.Now().Add(time.Minute); windowOfANewPipeline() < whole; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the dropped Pipeline still has its window")
		}
	}
}
