package place

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
)

// A slow GPU can take longer to compile a job's kernels than the host takes for the job. So the library first times one
// small program on it, a scan, and never starts a GPU that is far too slow at that.

// scanRatePerThread is an estimate: a GPU that scans so many words a second does the library's jobs about as fast as one
// thread of the host does.
const scanRatePerThread = 1e9

var scanRates sync.Map // from *gpu.Device to float64

// promisingGPU returns the best GPU, or nil if there is none that might keep up with the host.
func promisingGPU() (*gpu.Device, error) {
	d := gpu.Best()
	// The cards that get NVIDIA's kernels need no probe, and their start is not to be delayed by one.
	if d == nil || !d.Info().GPU || d.Traits().PTX {
		return d, nil
	}
	if _, known := scanRates.Load(d); !known {
		measured, err := ScanRate(d)
		if err != nil {
			return nil, err
		}
		scanRates.LoadOrStore(d, measured)
	}
	if likelySpeedup(d, runtime.GOMAXPROCS(0)) < hostAloneBelow {
		return nil, nil
	}
	return d, nil
}

// likelySpeedup is a generous estimate, from its probe, of how many times as fast as so many threads a GPU is. It is infinite
// if there has been no probe.
func likelySpeedup(d *gpu.Device, threads int) float64 {
	const benefitOfDoubt = 2
	rate, known := scanRates.Load(d)
	if !known {
		return math.Inf(1)
	}
	return benefitOfDoubt * rate.(float64) / (scanRatePerThread * float64(threads))
}

// ScanRate returns how many words a second a device scans. It tries longer and longer scans until one can be timed.
func ScanRate(d *gpu.Device) (best float64, err error) {
	const shortest, longest, growth, longEnough = 1 << 15, 1 << 24, 8, 30 * time.Millisecond
	for words := shortest; words <= longest; words *= growth {
		took, err := timeScan(d, words)
		if errors.Is(err, gpu.ErrNoMemory) && best > 0 {
			break
		} else if err != nil {
			return 0, err
		}
		best = max(best, measurement{int64(words), took}.rate())
		if took >= longEnough {
			break
		}
	}
	return best, nil
}

// timeScan scans so many ones, and checks the last sum. It returns the least time of a few tries, since a driver may compile
// a kernel at its first launch, and again for later ones.
func timeScan(d *gpu.Device, words int) (time.Duration, error) {
	size := int64(words * gpu.SizeOf[uint32]())
	buffers, err := d.Account(0).Alloc(context.Background(), size, primitive.ScanScratch)
	if err != nil {
		return 0, err
	}
	defer buffers.Release()
	q := d.Queue()
	const tries = 3
	least := time.Duration(math.MaxInt64)
	for range tries {
		q.Fill(buffers[0], 0, size, 1)
		_ = q.Finish() // the queue keeps its error
		start, last := time.Now(), []uint32{0}
		primitive.Scan(q, buffers[0], words, buffers[1])
		if q.Read(gpu.Bytes(last), buffers[0], size-int64(len(gpu.Bytes(last)))) == nil && int(last[0]) != words-1 {
			q.Fail(errors.New("a scan gave a wrong sum"))
		}
		least = min(least, time.Since(start))
	}
	return least, q.Close()
}
