package gpu

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/blocksort/blocksort/internal/cl"
)

// A Grid is the shape of a launch. It has Rows rows of Groups work-groups, and each work-group has Size work-items. A
// kernel finds its row as get_group_id(1). If Size is 0, Groups is a number of work-items, and the driver groups them.
type Grid struct{ Groups, Rows, Size int }

// Groups returns a grid of one row.
func Groups(groups, size int) Grid { return Grid{groups, 1, size} }

// DivideUp returns how many parts of a size it takes to cover n.
func DivideUp[N ~int | ~int64](n, size N) N { return (n + size - 1) / size }

// Run queues a kernel. An empty grid launches nothing. Each argument is one of these:
//
//   - a *Buffer, which may be nil, for a global pointer
//   - a LocalBytes, for a pointer to local memory
//   - an int or a bool, for a uint
//   - any other value without pointers, for the OpenCL type of the same layout
func (q *Queue) Run(p *Program, name string, grid Grid, args ...any) {
	r := cl.Range{Dimensions: 2, Items: [3]uintptr{uintptr(grid.Groups * max(grid.Size, 1)), uintptr(grid.Rows)}}
	if grid.Size > 0 {
		r.Group = [3]uintptr{uintptr(grid.Size), 1}
	}
	q.launch(p, name, r, args)
}

// LocalBytes is the argument for a pointer to so many bytes of local memory.
type LocalBytes int

func (q *Queue) launch(p *Program, name string, r cl.Range, args []any) {
	if slices.Contains(r.Items[:r.Dimensions], 0) {
		return
	}
	q.enqueue(name, func(event *cl.Event) error {
		p.launching.Lock()
		defer p.launching.Unlock()
		kernel, err := p.kernel(name)
		if err != nil {
			return err
		}
		if err := setArguments(kernel, args); err != nil {
			return err
		}
		err = q.queue.Launch(kernel, r, event)
		// The size cannot be checked beforehand: NVIDIA's driver reports a limit of 256 for kernels that it does run in
		// larger work-groups.
		if size := r.GroupSize(); err != nil && size > kernel.MaxGroupSize {
			return &groupSizeError{size: size, limit: kernel.MaxGroupSize, err: err}
		}
		return err
	})
}

// A groupSizeError is a launch that failed with work-groups that are larger than the driver allows the kernel.
type groupSizeError struct {
	size, limit int
	err         error
}

func (e *groupSizeError) Error() string {
	return fmt.Sprintf("a work-group of %d work-items is over this kernel's limit of %d: %v", e.size, e.limit, e.err)
}

func (e *groupSizeError) Unwrap() error { return e.err }

// setArguments sets all of a kernel's arguments. One that was left out would keep its value from the last launch.
func setArguments(kernel cl.Kernel, args []any) error {
	if err := checkCount(kernel, args); err != nil {
		return err
	}
	for i, arg := range args {
		if err := setArgument(kernel, i, arg); err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	return nil
}

func checkCount(kernel cl.Kernel, args []any) error {
	if len(args) != kernel.Parameters {
		return fmt.Errorf("it takes %d arguments, not %d", kernel.Parameters, len(args))
	}
	return nil
}

func setArgument(kernel cl.Kernel, index int, arg any) error {
	switch arg := arg.(type) {
	case nil:
		return errors.New("nil has no type")
	case *Buffer:
		if arg == nil {
			return kernel.SetBuffer(index, cl.Mem{})
		}
		return kernel.SetBuffer(index, arg.mem)
	case LocalBytes:
		return kernel.SetLocal(index, int(arg))
	case int:
		if arg < 0 || int64(arg) > math.MaxUint32 {
			return fmt.Errorf("%d does not fit a uint", arg)
		}
		return kernel.SetBytes(index, Bytes([]uint32{uint32(arg)}))
	case bool:
		word := []uint32{0}
		if arg {
			word[0] = 1
		}
		return kernel.SetBytes(index, Bytes(word))
	}
	value := reflect.New(reflect.TypeOf(arg))
	value.Elem().Set(reflect.ValueOf(arg))
	return kernel.SetBytes(index, unsafe.Slice((*byte)(value.UnsafePointer()), value.Elem().Type().Size()))
}
