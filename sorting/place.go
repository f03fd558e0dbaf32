package sorting

import (
	"fmt"
	"math/bits"
	"runtime"
	"sync"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/internal/sort/segment"
)

// Variables, so that tests can lower them.
var (
	// warmFrom is the length from which a GPU that is ready beats the host, transfers included.
	warmFrom = 1 << 18
	// coldFrom is how many keys a thread of the host sorts in the time that starting a GPU may take.
	coldFrom = 1 << 25
)

// usefulThreads is the number of threads beyond which the host's sort is limited by memory bandwidth.
const usefulThreads = 8

// Estimates of one thread of the host, from the figures in docs/performance.md. Measurements replace the rates.
const (
	keysPerSecond  = 100e6
	pairsPerSecond = 25e6
	rowsPerSecond  = 10e6
	// sharingCost is the time for an element's copy and its three rounds of merging.
	sharingCost = 10 * time.Nanosecond
	// copyByte is the nanoseconds for copying a byte to or from pinned memory.
	copyByte = 0.2
)

// A placedSort is the ways in which a job can run.
type placedSort struct {
	onDevices func([]*gpu.Device) error
	onHost    func() error
	// chunkOnHost sorts a chunk of what the devices get, so that the host can work beside one. It is nil for keys alone,
	// which the host sorts in less time than it would take to merge the chunks.
	chunkOnHost func(host.Job, host.Entries) error
}

// placeSort sorts slices where the caller said, or else where that is fastest.
func placeSort[K Key](c *call, job device.Job, keys []K, ways placedSort) error {
	choice, err := c.Choice.OrEnvironment()
	if err != nil {
		return c.explain(err)
	}
	if job.Algorithm != device.Auto && job.Algorithm != device.Radix || c.Strategy != 0 { // the host has neither
		work := fmt.Sprint("the algorithm ", c.algorithm())
		if c.Strategy != 0 {
			work = fmt.Sprint("the strategy ", Strategy(c.Strategy))
		}
		if choice.Devices, err = devicesFor(choice, work); err != nil {
			return err
		}
	}
	placed := place.Call{Context: c.Context, Choice: choice, OnFallback: c.OnFallback, Fatal: ErrDataLost}
	if !choice.Automatic() || job.Len < warmFrom || c.mostlyGaps() || monotonic(keys) {
		return placed.Run(place.NoGPU, ways.onDevices, ways.onHost)
	}

	w, work, threads := workloadOf(job), int64(job.Len), c.usefulThreads()
	if ways.chunkOnHost != nil && !job.Indivisible() {
		if d := w.GPUToShare(threads, sharingCost); d != nil {
			c.Strategy, c.Beside = multi.Heterogeneous, func(chunk host.Entries) error { return ways.chunkOnHost(c.hostJob(), chunk) }
			return placed.Run(func() (*gpu.Device, error) { return d, nil }, ways.onDevices, ways.onHost)
		}
	}
	suits := func(d *gpu.Device) bool { return c.beatsHost(d, job) }
	return placed.RunMeasured(w, work, threads, suits, ways.onDevices, ways.onHost)
}

func (c *call) usefulThreads() int { return min(c.Threads, runtime.GOMAXPROCS(0), usefulThreads) }

// mostlyGaps reports whether segments cover so little of the data that the host sorts them in less time than it would take
// to send all the data to a device and back. The share is an estimate.
func (c *call) mostlyGaps() bool {
	const leastShare = 4
	return c.hasGaps() && c.Segments.Covered(c.Length) < c.Length/leastShare
}

// monotonic reports whether keys are in ascending or descending order. The host sorts those in one pass.
func monotonic[K Key](keys []K) bool { return host.InOrder(keys, false) || host.InOrder(keys, true) }

// devicesFor returns the devices for work that the host cannot do.
func devicesFor(choice gpu.Choice, work string) ([]*gpu.Device, error) {
	if devices := place.Devices(choice); len(devices) > 0 {
		return devices, nil
	}
	if choice.Host {
		return nil, fmt.Errorf("%w: %s needs a device, and the host was asked for", ErrOption, work)
	}
	return nil, fmt.Errorf("sorting: %w: %s needs a device, and no GPU was found; WithDevices can name any other", gpu.ErrDevice, work)
}

// A shape is what decides which programs a sort needs. A GPU that is ready for one shape must still build those of
// another, so each shape is a workload of its own.
type shape struct {
	order      key.Order
	valueSize  int
	lengthBits int
	numbered   bool
	segmented  bool
	algorithm  device.Algorithm
}

var workloads sync.Map // from a shape or a tableShape to its *place.Workload

// workloadOf returns the workload of a job, whose unit of work is a key.
func workloadOf(job device.Job) *place.Workload {
	s := shape{job.Order, job.ValueSize, bits.Len(uint(job.Len)), job.Numbered, !job.Segments.Whole(), job.Algorithm}
	found, ok := workloads.Load(s)
	if !ok {
		job.Segments = nil // the workload is kept for good, and must not keep the caller's bounds
		if s.segmented {
			job.Segments = segment.OfWidth(1, job.Len)
		}
		w := &place.Workload{
			Prepare: job.BuildRadix, StartCost: int64(coldFrom), StartAt: int64(coldFrom), UseAt: int64(warmFrom), HostRate: keysPerSecond,
		}
		if job.ValueSize > 0 {
			w.HostRate = pairsPerSecond
		}
		found, _ = workloads.LoadOrStore(s, w)
	}
	return found.(*place.Workload)
}

// A tableShape is a shape for tables. The programs that sort a table depend only on its length.
type tableShape struct{ lengthBits int }

// tableWorkload is workloadOf for a table. Its unit of work is a row, which takes the host about as long as rowCost keys.
func tableWorkload(length int) *place.Workload {
	const rowCost = 4
	start := int64(coldFrom / rowCost)
	shape := tableShape{bits.Len(uint(length))}
	// The GPU starts in the background only at the second table, since starting it would slow a program that sorts just one.
	twoTables := int64(1) << shape.lengthBits
	found, _ := workloads.LoadOrStore(shape, &place.Workload{
		Prepare: device.TableJob{Len: length}.Build, StartCost: start, StartAt: max(start, twoTables), UseAt: int64(warmFrom),
		HostRate: rowsPerSecond,
	})
	return found.(*place.Workload)
}

// beatsHost reports whether the GPU is faster than the host. It is if the data fits in its memory. Larger data is
// sorted in chunks that the host copies and merges, so the host's threads are the limit either way, and the GPU's own
// time is hidden behind the copies. A model then compares the nanoseconds that a thread spends on an element in each
// way. Its figures are from BenchmarkMerge in internal/sort/host.
func (c *call) beatsHost(d *gpu.Device, job device.Job) bool {
	const (
		linkByte   = 0.02 // however many threads there are
		mergeRound = 2.2
		sortDigit  = 4.5 // the host's sort makes a pass for each byte of the key, until the ranges left are short
		mostDigits = 5
	)
	plan, err := c.multiJob([]*gpu.Device{d}, job).Plan()
	if err != nil || plan.Strategy == multi.P2P {
		return err == nil
	}
	if job.Segments != nil { // The model does not cover segments, which the host sorts in fewer passes.
		return false
	}
	threads := float64(min(c.Threads, runtime.GOMAXPROCS(0)))
	transfers := float64(job.Order.Size+job.ValueSize) * max(2*copyByte, linkByte*threads)
	rounds := float64(bits.Len(uint(plan.Chunks - 1)))
	return transfers+rounds*mergeRound < sortDigit*float64(min(job.Order.Size, mostDigits))
}
