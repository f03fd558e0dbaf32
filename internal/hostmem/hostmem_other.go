//go:build !linux

package hostmem

import (
	"errors"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// machineMemory returns the size of the machine's RAM.
func machineMemory() (uint64, error) { return memlimit.FromSystem() }

func heapCanReach(int) bool { return true }

func freeMemory() (uint64, error) { return 0, errors.ErrUnsupported }

func addressesAreLimited() bool { return false }
