package bench

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/input"
)

// A link is the memory on the host and on one device between which copies are timed.
//
// Its data repeats a random pattern that is as long as a pinned buffer. So sending the pinned buffer over and over has
// the same result as sending the data. Each link has a different pattern.
type link struct {
	number              int // among the benchmark's devices
	data, received      []byte
	pinnedOut, pinnedIn *gpu.Staging
	target, source      *gpu.Buffer // where uploads end, and where downloads start
}

func newLink(ctx context.Context, account *gpu.Account, number int, size int64) (*link, error) {
	buffers, err := account.Alloc(ctx, size, size)
	if err != nil {
		return nil, err
	}
	d := buffers[0].Device()
	patternSize := int(min(size, gpu.StagingSize))
	l := &link{
		number: number,
		data:   make([]byte, size), received: make([]byte, size),
		pinnedOut: d.Staging(patternSize), pinnedIn: d.Staging(patternSize),
		target: buffers[0], source: buffers[1],
	}
	copy(l.pinnedOut.Bytes, input.Make[byte](input.Uniform, patternSize, uint64(number)))
	for part := range slices.Chunk(l.data, patternSize) {
		copy(part, l.pinnedOut.Bytes)
	}
	return l, nil
}

func (l *link) close() {
	l.pinnedOut.Release()
	l.pinnedIn.Release()
	gpu.Buffers{l.target, l.source}.Release()
}

// reset uploads the data to the source buffer and clears every destination, so that a copy that was not made shows.
func (l *link) reset(ctx context.Context) error {
	onAllCores(len(l.received), func(start, end int) { clear(l.received[start:end]) })
	clear(l.pinnedIn.Bytes)
	return errors.Join(l.target.Upload(ctx, 0, l.received), l.source.Upload(ctx, 0, l.data))
}

func (l *link) upload(ctx context.Context, memory string) error {
	if memory == stagedMemory {
		return l.target.Upload(ctx, 0, l.data)
	}
	q := l.target.Device().Queue()
	from := l.data
	if memory == pinnedMemory {
		from = l.pinnedOut.Bytes
	}
	for at := 0; at < len(l.data); at += len(from) {
		q.Write(l.target, int64(at), from[:min(len(from), len(l.data)-at)])
	}
	return q.Close()
}

func (l *link) download(ctx context.Context, memory string) error {
	if memory == stagedMemory {
		return l.source.Download(ctx, l.received, 0)
	}
	q := l.source.Device().Queue()
	to := l.destination(memory)
	for at := 0; at < len(l.data); at += len(to) {
		_ = q.Read(to[:min(len(to), len(l.data)-at)], l.source, int64(at)) // Close returns the error
	}
	return q.Close()
}

// destination returns the host memory that a download writes to.
func (l *link) destination(memory string) []byte {
	if memory == pinnedMemory {
		return l.pinnedIn.Bytes
	}
	return l.received
}

// checkReceived checks that got is the start of the link's data.
func (l *link) checkReceived(got []byte) error {
	if !bytes.HasPrefix(l.data, got) {
		return faultf("a copy has wrong bytes")
	}
	return nil
}

// checkOnDevice checks that a buffer, which may be another link's, holds this link's data.
func (l *link) checkOnDevice(ctx context.Context, b *gpu.Buffer) error {
	if err := b.Download(ctx, l.received, 0); err != nil {
		return err
	}
	return l.checkReceived(l.received)
}

// A trial is a set of copies that run at the same time, with the checks of their results.
type trial struct {
	copies []func() error
	checks []func() error // run in order, after the warm-up
	moved  int            // the bytes that all the copies move, in multiples of a link's size
}

func (t *trial) add(moved int, work func() error, checks ...func() error) {
	t.copies = append(t.copies, work)
	t.checks = append(t.checks, checks...)
	t.moved += moved
}

func (t *trial) run() error {
	var group errgroup.Group
	for _, work := range t.copies {
		group.Go(work)
	}
	return group.Wait()
}

func (t *trial) check() (err error) {
	for _, check := range t.checks {
		err = errors.Join(err, check())
	}
	return err
}

// copying returns the trial in which every link copies between the host and its device.
func copying(ctx context.Context, links []*link, memory, direction string) (t trial) {
	for _, l := range links {
		if direction != ToDevice {
			t.add(1, func() error { return l.download(ctx, memory) }, func() error { return l.checkReceived(l.destination(memory)) })
		}
		if direction != FromDevice {
			t.add(1, func() error { return l.upload(ctx, memory) }, func() error { return l.checkOnDevice(ctx, l.target) })
		}
	}
	return t
}

// exchanging returns the trial in which the links, taken in pairs, swap the contents of their source buffers.
func exchanging(ctx context.Context, links ...*link) (t trial) {
	for pair := range slices.Chunk(links, 2) {
		a, b := pair[0], pair[1]
		t.add(2, func() error { return gpu.Swap(ctx, a.source, 0, b.source, 0, int64(len(a.data))) },
			func() error { return a.checkOnDevice(ctx, b.source) },
			func() error { return b.checkOnDevice(ctx, a.source) })
	}
	return t
}
