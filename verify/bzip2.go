package verify

import (
	"io"
	"time"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

// A Bzip2Report counts the blocks that have passed, from the start of the input.
type Bzip2Report struct {
	Blocks     int64 // Verified and CRCOnly together
	Verified   int64 // equal, byte for byte, to what dsnet's decoder makes of them
	CRCOnly    int64 // dsnet cannot judge them, as when they are randomised, but their bytes match the stored CRC
	HostBlocks int64 // of either kind, decoded on the host: they prove nothing about a device

	InputBytes  int64 // after damage or trailing data, the byte in which that starts
	OutputBytes int64

	ReferenceTime time.Duration // spent in dsnet, summed over the threads
}

// Bzip2 decodes src as a [bzip2.Reader] with these options would, and compares every block with what
// github.com/dsnet/compress/bzip2 makes of it. It also checks, by a reading of its own, that blocks, headers and the
// ends of streams leave no gap, and that each stream's CRC holds. Memory does not grow with the size of src.
//
// Unless an option or BLOCKSORT_DEVICE says otherwise, it uses the best GPU, and having none is an error. It never
// passes by quietly checking the host. [bzip2.WithConcurrency] bounds dsnet's threads too.
//
// It stops at the first fault. A wrong result is a [*BlockError], and any other error is the Reader's: damage that
// the references confirm, [bzip2.ErrTrailingData], or the failure of the source or the device.
//
// If progress is not nil, it is called after each block, on the caller's goroutine.
func Bzip2(src io.Reader, progress func(Bzip2Report), opts ...bzip2.Option) (Bzip2Report, error) {
	config, err := decode.Configure(opts...)
	if err != nil {
		return Bzip2Report{}, err
	}
	if config.Choice, err = placeOnTrial(config.Choice); err != nil {
		return Bzip2Report{}, err
	}
	a := newAudit(src, config, progress)
	err = a.run()
	if damage, ok := err.(*chain.DamageError); ok {
		err = (*bzip2.DamageError)(damage)
	}
	return a.report, caller.Surface(err)
}

// A decoder is what is on trial: the pipeline, or in tests one that lies.
type decoder interface {
	Peek(withData bool) (decode.Block, error)
	Commit()
	Close()
}

// An audit takes blocks from the decoder, has them judged side by side, and counts the verdicts in order.
type audit struct {
	config   decode.Config
	decoder  decoder
	framing  *framing
	progress func(Bzip2Report)
	report   Bzip2Report
	doubt    *doubt // about the last block that was counted

	idle        chan *reference // one for each thread
	trials      []*trial        // under way, oldest first
	trialsBytes int
}

// What may wait for a verdict: enough to keep every thread busy behind a slow block.
const (
	trialsPerThread = 4
	maxTrialsBytes  = 256 << 20
)

func newAudit(src io.Reader, config decode.Config, progress func(Bzip2Report)) *audit {
	a := &audit{config: config, progress: progress, idle: make(chan *reference, config.Threads())}
	for range config.Threads() {
		a.idle <- new(reference)
	}
	a.framing = &framing{source: src, singleStream: config.SingleStream}
	config.Tolerant, config.IgnoreTrailing = true, false
	a.decoder = decode.New(a.framing, config)
	return a
}

func (a *audit) run() error {
	defer a.decoder.Close()
	for {
		block, err := a.decoder.Peek(true)
		if err != nil {
			return a.conclude(err)
		}
		if !a.config.Allows(block) {
			return a.conclude(bzip2.ErrMaxOutput)
		}
		compressed, ok := a.framing.take(block.At.Bit, block.End)
		if !ok {
			return a.conclude(misplacedError{block.At.Bit, block.End})
		}
		a.start(newTrial(block, compressed))
		a.decoder.Commit()
		if err := a.settle(trialsPerThread * a.config.Threads()); err != nil {
			return err
		}
	}
}

func (a *audit) start(t *trial) {
	a.trials, a.trialsBytes = append(a.trials, t), a.trialsBytes+t.size()
	go func() {
		r := <-a.idle
		workers.TakeThread()
		t.judge(r)
		workers.ReleaseThread()
		a.idle <- r
		close(t.done)
	}()
}

// settle counts the verdicts that are in, and waits for more until at most so many trials are left.
func (a *audit) settle(most int) error {
	for len(a.trials) > 0 {
		t := a.trials[0]
		if !t.isDone() && len(a.trials) <= most && a.trialsBytes <= maxTrialsBytes {
			break
		}
		select {
		case <-t.done:
		case <-a.config.Context.Done():
			return a.config.Context.Err()
		}
		a.trials[0], a.trials, a.trialsBytes = nil, a.trials[1:], a.trialsBytes-t.size()
		if t.fault != "" {
			a.decoder.Close() // the diagnosis needs its share of the device
			return a.diagnose(t)
		}
		a.count(t)
	}
	return nil
}

func (a *audit) count(t *trial) {
	r := &a.report
	if a.doubt = nil; t.opinion.good {
		r.Verified++
	} else {
		a.doubt = &doubt{t, *r}
		r.CRCOnly++
	}
	r.Blocks++
	if t.Device == nil {
		r.HostBlocks++
	}
	r.InputBytes, r.OutputBytes = gpu.DivideUp(t.End, 8), r.OutputBytes+int64(len(t.Data))
	r.ReferenceTime += t.took
	if a.progress != nil {
		a.progress(*r)
	}
}
