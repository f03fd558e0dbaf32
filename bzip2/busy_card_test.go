package bzip2_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	decoding "github.com/blocksort/blocksort/internal/bz/decode/device"
	encoding "github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestAReaderMakesDoWithTheMemoryThatIsFree(t *testing.T) {
	gputest.OnBusyCard(t, decoding.LeastMemory+4<<20, func() {
		d, f := gputest.Device(t), bulky().times(40)
		tuning := decoding.TuningOf(d.Traits())
		tuning.Capacity = 64 << 20
		decoding.EngineFor(d, 0).Tune(tuning)
		r := f.open(onDevice(d))
		if mustGive(t, r, f.plain); d.Refusals() == 0 {
			t.Error("the driver refused nothing")
		}
	})
}

func TestAWriterMakesDoWithTheMemoryThatIsFree(t *testing.T) {
	gputest.OnBusyCard(t, encoding.LeastMemory+4<<20, func() {
		d := gputest.Device(t)
		tuning := encoding.TuningOf(d.Traits())
		tuning.Capacity = 128 << 20 // so that a span has more input than the card holds
		encoding.EngineFor(d, 0).Tune(tuning)
		var file bytes.Buffer
		plain := make([]byte, 2*encoding.LeastMemory)
		w := bzip2.NewWriter(&file, onDevice(d))
		if _, err := io.Copy(w, bytes.NewReader(plain)); err != nil || w.Close() != nil {
			t.Fatal(w.Close())
		}
		if mustGive(t, bzip2.NewReader(&file, bzip2.HostOnly()), plain); d.Refusals() == 0 {
			t.Error("the driver refused nothing")
		}
	})
}
