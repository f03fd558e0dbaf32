package ocl

import (
	"errors"
	"fmt"
	"reflect"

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

// A Range is the shape of a launch.
type Range struct {
	Items     int // work-items in all
	GroupSize int // work-items in a work-group, which must divide Items; 0 lets the driver choose
}

// Run launches a kernel of the program, and waits for it. There must be an argument for each parameter: a *[Buffer]
// on the program's device for a global pointer, and otherwise a value of the same layout, such as a uint32 for a
// uint. Go's int, uint and bool have no OpenCL counterpart, and are refused. So are pointers to local memory, images
// and samplers. The error for a wrong argument names its parameter, but PoCL does not check the size of a struct.
func (p *Program) Run(kernel string, r Range, args ...any) error {
	if p == nil {
		return errors.New("ocl: the program is nil")
	}
	program, done := p.built.Borrow()
	if program == nil {
		return errors.New("ocl: the program is closed")
	}
	defer done()
	if r.Items < 0 || r.GroupSize < 0 {
		return fmt.Errorf("ocl: %s: the range %+v has a negative size", kernel, r)
	}
	if r.Items%max(r.GroupSize, 1) != 0 {
		return fmt.Errorf("ocl: %s: %d work-items do not make whole groups of %d", kernel, r.Items, r.GroupSize)
	}
	inner := make([]any, len(args))
	for i, arg := range args {
		value, done, err := p.argument(arg)
		if err != nil {
			return fmt.Errorf("ocl: %s: argument %d: %w", kernel, i, err)
		}
		defer done()
		inner[i] = value
	}
	if err := program.RunChecked(kernel, gpu.Groups(r.Items/max(r.GroupSize, 1), r.GroupSize), inner); err != nil {
		return fmt.Errorf("ocl: %s: %w", kernel, err)
	}
	return nil
}

// argument returns what to pass to package gpu for one of Run's arguments. A buffer stays open until done is called.
func (p *Program) argument(arg any) (value any, done func(), err error) {
	switch arg := arg.(type) {
	case anyBuffer:
		memory, done, err := arg.handle().Borrow()
		if err == nil && memory.Device() != p.device.inner() {
			done()
			return nil, nil, errors.New("the buffer is on another device")
		}
		return memory, done, err
	case nil:
		return nil, nil, errors.New("nil is neither a buffer nor a value")
	case int, uint, bool:
		return nil, nil, fmt.Errorf("%T has no OpenCL counterpart: use a type of fixed size, such as uint32", arg)
	}
	if gpu.HasPointers(reflect.TypeOf(arg)) {
		return nil, nil, fmt.Errorf("%T holds pointers: put the data in a Buffer", arg)
	}
	return arg, func() {}, nil
}
