package verify

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/encode"
	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/workers"
	"github.com/blocksort/blocksort/ocl"
)

// Bzip2Writer compresses src as a [bzip2.Writer] with these options would, and checks every bit of the stream, which it
// then discards. Each block must be exactly what the encoder in Go makes of it, and github.com/dsnet/compress/bzip2 must
// decode it to the input. Memory does not grow with the size of src.
//
// It chooses a device, calls progress, and stops at the first error as [Bzip2] does. A wrong result is a [*BlockError].
// Any other error is the Writer's, or the source's.
func Bzip2Writer(src io.Reader, progress func(Bzip2Report), opts ...bzip2.Option) (Bzip2Report, error) {
	config, err := encode.Configure(opts...)
	if err != nil {
		return Bzip2Report{}, err
	}
	if config.Choice, err = placeToVerify(config.Choice); err != nil {
		return Bzip2Report{}, err
	}
	where := bzip2.HostOnly()
	if !config.Choice.Host {
		var devices []*ocl.Device
		for _, d := range config.Choice.Devices {
			devices = append(devices, (*ocl.Device)(d))
		}
		where = bzip2.WithDevices(devices...)
	}
	v := newWriterVerifier(config, progress)
	err = v.run(src, &v.stream, append(slices.Clip(opts), where))
	return v.report, caller.Surface(err)
}

// A writerVerifier gives the same input to a Writer and to the host's encoder, and compares their blocks in order. It does
// not ask the Writer where its blocks are: each must start where the one before ended.
type writerVerifier struct {
	config   encode.Config
	progress func(Bzip2Report)
	report   Bzip2Report
	stream   writtenStream

	cutter *host.Cutter
	open   []byte // the input of the cutter's open block

	idle     chan *blockMaker // one for each thread
	expected []*expectedBlock // started and not yet compared, oldest first
}

func newWriterVerifier(config encode.Config, progress func(Bzip2Report)) *writerVerifier {
	v := &writerVerifier{
		config: config, progress: progress, stream: writtenStream{level: config.Level},
		cutter: host.NewCutter(config.Level, 0), idle: make(chan *blockMaker, config.Threads()),
	}
	for range config.Threads() {
		v.idle <- new(blockMaker)
	}
	return v
}

// run compresses src to a destination. That is v.stream, or in tests a writer that spoils the bytes on their way there.
func (v *writerVerifier) run(src io.Reader, destination io.Writer, opts []bzip2.Option) error {
	w := bzip2.NewWriter(destination, opts...)
	defer w.Reset(nil) // frees what it holds
	if err := v.compress(src, w); errors.Is(err, ocl.ErrDevice) {
		return v.diagnoseFailure(err, w.Stats().Blocks)
	} else if err != nil {
		return err
	}
	if err := v.collect(true); err != nil {
		return err
	}
	if !v.stream.endsProperly() {
		return v.newBlockError("the stream's header or end is wrong")
	}
	v.report.OutputBytes = v.stream.size()
	return nil
}

// compress gives all of src to both encoders, and compares the blocks that are ready meanwhile.
func (v *writerVerifier) compress(src io.Reader, w *bzip2.Writer) error {
	buffer := make([]byte, 1<<20)
	for {
		n, readErr := readUntilCancelled(v.config.Context, src, buffer)
		v.cut(buffer[:n])
		if _, err := w.Write(buffer[:n]); err != nil {
			return err
		}
		if err := v.collect(false); err != nil {
			return err
		}
		if readErr == io.EOF {
			v.endBlock()
			return w.Close()
		} else if readErr != nil {
			return readErr
		}
	}
}

// readUntilCancelled is caller.Read, but gives up when the context ends. The buffer must not be used after that.
func readUntilCancelled(ctx context.Context, src io.Reader, buffer []byte) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return caller.Await(ctx, func() (int, error) { return caller.Read(src, buffer) })
}

// cut gives input to the host's cutter.
func (v *writerVerifier) cut(data []byte) {
	for len(data) > 0 {
		used, full := v.cutter.Add(data)
		v.open, data = append(v.open, data[:used]...), data[used:]
		if full {
			v.endBlock()
		}
	}
}

// endBlock starts making the cutter's open block, unless that is empty. It waits while all threads are busy.
func (v *writerVerifier) endBlock() {
	if len(v.open) == 0 {
		return
	}
	b := &expectedBlock{input: bytes.Clone(v.open), done: make(chan struct{})}
	v.expected, v.open = append(v.expected, b), v.open[:0]
	cut, maker := v.cutter.Take(nil), <-v.idle
	go func() {
		workers.TakeThread()
		maker.fill(b, cut, v.config.Level)
		workers.ReleaseThread()
		close(b.done)
		v.idle <- maker
	}()
}

// collect compares and counts blocks in order, and returns the first mismatch. Unless the stream has ended, it stops at
// a block that either encoder has not finished.
func (v *writerVerifier) collect(ended bool) error {
	for len(v.expected) > 0 {
		b := v.expected[0]
		ready := isClosed(b.done) && v.stream.holds(b.bits.Bits)
		if !ready && !ended {
			break
		}
		<-b.done
		if b.mismatch != "" {
			return v.newBlockError(b.mismatch)
		}
		if difference := v.stream.takeBlock(b.bits); difference >= 0 {
			return v.diagnose(difference)
		}
		v.expected[0], v.expected = nil, v.expected[1:]
		v.count(b)
	}
	return nil
}

func (v *writerVerifier) count(b *expectedBlock) {
	r := &v.report
	r.Blocks++
	r.Verified++
	if v.config.Choice.Host {
		r.HostBlocks++
	}
	r.InputBytes += int64(len(b.input))
	r.OutputBytes = v.stream.size()
	r.ReferenceTime += b.referenceTime
	if v.progress != nil {
		v.progress(*r)
	}
}
