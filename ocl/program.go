package ocl

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Program is OpenCL C that has been built for one device. It lasts until Close, or until the collector finds it
// unreachable.
type Program struct {
	device *Device
	built  gpu.Closable[gpu.Program]
}

// A BuildError is source that did not compile.
type BuildError struct {
	Log string // all that the compiler said
}

// Error gives the compiler's first complaint.
func (e *BuildError) Error() string { return (*gpu.BuildError)(e).Error() }

// Build compiles OpenCL C 1.2. If the compiler refuses it, the error matches *[BuildError] through [errors.As].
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
	GroupSize int // items in a work-group, which must divide Items; 0 lets the driver choose
}

// Run launches a kernel of the program, and waits for it. There must be an argument for each parameter: a *[Buffer]
// on the program's device for a global pointer, and otherwise a value of the same layout, such as a uint32 for a
// uint. Go's int, uint and bool have no OpenCL counterpart, and are refused.
func (p *Program) Run(kernel string, r Range, args ...any) error {
	if p == nil {
		return errors.New("ocl: the program is nil")
	}
	program, done := p.built.Borrow()
	if program == nil {
		return errors.New("ocl: the program is closed")
	}
	defer done()
	if r.Items < 0 || r.GroupSize < 0 || r.Items%max(r.GroupSize, 1) != 0 {
		return fmt.Errorf("ocl: %s: %d items do not make whole groups of %d", kernel, r.Items, r.GroupSize)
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
	err := program.Check(kernel, inner)
	if err == nil {
		q := p.device.inner().Queue()
		q.Run(program, kernel, gpu.Groups(r.Items/max(r.GroupSize, 1), r.GroupSize), inner...)
		err = q.Close()
	}
	if err != nil {
		return fmt.Errorf("ocl: %s: %w", kernel, cmp.Or(cl.Misuse(err), err)) // the caller's mistake must not match ErrDevice
	}
	return nil
}

func (p *Program) argument(arg any) (value any, done func(), err error) {
	switch arg := arg.(type) {
	case anyBuffer:
		memory, done, err := arg.handle().Borrow()
		if err == nil && memory.Device() != p.device.inner() {
			done()
			return nil, nil, errors.New("the buffer is on another device")
		}
		return memory, done, err
	case nil, int, uint, bool:
		return nil, nil, fmt.Errorf("%T has no OpenCL counterpart: use a type of fixed size, such as uint32", arg)
	}
	if gpu.HasPointers(reflect.TypeOf(arg)) {
		return nil, nil, fmt.Errorf("%T holds pointers: put the data in a Buffer", arg)
	}
	return arg, func() {}, nil
}
