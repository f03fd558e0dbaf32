package hostmem

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// addressSlack is address space beyond the data's own. Go reserves its heap in steps of 64 MiB, and each thread that
// starts later needs a stack.
const addressSlack = 256 << 20

// machineMemory returns the size of the machine's RAM and swap together.
func machineMemory() (uint64, error) {
	var info unix.Sysinfo_t
	err := unix.Sysinfo(&info)
	return (uint64(info.Totalram) + uint64(info.Totalswap)) * uint64(info.Unit), err //nolint:unconvert // uint32 on 32-bit systems
}

// heapCanReach reports whether the kernel would let Go's heap grow to a size. It maps the missing part as Go would,
// without touching it, and so meets RLIMIT_AS, RLIMIT_DATA and the kernel's rule on overcommitting alike.
func heapCanReach(bytes int) bool {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	missing := bytes - int(stats.HeapSys)
	if missing <= 0 {
		return true
	}
	mapping, err := unix.Mmap(-1, 0, missing+addressSlack, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return err == nil && unix.Munmap(mapping) == nil
}

// freeMemory returns the kernel's estimate of the RAM that is unused, or holds only caches.
func freeMemory() (uint64, error) {
	info, err := os.ReadFile("/proc/meminfo")
	if err != nil {
		return 0, err
	}
	_, after, _ := strings.Cut(string(info), "MemAvailable:")
	var kibibytes uint64
	_, err = fmt.Sscan(after, &kibibytes)
	return kibibytes << 10, err
}

// addressesAreLimited reports whether ulimit -v or ulimit -d is set.
func addressesAreLimited() bool {
	return slices.ContainsFunc([]int{unix.RLIMIT_AS, unix.RLIMIT_DATA}, func(resource int) bool {
		var limit unix.Rlimit
		return unix.Getrlimit(resource, &limit) == nil && limit.Cur != unix.RLIM_INFINITY
	})
}
