package bzip2_test

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

// mustBlameTheDevice checks what a Reader gave on a named device that failed.
func mustBlameTheDevice(t *testing.T, got []byte, err error, want []byte) {
	t.Helper()
	if !errors.Is(err, ocl.ErrDevice) || verdictOf(err) >= 0 || !bytes.HasPrefix(want, got) {
		t.Errorf("got %d bytes (right: %v) and error %v", len(got), bytes.HasPrefix(want, got), err)
	}
}

func TestWrongResults(t *testing.T) {
	d, f := gputest.Device(t), threeBlocks().times(2)
	defer decode.PreferDevice(d)()
	// A bit that flips after the CRC has passed is beyond the Reader: that is what package verify is for.
	for stage := range device.CRC {
		t.Run(stage.String(), func(t *testing.T) {
			defer device.EngineFor(d, 0).PlantFault(stage)()
			got, err := io.ReadAll(f.open(onDevice(d)))
			mustBlameTheDevice(t, got, err, f.plain)

			r := f.open()
			if mustGive(t, r, f.plain); !errors.Is(r.Stats().Fallback, ocl.ErrDevice) {
				t.Errorf("the fallback's reason is %v", r.Stats().Fallback)
			}
		})
	}
}

// failingEachCall runs work with its first OpenCL call failing, then its second, and so on, until there are no more.
// A lost device fails every call from then on.
func failingEachCall(t *testing.T, lost bool, work func(failed func() bool)) {
	d := gputest.Device(t)
	for target, more := int64(1), true; more && !t.Failed(); target++ {
		d.SetBudget(d.Budget()) // empties the pool, so that allocation can fail too
		var calls atomic.Int64
		var arguments atomic.Int64
		undo := cl.PlantFaults(func(call string) bool {
			if call == "clSetKernelArg" && arguments.Add(1)%16 != 0 { // they are many, and all alike
				return false
			}
			n := calls.Add(1)
			return n == target || lost && n > target
		})
		work(func() bool { return calls.Load() >= target })
		undo()
		more = calls.Load() >= target
	}
}

func TestFailingCalls(t *testing.T) {
	d, f := gputest.Device(t), threeBlocks()
	defer decode.PreferDevice(d)()
	mustGive(t, f.open(), f.plain) // makes the kernels

	for name, lost := range map[string]bool{"automatic": false, "automatic and lost": true} {
		t.Run(name, func(t *testing.T) {
			failingEachCall(t, lost, func(failed func() bool) {
				r := f.open()
				mustGive(t, r, f.plain)
				// A call may also fail after the last block has been delivered.
				if s := r.Stats(); s.HostBlocks > 0 && s.Fallback == nil || s.Fallback != nil && !failed() {
					t.Errorf("stats %+v", s)
				}
			})
		})
	}
	for name, read := range map[string]func(*bzip2.Reader) ([]byte, error){
		"named":   func(r *bzip2.Reader) ([]byte, error) { return io.ReadAll(r) },
		"batches": func(r *bzip2.Reader) ([]byte, error) { return readBatches(t, r) },
	} {
		t.Run(name, func(t *testing.T) {
			errs := 0
			failingEachCall(t, false, func(func() bool) {
				r := f.open(onDevice(d))
				defer r.Close()
				if got, err := read(r); err != nil || !bytes.Equal(got, f.plain) || r.Stats().HostBlocks > 0 {
					mustBlameTheDevice(t, got, err, f.plain)
					errs++
				}
			})
			if errs < 40 {
				t.Errorf("only %d failing calls were reported", errs)
			}
		})
	}
}

func TestDeviceThatCannotStart(t *testing.T) {
	f := threeBlocks()
	for _, failing := range []string{"clCreateContext", "clCreateProgramWithSource", "clBuildProgram", "clCreateCommandQueue", "clCreateKernel", "no memory"} {
		t.Run(failing, func(t *testing.T) {
			d := gputest.Twin(t)
			if failing == "no memory" {
				d.SetBudget(1 << 20)
			}
			defer cl.PlantFaults(func(call string) bool { return call == failing })()
			defer decode.PreferDevice(d)()
			got, err := io.ReadAll(f.open(onDevice(d)))
			mustBlameTheDevice(t, got, err, f.plain)

			r := f.open()
			if mustGive(t, r, f.plain); !errors.Is(r.Stats().Fallback, ocl.ErrDevice) {
				t.Errorf("the fallback's reason is %v", r.Stats().Fallback)
			}
		})
	}
}

func TestEveryWayToDecodeReportsAFallback(t *testing.T) {
	d, f := gputest.Device(t), threeBlocks()
	size := int64(len(f.file))
	defer decode.PreferDevice(d)()
	for name, read := range map[string]func(bzip2.Option) ([]byte, error){
		"Reader": func(o bzip2.Option) ([]byte, error) { return io.ReadAll(f.open(o)) },
		"SeekReader": func(o bzip2.Option) ([]byte, error) {
			r, err := bzip2.NewSeekReader(bytes.NewReader(f.file), indexOf(t, f.file), o)
			if err != nil {
				return nil, err
			}
			var all bytes.Buffer
			_, err = r.WriteTo(&all)
			return all.Bytes(), err
		},
		"PartReader": func(o bzip2.Option) ([]byte, error) {
			return readPart(bytes.NewReader(f.file), len(f.file), bzip2.Part{Number: 1, Count: 1}, o)
		},
		"Recover": func(o bzip2.Option) ([]byte, error) {
			var all bytes.Buffer
			_, err := bzip2.Recover(&all, bytes.NewReader(f.file), size, o)
			return all.Bytes(), err
		},
	} {
		for faults := range 2 {
			undo := func() {}
			if faults > 0 {
				undo = device.EngineFor(d, 0).PlantFault(device.Walk)
			}
			var reasons []error
			got, err := read(bzip2.OnFallback(func(reason error) { reasons = append(reasons, reason) }))
			undo()
			if err != nil || !bytes.Equal(got, f.plain) || len(reasons) != faults || faults > 0 && !errors.Is(reasons[0], ocl.ErrDevice) {
				t.Errorf("%s with %d faults: %d bytes, error %v, reasons %v", name, faults, len(got), err, reasons)
			}
		}
	}
}

func TestOnFallbackMayReferToItsReader(t *testing.T) {
	d, f := gputest.Device(t), threeBlocks()
	defer decode.PreferDevice(d)()
	defer device.EngineFor(d, 0).PlantFault(device.Walk)()
	var seen error
	dropped := func() weak.Pointer[bzip2.Reader] {
		var r *bzip2.Reader
		r = f.open(bzip2.OnFallback(func(error) { seen = r.Stats().Fallback }))
		mustGive(t, io.LimitReader(r, 10), f.plain[:10])
		return weak.Make(r)
	}()
	if runtime.GC(); dropped.Value() != nil || seen == nil {
		t.Errorf("the Reader is still alive: %v; Stats gave the reason %v", dropped.Value() != nil, seen)
	}
}

func TestNoPinnedMemory(t *testing.T) {
	d, f := gputest.Twin(t), bulky().times(4)
	defer cl.PlantFaults(func(call string) bool { return call == "clEnqueueMapBuffer" })()
	mustGive(t, f.open(onDevice(d)), f.plain)
}
