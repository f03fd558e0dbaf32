// Package progress shows a bar on standard error for work that lasts longer than a second.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

const (
	delay    = time.Second
	interval = 200 * time.Millisecond
)

// A Position tells how many bytes of input the work has consumed, and how many of output it has made.
// Work that compresses gives its input for both, since the rate that matters is that of the plain data.
// The Bar calls it from a goroutine of its own.
type Position func() (in, out int64)

// A Bar shows the share of the input that is done, the output's size and rate, and the time left.
// Writing to it prints a message on standard error without garbling it.
type Bar struct {
	screen   io.Writer
	total    int64
	position Position
	start    time.Time

	mu      sync.Mutex
	timer   *time.Timer // nil when the bar is hidden or stopped
	bar     *progressbar.ProgressBar
	lastOut int64
}

// Start returns a bar for total bytes of input. It shows only if wanted is set and stderr is a terminal.
func Start(stderr io.Writer, wanted bool, total int64, position Position) *Bar {
	file, _ := stderr.(*os.File)
	return newBar(stderr, wanted && cli.IsTerminal(file), total, position)
}

func newBar(screen io.Writer, shown bool, total int64, position Position) *Bar {
	b := &Bar{screen: screen, total: total, position: position, start: time.Now()}
	if shown {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.timer = time.AfterFunc(delay, b.tick)
	}
	return b
}

// Write prints p on standard error. The bar comes back below it.
func (b *Bar) Write(p []byte) (int, error) { return b.Above(b.screen).Write(p) }

// Above returns a writer to w, which is on the bar's screen, that does not garble the bar. It is for whole lines.
func (b *Bar) Above(w io.Writer) io.Writer { return above{b, w} }

type above struct {
	bar *Bar
	w   io.Writer
}

func (a above) Write(p []byte) (int, error) {
	a.bar.mu.Lock()
	defer a.bar.mu.Unlock()
	a.bar.erase()
	return a.w.Write(p)
}

// Stop erases the bar, and keeps it from being drawn again.
func (b *Bar) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
	b.erase()
}

func (b *Bar) tick() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.timer == nil {
		return
	}
	b.timer.Reset(interval)
	// Draw only if the output has grown since the last tick. Work that stands still may be waiting on a pager, which is
	// using the screen.
	in, out := b.position()
	if b.lastOut > 0 && out > b.lastOut {
		b.draw(in, out, time.Since(b.start))
	}
	b.lastOut = out
}

func (b *Bar) draw(in, out int64, took time.Duration) {
	if b.bar == nil {
		b.bar = progressbar.NewOptions64(b.total,
			progressbar.OptionSetWriter(b.screen),
			progressbar.OptionSetWidth(25),
			progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetPredictTime(false))
	}
	text := cli.Bytes(out) + " at " + cli.Rate(out, took)
	if b.total > 0 && in > 0 {
		in = min(in, b.total-1) // package progressbar stops drawing a bar once it has been full
		left := time.Duration(float64(took) * float64(b.total-in) / float64(in))
		text += fmt.Sprintf(", %v left", left.Round(time.Second))
		_ = b.bar.Set64(in) // an error of the terminal must not stop the work
	}
	b.bar.Describe(text)
}

func (b *Bar) erase() {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
}
