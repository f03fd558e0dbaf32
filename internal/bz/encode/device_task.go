package encode

import (
	"errors"

	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/schedule"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A deviceTask is a task that is running on a device, as one span of a batch.
type deviceTask struct {
	dispatcher *dispatcher
	task       *task
	size       int64 // of the span
	span       device.Span
	uploaded   bool   // nothing reads the span's input any longer
	inputCRC   uint32 // the host's CRC of the input that the blocks hold, if the device is untrusted
	fault      error
}

// errNoBlock keeps a faulty device from being given the same span for ever.
var errNoBlock = errors.New("it found no block in input that must hold one")

// reportCut tells the schedule where the span's last whole block ends, so that the next span can be claimed.
func (t *deviceTask) reportCut() {
	defer t.endUpload()
	if t.span.Taken == 0 && (t.span.Last || t.size >= format.MaxSize) {
		t.fault = errNoBlock
		return
	}
	cut := schedule.Cut{Size: t.span.Taken, Text: t.span.TextLength, Overhang: t.span.NextOverhang}
	t.dispatcher.update(func() { t.dispatcher.schedule.Cut(t.task, cut) })
	if t.untrusted() {
		t.inputCRC = crcOfStart(t.span.Input, t.span.Taken)
	}
}

func (t *deviceTask) untrusted() bool { return !t.task.Work.result.by.Trusted() }

func (t *deviceTask) place(bits int64) (start int64) {
	t.dispatcher.update(func() { start = t.dispatcher.schedule.Place(t.task, bits) })
	return start
}

// endUpload tells the dispatcher, once, that the engine is done with the span's input.
func (t *deviceTask) endUpload() {
	if t.uploaded {
		return
	}
	t.uploaded, t.span.Input = true, nil
	t.dispatcher.update(t.dispatcher.stopReading)
}

// handBack makes the span unclaimed again. The engine must not have reported its cut.
func (t *deviceTask) handBack() {
	t.endUpload()
	t.dispatcher.update(func() {
		t.dispatcher.schedule.HandBack(t.task)
		t.dispatcher.changed.Notify()
	})
}

// noteResult keeps what the batch made of the span, or the batch's fault.
func (t *deviceTask) noteResult(fault error) {
	t.endUpload()
	if fault != nil {
		t.fault = fault
	}
	r := t.task.Work.result
	r.blocks, r.data = t.span.Blocks, t.span.Output
	if t.fault == nil && t.untrusted() && crcOfBlocks(r.blocks) != t.inputCRC {
		t.fault = errOtherInput
	}
}
