package ocl

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Range is the shape of a launch.
type Range struct {
	Items     int // work-items in all
	GroupSize int // work-items in a work-group, which must divide Items; 0 lets the driver choose
}

// An NDRange is the shape of a launch in one, two or three dimensions.
type NDRange struct {
	Items     []int // work-items in each dimension
	GroupSize []int // of a work-group in each dimension, which must divide Items there; nil lets the driver choose
}

// A Local is the argument for a pointer to local memory. Local[uint32](256) gives each work-group 256 uints of its own,
// whose values are undefined.
type Local[T any] int

// anyLocal is a Local of any element type.
type anyLocal interface {
	bytes() (gpu.LocalBytes, error)
}

func (n Local[T]) bytes() (gpu.LocalBytes, error) {
	size := gpu.SizeOf[T]()
	if n <= 0 || size == 0 || int(n) > math.MaxInt32/size {
		return 0, fmt.Errorf("local memory cannot have %d elements of %d bytes", n, size)
	}
	return gpu.LocalBytes(int(n) * size), nil
}

// Run launches a kernel of the program, and waits for it. There must be an argument for each parameter:
//
//   - For a global pointer, a *[Buffer] on the program's device. Different views must not overlap.
//   - For a local pointer, a [Local].
//   - Otherwise a value of the same layout, such as a uint32 for a uint.
//
// Go's int, uint and bool have no OpenCL counterpart, and are refused. So are images and samplers. The error for a wrong
// argument names its parameter, but PoCL does not check the size of a struct.
func (p *Program) Run(kernel string, r Range, args ...any) error {
	shape := NDRange{Items: []int{r.Items}}
	if r.GroupSize != 0 {
		shape.GroupSize = []int{r.GroupSize}
	}
	return p.RunND(kernel, shape, args...)
}

// RunND is [Program.Run] for a range of up to three dimensions.
func (p *Program) RunND(kernel string, r NDRange, args ...any) error {
	if p == nil {
		return errors.New("ocl: the program is nil")
	}
	program, done := p.built.Borrow()
	if program == nil {
		return errors.New("ocl: the program is closed")
	}
	defer done()
	if err := p.launch(program, kernel, r, args); err != nil {
		return fmt.Errorf("ocl: %s: %w", kernel, err)
	}
	return nil
}

func (p *Program) launch(program *gpu.Program, kernel string, r NDRange, args []any) (err error) {
	shape, err := r.check()
	if err != nil {
		return err
	}
	list := argumentList{device: p.device.inner()}
	defer func() { err = cmp.Or(err, list.close(err == nil)) }()
	for i, arg := range args {
		if err := list.add(arg); err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	return program.RunChecked(kernel, shape, list.values)
}

func (r NDRange) check() (shape cl.Range, err error) {
	shape.Dimensions = len(r.Items)
	if shape.Dimensions < 1 || shape.Dimensions > len(shape.Items) {
		return shape, fmt.Errorf("the range has %d dimensions, and may have 1 to %d", shape.Dimensions, len(shape.Items))
	}
	if len(r.GroupSize) != 0 && len(r.GroupSize) != shape.Dimensions {
		return shape, fmt.Errorf("the range has %d dimensions, and its work-groups have %d", shape.Dimensions, len(r.GroupSize))
	}
	for i, items := range r.Items {
		group := 1
		if len(r.GroupSize) > 0 {
			group = r.GroupSize[i]
			shape.Group[i] = uintptr(group)
		}
		if items < 0 || group < 0 {
			return shape, fmt.Errorf("the range %+v has a negative size", r)
		}
		if group == 0 || items%group != 0 {
			return shape, fmt.Errorf("%d work-items do not make whole groups of %d", items, group)
		}
		shape.Items[i] = uintptr(items)
	}
	return shape, nil
}

// An argumentList turns a launch's arguments into what package gpu takes, and keeps their buffers open until close.
type argumentList struct {
	device  *gpu.Device
	values  []any
	buffers []openBuffer
}

type openBuffer struct {
	handle *gpu.Handle
	memory *gpu.Buffer
	done   func(succeeded bool) error
}

func (l *argumentList) add(arg any) (err error) {
	value := arg
	switch arg := arg.(type) {
	case anyBuffer:
		value, err = l.open(arg.handle())
	case anyLocal:
		value, err = arg.bytes()
	case nil:
		err = errors.New("nil is neither a buffer nor a value")
	case int, uint, bool:
		err = fmt.Errorf("%T has no OpenCL counterpart: use a type of fixed size, such as uint32", arg)
	default:
		if gpu.HasPointers(reflect.TypeOf(arg)) {
			err = fmt.Errorf("%T holds pointers: put the data in a Buffer", arg)
		}
	}
	l.values = append(l.values, value)
	return err
}

// open opens each buffer once, however often it is passed. Views that overlap could be copies, of which only one would
// keep its changes.
func (l *argumentList) open(h *gpu.Handle) (*gpu.Buffer, error) {
	for _, earlier := range l.buffers {
		if earlier.handle == h {
			return earlier.memory, nil
		}
		if h != nil && earlier.handle.Overlaps(h) {
			return nil, errors.New("the buffer overlaps that of an earlier argument")
		}
	}
	memory, done, err := h.Open()
	if err != nil {
		return nil, err
	}
	l.buffers = append(l.buffers, openBuffer{h, memory, done})
	if memory.Device() != l.device {
		return nil, errors.New("the buffer is on another device")
	}
	return memory, nil
}

func (l *argumentList) close(succeeded bool) (err error) {
	for _, b := range l.buffers {
		err = cmp.Or(err, b.done(succeeded))
	}
	return err
}
