package decode

import (
	"errors"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
)

// downloadsAhead keep the link busy while the consumer is at work on the bytes before them. More would only make the
// lanes' small transfers wait.
const downloadsAhead = 1

// errTakenBack means that the budget has given a task's output to another call.
var errTakenBack = errors.New("the output was taken back")

// A download is a task's output on its way to the host.
type download struct {
	offset  int // in the output
	staging *gpu.Staging
	err     error
	done    chan struct{}
	left    atomic.Bool // by the transfer or by the task; the second to leave frees the memory
}

func (t *task) startDownload() {
	if t.state != done || t.download != nil || t.output == nil {
		return
	}
	from, to := -1, 0
	for _, block := range t.blocks {
		if block.Verdict == device.Good {
			if to = block.Offset + block.Size; from < 0 {
				from = block.Offset
			}
		}
	}
	if from >= 0 {
		t.download = &download{offset: from, done: make(chan struct{})}
		t.output.Retain()
		go t.download.run(t.output, to-from)
	}
}

func (d *download) run(output *device.Output, size int) {
	defer d.abandon()
	defer close(d.done)
	defer output.Release()
	if !output.Buffer.PreventEviction() {
		d.err = errTakenBack
		return
	}
	defer output.Buffer.AllowEviction()
	d.staging = output.Buffer.Device().Staging(size)
	queue := output.Buffer.Device().Queue()
	_ = queue.Read(d.staging.Bytes, output.Buffer, int64(d.offset))
	d.err = queue.Close()
}

func (d *download) abandon() {
	if d.left.Swap(true) && d.staging != nil {
		d.staging.Release()
	}
}

// downloaded returns the bytes of the head task's first block.
func (p *Pipeline) downloaded() ([]byte, error) {
	for _, t := range p.tasks.list[:min(1+downloadsAhead, len(p.tasks.list))] {
		t.startDownload()
	}
	t := p.tasks.head()
	d, block := t.download, t.blocks[0]
	var err error
	p.unlocked(func() {
		select {
		case <-d.done:
			err = d.err
		case <-p.config.Context.Done():
			err = p.config.Context.Err()
		}
	})
	if err != nil {
		return nil, err
	}
	start := block.Offset - d.offset
	return d.staging.Bytes[start : start+block.Size : start+block.Size], nil
}
