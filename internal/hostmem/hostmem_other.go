//go:build !linux

package hostmem

import "github.com/KimMachineGun/automemlimit/memlimit"

// machineMemory returns the size of the machine's RAM.
func machineMemory() (uint64, error) { return memlimit.FromSystem() }

func heapCanReach(int) bool { return true }
