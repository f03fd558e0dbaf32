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

// A Bzip2Report counts the blocks that have passed, from the start of the input. For [Bzip2Writer] the input is the plain
// data, and the output is the stream.
type Bzip2Report struct {
	Blocks     int64 // Verified and CRCOnly together
	Verified   int64 // equal, byte for byte, to the output of dsnet's decoder
	CRCOnly    int64 // dsnet refuses them, as it does randomised blocks, but their bytes match the stored CRC
	HostBlocks int64 // how many of Blocks the host decoded or encoded; they say nothing about a device

	InputBytes  int64 // if there is damage or trailing data, the offset at which it starts
	OutputBytes int64

	ReferenceTime time.Duration // spent in dsnet, summed over the threads
}

// Bzip2 decodes src as a [bzip2.Reader] with these options would, and compares every block with the output of
// github.com/dsnet/compress/bzip2. A separate parser checks that blocks, headers and the ends of streams leave no gap,
// and that each stream's CRC matches. Memory does not grow with the size of src.
//
// Unless an option or BLOCKSORT_DEVICE says otherwise, it uses the best GPU, and having none is an error. It never
// falls back to the host. [bzip2.WithConcurrency] bounds dsnet's threads too.
//
// It stops at the first error. A wrong result is a [*BlockError], and any other error is the Reader's: damage that
// these checks confirm, [bzip2.ErrTrailingData], or the failure of the source or the device.
//
// If progress is not nil, it is called after each block, on the caller's goroutine.
func Bzip2(src io.Reader, progress func(Bzip2Report), opts ...bzip2.Option) (Bzip2Report, error) {
	config, err := decode.Configure(opts...)
	if err != nil {
		return Bzip2Report{}, err
	}
	if config.Choice, err = placeToVerify(config.Choice); err != nil {
		return Bzip2Report{}, err
	}
	v := newVerifier(src, config, progress)
	err = v.run()
	if damage, ok := err.(*chain.DamageError); ok {
		err = (*bzip2.DamageError)(damage)
	}
	return v.report, caller.Surface(err)
}

// A decoder is what is being verified: a decode.Pipeline, or in tests a fake that gives wrong answers.
type decoder interface {
	Peek(withData bool) (decode.Block, error)
	Commit()
	Close()
}

// A verifier takes blocks from the decoder, checks them in parallel, and counts them in order.
type verifier struct {
	config      decode.Config
	decoder     decoder
	framing     *framing
	progress    func(Bzip2Report)
	report      Bzip2Report
	lastCRCOnly *crcOnlyBlock // the last block that was counted, or nil if dsnet accepted that

	idle       chan *reference // one for each thread
	checks     []*blockCheck   // started and not yet counted, oldest first
	checkBytes int             // the memory that they hold
}

// The limits on checks that are not yet counted. They are enough to keep every thread busy behind a slow block.
const (
	checksPerThread = 4
	maxCheckBytes   = 256 << 20
)

func newVerifier(src io.Reader, config decode.Config, progress func(Bzip2Report)) *verifier {
	v := &verifier{config: config, progress: progress, idle: make(chan *reference, config.Threads())}
	for range config.Threads() {
		v.idle <- new(reference)
	}
	v.framing = &framing{source: src, singleStream: config.SingleStream}
	config.Tolerant, config.IgnoreTrailing = true, false
	v.decoder = decode.New(v.framing, config)
	return v
}

func (v *verifier) run() error {
	defer v.decoder.Close()
	for {
		block, err := v.decoder.Peek(true)
		if err != nil {
			return v.checkEnding(err)
		}
		if !v.config.Allows(block) {
			return v.checkEnding(bzip2.ErrMaxOutput)
		}
		compressed, ok := v.framing.take(block.At.Bit, block.End)
		if !ok {
			return v.checkEnding(misplacedError{block.At.Bit, block.End})
		}
		v.start(newBlockCheck(block, compressed))
		v.decoder.Commit()
		if err := v.collect(checksPerThread * v.config.Threads()); err != nil {
			return err
		}
	}
}

func (v *verifier) start(c *blockCheck) {
	v.checks, v.checkBytes = append(v.checks, c), v.checkBytes+c.size()
	go func() {
		r := <-v.idle
		workers.TakeThread()
		c.run(r)
		workers.ReleaseThread()
		v.idle <- r
		close(c.done)
	}()
}

// collect counts finished checks in order, and returns the first mismatch. It waits for unfinished ones while more than
// maxLeft remain, or they hold more than maxCheckBytes.
func (v *verifier) collect(maxLeft int) error {
	for len(v.checks) > 0 {
		c := v.checks[0]
		if !isClosed(c.done) && len(v.checks) <= maxLeft && v.checkBytes <= maxCheckBytes {
			break
		}
		select {
		case <-c.done:
		case <-v.config.Context.Done():
			return v.config.Context.Err()
		}
		v.checks[0], v.checks, v.checkBytes = nil, v.checks[1:], v.checkBytes-c.size()
		if c.mismatch != "" {
			v.decoder.Close() // frees device memory for the diagnosis
			return v.diagnose(c)
		}
		v.count(c)
	}
	return nil
}

func (v *verifier) count(c *blockCheck) {
	r := &v.report
	v.lastCRCOnly = nil
	if c.comparison.good {
		r.Verified++
	} else {
		v.lastCRCOnly = &crcOnlyBlock{c, *r}
		r.CRCOnly++
	}
	r.Blocks++
	if c.Device == nil {
		r.HostBlocks++
	}
	r.InputBytes, r.OutputBytes = gpu.DivideUp(c.End, 8), r.OutputBytes+int64(len(c.Data))
	r.ReferenceTime += c.referenceTime
	if v.progress != nil {
		v.progress(*r)
	}
}
