// Package assembly says whether this processor can run the encoder's loops in assembly. Each has a twin in plain Go, which
// serves other processors and the build tag purego.
package assembly

import "golang.org/x/sys/cpu"

// Enabled is true on x86-64-v3: Intel's processors since Haswell, and AMD's since Zen. Only Forms changes it.
var Enabled = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// Forms is for tests. It yields the name of each form of the loops that this processor can run, which all code uses
// meanwhile.
func Forms(yield func(string) bool) {
	defer func(enabled bool) { Enabled = enabled }(Enabled)
	if Enabled && !yield("assembly") {
		return
	}
	Enabled = false
	yield("Go")
}
