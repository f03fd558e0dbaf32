package decode

import (
	"bytes"
	"io"
	"testing"
	"testing/synctest"

	"github.com/blocksort/blocksort/internal/bz/decode/input"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A lateListener stands for the moment after a read in which the input has grown, and the dispatcher has yet to be told.
type lateListener struct{}

func (lateListener) InputGrew(input.View) {}

// The source is like a socket, which sends no more until its stream has been answered. If Peek waits for more, the
// bubble deadlocks.
func TestABlockThatArrivesUnannouncedIsNotWaitedFor(t *testing.T) {
	const pastMagic = 20
	text, config := synth.Text(1, 1000), Defaults()
	stream := synth.Blocks(text)
	config.Choice, config.Concurrency = gpu.Choice{Host: true}, 1
	inBubble(t, func(t *testing.T) {
		source, sender := io.Pipe()
		p := New(source, config)
		defer p.Close()
		defer sender.Close()
		p.feed = newFeed(source, &p.config, lateListener{})
		p.feed.readingAhead = true
		p.advance()

		_, _ = sender.Write(stream[:pastMagic])
		synctest.Wait()
		p.advance()
		_, _ = sender.Write(stream[pastMagic:])
		synctest.Wait()

		if block, err := p.Peek(true); err != nil || !bytes.Equal(block.Data, text) {
			t.Errorf("got %d bytes and %v", len(block.Data), err)
		}
	})
}
