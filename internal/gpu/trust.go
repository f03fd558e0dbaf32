package gpu

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/blocksort/blocksort/internal/cl"
)

// trustedOnCPU lists the runtimes whose CPU devices have passed the whole test suite.
var trustedOnCPU = []string{cl.PoCLPlatform, cl.OclgrindPlatform, "Intel(R) OpenCL"}

func isTrusted(info *cl.Device) bool {
	tested := info.UnderNVIDIADriver() || !info.GPU && slices.Contains(trustedOnCPU, info.Platform)
	return tested && !isSet(EnvChecks)
}

// Trusted reports whether the kernels have been tested under the device's driver. Any other may compile them wrongly, so
// there each kind of job must check its results, and must pass [Device.KnownAnswer] first.
func (d *Device) Trusted() bool { return d.trusted }

// AllTrusted reports whether every device is Trusted.
func AllTrusted(devices []*Device) bool {
	return !slices.ContainsFunc(devices, func(d *Device) bool { return !d.trusted })
}

// TrustedTwin is [Device.Twin] for testing what the library does only under a trusted driver.
func (d *Device) TrustedTwin() *Device {
	twin := d.Twin()
	twin.trusted = true
	return twin
}

// MiscompilingTwin is [Device.Twin] with an untrusted driver, for testing the checks. Its compiler replaces strings in each
// program's text, which are given as pairs of the old and the new.
func (d *Device) MiscompilingTwin(oldAndNew ...string) *Device {
	twin := d.Twin()
	twin.trusted, twin.miscompile = false, strings.NewReplacer(oldAndNew...)
	return twin
}

// A knownAnswer is the outcome of one known-answer run.
type knownAnswer struct {
	running sync.Mutex
	ran     bool
	err     error
}

// KnownAnswer makes sure that an untrusted device gets a small job right before it is given a real one. The first time for
// each key, which stands for the programs that the job uses, it calls run. A wrong answer is remembered, since the
// programs will not change. An error is not: it may be a lack of memory, or the end of the caller's context.
func (d *Device) KnownAnswer(key any, run func() (right bool, err error)) error {
	if d.trusted {
		return nil
	}
	found, _ := d.knownAnswers.LoadOrStore(key, new(knownAnswer))
	answer := found.(*knownAnswer)
	answer.running.Lock()
	defer answer.running.Unlock()
	if answer.ran {
		return answer.err
	}
	right, err := run()
	if err != nil {
		return err
	}
	answer.ran = true
	if !right {
		answer.err = d.Fault(fmt.Errorf("%v gave a wrong result for a known input, so the driver may have miscompiled it", key))
	}
	return answer.err
}
