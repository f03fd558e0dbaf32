// Package gputest gives a test its device, and fails the test on a leak or on any error that Oclgrind finds.
//
// BLOCKSORT_TEST_RUNTIME names the runtime: pocl, which is the default, oclgrind, intel, mesa or gpu. A test that asks
// for a device fails where that runtime is missing.
package gputest

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
)

// Runtime returns the name of the runtime under test.
func Runtime() string { return cmp.Or(os.Getenv("BLOCKSORT_TEST_RUNTIME"), "pocl") }

// Simulated reports whether the device is Oclgrind's, which is too slow for any but small cases.
func Simulated() bool { return Runtime() == "oclgrind" }

// Full reports whether to run the whole test matrix.
func Full() bool { return os.Getenv("BLOCKSORT_TEST_FULL") != "" || Runtime() == "gpu" }

var oclgrindLog = filepath.Join(os.TempDir(), "oclgrind-"+strconv.Itoa(os.Getpid())+".log")

var device = sync.OnceValue(func() *gpu.Device {
	if Simulated() {
		_ = os.Setenv("OCL_ICD_VENDORS", "/usr/lib/oclgrind/liboclgrind-rt-icd.so")
		_ = os.Setenv("OCLGRIND_DATA_RACES", "1")
		_ = os.Setenv("OCLGRIND_LOG", oclgrindLog)
	}
	platform := map[string]string{"pocl": "Portable", "oclgrind": "Oclgrind", "intel": "Intel", "mesa": "rusticl"}[Runtime()]
	for _, d := range gpu.Devices() {
		if Runtime() == "gpu" && d.Info().GPU || platform != "" && strings.HasPrefix(d.Info().Platform, platform) {
			if Simulated() {
				d.UseExactSizes()
			}
			return d
		}
	}
	return nil
})

// users counts the running tests that have taken the device.
var users atomic.Int32

// Device returns the device under test.
func Device(t testing.TB) *gpu.Device {
	t.Helper()
	d := device()
	if d == nil {
		t.Fatalf("no OpenCL device of the runtime %q: ./test installs PoCL and Oclgrind", Runtime())
	}
	users.Add(1)
	t.Cleanup(func() {
		if users.Add(-1) == 0 { // tests that run in parallel share the device, so the last one checks for all
			checkLeaks(t, d)
		}
		checkFindings(t)
	})
	return d
}

// Twin returns the device under test with a context, budget and pools of its own.
func Twin(t testing.TB) *gpu.Device {
	t.Helper()
	return watched(t, Device(t).Twin())
}

// Trusted is [Twin] for a device whose results the library does not check, whatever its driver.
func Trusted(t testing.TB) *gpu.Device {
	t.Helper()
	return watched(t, Device(t).TrustedTwin())
}

// Untrusted is [Twin] for a device whose results the library must check. See [gpu.Device.MiscompilingTwin] for the
// mistakes that it makes.
func Untrusted(t testing.TB, oldAndNew ...string) *gpu.Device {
	t.Helper()
	return watched(t, Device(t).MiscompilingTwin(oldAndNew...))
}

func watched(t testing.TB, twin *gpu.Device) *gpu.Device {
	t.Cleanup(func() { checkLeaks(t, twin) })
	return twin
}

// Number returns the device's number, as --device takes it.
func Number(d *gpu.Device) string { return strconv.Itoa(slices.Index(gpu.Devices(), d)) }

// checkLeaks waits until all that was taken from the device has been given back. A buffer or a program that the test
// dropped comes back only after a garbage collection, and abandoned work only when its kernels end. Neither gives a
// signal, so it collects garbage until then. The deadline only decides when to report a leak.
func checkLeaks(t testing.TB, d *gpu.Device) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	// In a synctest bubble the clock stands still, so the number of collections needs a bound too.
	for range 300_000 {
		if d.Usage() == (gpu.Usage{}) {
			return
		}
		if time.Now().After(deadline) {
			break
		}
		runtime.GC()
	}
	t.Errorf("leaked on %s: %+v", d, d.Usage())
}

// reported is how many bytes of Oclgrind's log have been checked.
var reported atomic.Int64

// checkFindings fails the test if Oclgrind's log has grown. That log is the only place where Oclgrind reports errors.
func checkFindings(t testing.TB) {
	t.Helper()
	log, _ := os.ReadFile(oclgrindLog)
	if from := min(int(reported.Swap(int64(len(log)))), len(log)); from < len(log) {
		t.Errorf("Oclgrind found:\n%s", log[from:min(len(log), from+4000)])
	}
}
