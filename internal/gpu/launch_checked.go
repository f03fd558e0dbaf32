package gpu

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/blocksort/blocksort/internal/cl"
)

// RunChecked runs a kernel that the library's caller wrote, and waits for it. The error for a wrong name, argument or
// range says what is wrong, and does not match ErrDevice. The program must have been built with -cl-kernel-arg-info.
func (p *Program) RunChecked(name string, r cl.Range, args []any) error {
	if err := p.checkArguments(name, args); err != nil {
		return err
	}
	// Mesa checks each dimension but not their product, and then runs work-groups that it has no room for.
	if limit := p.device.info.MaxGroupSize; r.GroupSize() > limit {
		return &groupSizeError{size: r.GroupSize(), limit: limit, err: errors.New("the device has no larger ones")}
	}
	q := p.device.Queue()
	q.launch(p, name, r, args)
	err := q.Close()
	if !cl.IsMisuse(err) {
		return err
	}
	if tooLarge, ok := errors.AsType[*groupSizeError](err); ok {
		return tooLarge
	}
	refusal, _ := errors.AsType[*cl.Error](err)
	return refusal
}

func (p *Program) checkArguments(name string, args []any) error {
	p.launching.Lock()
	defer p.launching.Unlock()
	kernel, err := p.kernel(name)
	if cl.IsMisuse(err) {
		return fmt.Errorf("the program has no kernel of this name: %w", err)
	} else if err != nil {
		return p.device.Fault(err)
	}
	if err := checkCount(kernel, args); err != nil {
		return err
	}
	if err := p.checkLocalMemory(kernel, args); err != nil {
		return err
	}
	for i, arg := range args {
		parameter, err := kernel.Parameter(i)
		if err != nil {
			return p.device.Fault(err)
		}
		if err := p.checkArgument(kernel, parameter, arg); err != nil {
			return fmt.Errorf("argument %d (%s %s): %w", i, parameter.Type, parameter.Name, err)
		}
	}
	return nil
}

// checkLocalMemory does not leave the check to the driver, because PoCL would abort the process.
func (p *Program) checkLocalMemory(kernel cl.Kernel, args []any) error {
	asked := 0
	for _, arg := range args {
		if size, ok := arg.(LocalBytes); ok {
			asked += int(size)
		}
	}
	// A GPU's compiler refuses a kernel that declares too much by itself, and its driver may count bytes of its own.
	if info := &p.device.info; (asked > 0 || !info.GPU) && asked > info.LocalMemory-kernel.LocalMemory {
		return fmt.Errorf("the arguments ask for %d bytes of local memory, the kernel itself for %d, and the device has %d",
			asked, kernel.LocalMemory, info.LocalMemory)
	}
	return nil
}

// checkArgument checks the argument's kind itself, because a driver would take any eight bytes for a handle, and crash.
// Only the driver knows the parameter's size, so it then tries to set the argument.
func (p *Program) checkArgument(kernel cl.Kernel, parameter cl.Parameter, arg any) error {
	_, isBuffer := arg.(*Buffer)
	_, isLocal := arg.(LocalBytes)
	switch {
	case parameter.Kind == cl.LocalPointer && !isLocal:
		return errors.New("a pointer to local memory cannot be passed a buffer or a value: pass an ocl.Local")
	case parameter.Kind != cl.LocalPointer && isLocal:
		return errors.New("only a pointer to local memory takes an ocl.Local")
	case parameter.Kind == cl.ImageOrSampler:
		return errors.New("images and samplers are not supported")
	case parameter.Kind == cl.BufferPointer && !isBuffer:
		return fmt.Errorf("a pointer takes a buffer, not a Go %T", arg)
	case parameter.Kind == cl.Value && isBuffer:
		return errors.New("only a pointer takes a buffer")
	}
	err := setArgument(kernel, parameter.Index, arg)
	switch {
	case !cl.IsMisuse(err):
		return p.device.Fault(err)
	case isBuffer, isLocal:
		return err
	}
	return fmt.Errorf("a Go %T has %d bytes, which is the wrong size: %w", arg, reflect.TypeOf(arg).Size(), err)
}
