package cl

import (
	"cmp"
	"regexp"
	"unsafe"
)

// A Program is source that has been built for a context's device.
type Program struct {
	handle
	device uintptr
}

// Build compiles source. It returns the compiler's log, whether or not the build passed.
func (c Context) Build(source, options string) (p Program, log string, err error) {
	defer keepSignalHandlers()()
	h, err := c.newProgram(uintptr(unsafe.Pointer(cString(source))))
	if err != nil {
		return Program{}, "", err
	}
	const programBuildLog = 0x1183
	err = c.driver.call(buildProgram, h.id, 0, 0, uintptr(unsafe.Pointer(cString(options))), 0, 0)
	log, _ = c.driver.text(getProgramBuildInfo, h.id, c.device, programBuildLog)
	if err != nil {
		h.release(releaseProgram)
		return Program{}, log, err
	}
	return Program{h, c.device}, log, nil
}

// newProgram takes the address of a C string, and passes the driver an array of that one string.
//
//go:uintptrescapes
func (c Context) newProgram(source uintptr) (handle, error) {
	return c.driver.create(createProgram, c.id, 1, uintptr(unsafe.Pointer(&source)), 0)
}

// Release frees the program once its kernels have been released.
func (p Program) Release() { p.release(releaseProgram) }

// A Kernel is an entry point of a program. Its arguments must not be set from two threads at once.
type Kernel struct {
	handle
	Parameters   int
	MaxGroupSize int
	LocalMemory  int // the bytes that it declares itself, without those of its arguments
}

// Kernel looks up an entry point.
func (p Program) Kernel(name string) (Kernel, error) {
	h, err := p.driver.create(createKernel, p.id, uintptr(unsafe.Pointer(cString(name))))
	if err != nil {
		return Kernel{}, err
	}
	const kernelNumArgs, kernelWorkGroupSize, kernelLocalMemSize = 0x1191, 0x11B0, 0x11B2
	parameters, parametersErr := value[uint32](p.driver, getKernelInfo, h.id, kernelNumArgs)
	size, sizeErr := value[uintptr](p.driver, getKernelWorkGroupInfo, h.id, p.device, kernelWorkGroupSize)
	local, localErr := value[uint64](p.driver, getKernelWorkGroupInfo, h.id, p.device, kernelLocalMemSize)
	if err := cmp.Or(parametersErr, sizeErr, localErr); err != nil {
		h.release(releaseKernel)
		return Kernel{}, err
	}
	return Kernel{h, int(parameters), int(size), int(local)}, nil
}

// A ParameterKind says what a kernel's parameter takes.
type ParameterKind int

// The kinds of parameter.
const (
	Value         ParameterKind = iota // a number, a vector or a struct
	BufferPointer                      // a pointer to global or constant memory
	LocalPointer
	ImageOrSampler
)

// A Parameter describes one of a kernel's parameters.
type Parameter struct {
	Index      int
	Kind       ParameterKind
	Type, Name string // as in the source
}

// Parameter describes a parameter. The program must have been built with -cl-kernel-arg-info.
func (k Kernel) Parameter(index int) (Parameter, error) {
	const (
		argAddressQualifier, argTypeName, argName = 0x1196, 0x1198, 0x119A
		addressLocal, addressPrivate              = 0x119C, 0x119E
	)
	space, spaceErr := value[uint32](k.driver, getKernelArgInfo, k.id, uintptr(index), argAddressQualifier)
	typeName, typeErr := k.driver.text(getKernelArgInfo, k.id, uintptr(index), argTypeName)
	name, nameErr := k.driver.text(getKernelArgInfo, k.id, uintptr(index), argName)
	p := Parameter{Index: index, Type: typeName, Name: name}
	switch {
	case imageOrSampler.MatchString(typeName):
		p.Kind = ImageOrSampler
	case space == addressLocal:
		p.Kind = LocalPointer
	case space != addressPrivate:
		p.Kind = BufferPointer
	}
	return p, cmp.Or(spaceErr, typeErr, nameErr)
}

var imageOrSampler = regexp.MustCompile(`^(image[123]d(_array|_buffer)?_t|sampler_t)$`)

// SetBytes sets an argument that is passed by value.
func (k Kernel) SetBytes(index int, value []byte) error {
	return k.driver.call(setKernelArg, k.id, uintptr(index), uintptr(len(value)),
		uintptr(unsafe.Pointer(unsafe.SliceData(value))))
}

// SetBuffer sets an argument that points to global memory.
func (k Kernel) SetBuffer(index int, m Mem) error {
	id := m.id
	return k.driver.call(setKernelArg, k.id, uintptr(index), unsafe.Sizeof(id), uintptr(unsafe.Pointer(&id)))
}

// SetLocal sets an argument that points to so many bytes of local memory.
func (k Kernel) SetLocal(index, size int) error {
	return k.driver.call(setKernelArg, k.id, uintptr(index), uintptr(size), 0)
}

// Release frees the kernel once its launches have ended.
func (k Kernel) Release() { k.release(releaseKernel) }
