package bzip2_test

import (
	"bytes"
	"io"
	"runtime"
	"sync"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

func TestLeastMemoryTakesTheLargestBlocks(t *testing.T) {
	d := gputest.Twin(t)
	largest := synth.NewStream(9).Add(synth.FromText(bytes.Repeat([]byte{255}, 900_000))).End().Bytes()
	file := bytes.Join([][]byte{largest, bulky().times(20).file, largest, largest}, nil)
	size, err := bzip2.NewReader(bytes.NewReader(file), onDevice(d), bzip2.WithDeviceMemoryLimit(device.LeastMemory)).WriteTo(io.Discard)
	if want := int64(3*46_620_000 + 20*len(bulky().plain)); err != nil || size != want {
		t.Errorf("got %d bytes and %v, want %d", size, err, want)
	}
	if d.Peak() > device.LeastMemory {
		t.Errorf("the peak was %d bytes, over the limit of %d", d.Peak(), device.LeastMemory)
	}
}

// Half of the Readers stop with more output waiting than the budget holds. The others must get through, and the
// stopped ones must still be right when they go on.
func TestManyReadersShareABudget(t *testing.T) {
	const budget, readers = 96 << 20, 32
	d, f := gputest.Twin(t), newFixture(synth.Text(1, 1000), make([]byte, 4_500_000), bytes.Repeat([]byte{1}, 4_500_000))
	d.SetBudget(budget)
	stopped := make([]*bzip2.Reader, readers/2)
	var running sync.WaitGroup
	for i := range stopped {
		stopped[i] = f.open(onDevice(d))
		running.Go(func() { mustGive(t, io.LimitReader(stopped[i], 10), f.plain[:10]) })
		running.Go(func() { mustGive(t, f.open(onDevice(d)), f.plain) })
	}
	running.Wait()
	for _, r := range stopped[:4] {
		mustGive(t, r, f.plain[10:])
	}
	if d.Peak() > budget {
		t.Errorf("the peak was %d bytes, over the budget of %d", d.Peak(), budget)
	}
}

func TestWaitingOutputIsTakenBack(t *testing.T) {
	const budget = 256 << 20
	d, f := gputest.Twin(t), bomb().times(8)
	d.SetBudget(budget)
	r := f.open(onDevice(d))
	mustGive(t, io.LimitReader(r, 10), f.plain[:10])
	everything, err := ocl.NewBuffer[byte]((*ocl.Device)(d), budget)
	if err != nil {
		t.Fatal(err)
	}
	_ = everything.Close()
	if mustGive(t, r, f.plain[10:]); r.Stats().HostBlocks != 0 {
		t.Errorf("the host took %d blocks", r.Stats().HostBlocks)
	}
}

func TestSeveralDevicesDeliverInOrder(t *testing.T) {
	f := bulky().times(60)
	devices := []*ocl.Device{(*ocl.Device)(gputest.Twin(t)), (*ocl.Device)(gputest.Twin(t))}
	// One that is still building its kernels would rightly be relieved of all its work.
	for _, d := range devices {
		mustGive(t, threeBlocks().open(bzip2.WithDevices(d)), threeBlocks().plain)
	}
	// Small batches, so that there are enough for both.
	r := f.open(bzip2.WithDevices(devices...), bzip2.WithDeviceMemoryLimit(device.LeastMemory))
	if mustGive(t, r, f.plain); r.Stats().HostBlocks != 0 || len(r.Stats().Devices) != 2 {
		t.Errorf("stats %+v", r.Stats())
	}
}

func TestHostMemoryDoesNotGrowWithTheFile(t *testing.T) {
	const streams, bound = 400, 48 << 20 // 60 MB in, and 4 GB out
	parts := make([]io.Reader, 0, 2*streams)
	for range streams {
		parts = append(parts, bytes.NewReader(bulky().file), bytes.NewReader(bomb().file))
	}
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	r := bzip2.NewReader(io.MultiReader(parts...), bzip2.HostOnly(), bzip2.WithConcurrency(2))
	before, writes := live(), 0
	_, err := r.WriteTo(writerFunc(func(p []byte) (int, error) {
		if writes++; writes%300 == 0 && live()-before > bound {
			t.Errorf("%d bytes more are live", live()-before)
		}
		return len(p), nil
	}))
	if err != nil || writes != 3*streams {
		t.Errorf("%d blocks, error %v", writes, err)
	}
}

// The slow device cannot finish a batch until the test has ended, since its memory is taken.
func TestASlowDeviceDoesNotHoldUpAFastOne(t *testing.T) {
	fast, slow := gputest.Device(t), gputest.Twin(t)
	slow.SetBudget(device.LeastMemory)
	taken, err := slow.Account(0).Alloc(t.Context(), device.LeastMemory)
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Release()
	f := bulky().times(20)
	r := f.open(bzip2.WithDevices((*ocl.Device)(slow), (*ocl.Device)(fast)))
	if mustGive(t, r, f.plain); r.Stats().HostBlocks != 0 || len(r.Stats().Devices) != 1 {
		t.Errorf("stats %+v", r.Stats())
	}
}

func TestBatchesFitASmallBudget(t *testing.T) {
	d, f := gputest.Twin(t), bomb().times(6)
	d.SetBudget(device.LeastMemory + 11<<20) // and one block
	if got, err := readBatches(t, f.open(onDevice(d))); err != nil || !bytes.Equal(got, f.plain) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
}

// Idle buffers must not pile up on each processor that a worker has run on.
func TestHostMemoryDoesNotGrowWithTheProcessors(t *testing.T) {
	gputest.InOwnProcess(t, func() { TestHostMemoryDoesNotGrowWithTheFile(t) }, "GOMAXPROCS=16")
}
