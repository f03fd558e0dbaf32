package ocl

import (
	"errors"
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A Program is OpenCL C that has been built for one device. It lasts until Close, or until the garbage collector finds
// it unreachable.
type Program struct {
	device *Device
	built  gpu.Closable[gpu.Program]
}

// A BuildError is source that did not compile.
type BuildError struct {
	Log string // the compiler's whole output
}

// Error gives the line of the log that has the first error.
func (e *BuildError) Error() string { return (*gpu.BuildError)(e).Error() }

// Build compiles OpenCL C 1.2. If the compiler refuses it, the error matches *[BuildError] through [errors.As].
//
// An integer division by zero in a kernel gives an unspecified value, as OpenCL C says. To keep it from killing the
// process on PoCL's CPU devices under Linux, the first launch there puts a handler for SIGFPE in front of Go's own.
func Build(d *Device, source string) (*Program, error) {
	if d == nil {
		return nil, errNoDevice
	}
	program, err := d.inner().Build(gpu.Source{Text: source, Options: "-cl-kernel-arg-info"})
	if refusal, ok := errors.AsType[*gpu.BuildError](err); ok {
		return nil, fmt.Errorf("ocl: %w", (*BuildError)(refusal))
	} else if err != nil {
		return nil, err
	}
	return &Program{d, gpu.NewClosable(program)}, nil
}

// Close waits for the program's kernels that are running, and frees it. A second Close does nothing.
func (p *Program) Close() error {
	if p != nil {
		p.built.Close((*gpu.Program).Release)
	}
	return nil
}
