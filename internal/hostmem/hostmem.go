// Package hostmem tells whether the host has the memory for a piece of work.
//
// A Go program cannot recover from an allocation that fails: the runtime prints a stack trace and exits, or the
// system kills the process. So code that allocates by a size that the user gives calls [Check] first.
package hostmem

import (
	"fmt"
	"math"
	"math/big"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	// smallWork is the size up to which Check passes without asking the system, since any work at all may take that much.
	smallWork = 16 << 20
	// overhead is what the program, the Go runtime and small buffers take beside the data.
	overhead = 32 << 20
)

// Check returns an error if the process could never hold so many bytes of data at once. The number includes data that
// it holds already. It is a float64 so that a caller can multiply sizes without overflow.
//
// What other processes are using is not counted, since that may change at any time.
func Check(bytes float64) error {
	return check(bytes, machineMemory, memlimit.FromCgroup)
}

// check takes the two limits from functions that return an error if there is none, or if it cannot be told.
func check(bytes float64, machine, cgroup func() (uint64, error)) error {
	if bytes <= smallWork {
		return nil
	}
	bytes += overhead
	if limit, err := machine(); err == nil && bytes > float64(limit) {
		return tooLarge(bytes, "this machine has "+humanize.Bytes(limit))
	}
	if limit, err := cgroup(); err == nil && bytes > float64(limit) {
		return tooLarge(bytes, "the limit of this process's cgroup is "+humanize.Bytes(limit))
	}
	if bytes > math.MaxInt/2 || !heapCanReach(int(bytes)) {
		return tooLarge(bytes, "the system does not let this process allocate that much (see ulimit -v and ulimit -d)")
	}
	return nil
}

func tooLarge(bytes float64, reason string) error {
	whole, _ := big.NewFloat(bytes).Int(nil)
	return fmt.Errorf("needs %s of memory, and %s", humanize.BigBytes(whole), reason)
}

// Limit returns how many bytes the machine has, or the process's cgroup if that is less. It returns the greatest int64 if
// neither can be told.
func Limit() int64 {
	least := uint64(math.MaxInt64)
	for _, source := range []func() (uint64, error){machineMemory, memlimit.FromCgroup} {
		if limit, err := source(); err == nil {
			least = min(least, limit)
		}
	}
	return int64(least)
}

// Available returns how many bytes the process could take now, without swapping and within its limits. Unlike Limit, it
// leaves out what other processes on the machine are using, where that can be told.
func Available() int64 {
	const unknown = 1 << 30
	available := Limit()
	if free, err := freeMemory(); err == nil {
		available = min(available, int64(free))
	} else if available == math.MaxInt64 {
		available = unknown
	}
	available = min(available, math.MaxInt/4)
	// Memory that has been freed keeps its addresses, so a limit on those must leave more room.
	for addressesAreLimited() && available > smallWork && !heapCanReach(int(2*available)) {
		available /= 2
	}
	return available
}
