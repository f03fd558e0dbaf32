// Package cl makes the raw OpenCL 1.2 calls, and loads the drivers that answer them.
//
// It uses no cgo. Every handle carries the function table of its driver, so handles from the system's loader
// and from a driver that was opened directly can be used in one process.
package cl

import (
	"bytes"
	"sync/atomic"
	"unsafe"
)

// A function is an OpenCL entry point. Its value is its index in the dispatch table of CL/cl_icd.h.
type function int

const (
	getPlatformIDs         function = 0
	getPlatformInfo        function = 1
	getDeviceIDs           function = 2
	getDeviceInfo          function = 3
	createContext          function = 4
	createCommandQueue     function = 9
	releaseCommandQueue    function = 11
	createBuffer           function = 14
	releaseMemObject       function = 18
	createProgram          function = 26
	releaseProgram         function = 29
	buildProgram           function = 30
	getProgramBuildInfo    function = 33
	createKernel           function = 34
	releaseKernel          function = 37
	setKernelArg           function = 38
	getKernelInfo          function = 39
	getKernelWorkGroupInfo function = 40
	waitForEvents          function = 41
	releaseEvent           function = 44
	getEventProfilingInfo  function = 45
	finish                 function = 47
	enqueueReadBuffer      function = 48
	enqueueWriteBuffer     function = 49
	enqueueCopyBuffer      function = 50
	enqueueMapBuffer       function = 56
	enqueueUnmapMemObject  function = 58
	enqueueNDRangeKernel   function = 59
	createSubBuffer        function = 82
	getKernelArgInfo       function = 101
	enqueueFillBuffer      function = 102

	tableLength = enqueueFillBuffer + 1
)

var functionNames = map[function]string{
	getPlatformIDs:         "clGetPlatformIDs",
	getPlatformInfo:        "clGetPlatformInfo",
	getDeviceIDs:           "clGetDeviceIDs",
	getDeviceInfo:          "clGetDeviceInfo",
	createContext:          "clCreateContext",
	createCommandQueue:     "clCreateCommandQueue",
	releaseCommandQueue:    "clReleaseCommandQueue",
	createBuffer:           "clCreateBuffer",
	releaseMemObject:       "clReleaseMemObject",
	createProgram:          "clCreateProgramWithSource",
	releaseProgram:         "clReleaseProgram",
	buildProgram:           "clBuildProgram",
	getProgramBuildInfo:    "clGetProgramBuildInfo",
	createKernel:           "clCreateKernel",
	releaseKernel:          "clReleaseKernel",
	setKernelArg:           "clSetKernelArg",
	getKernelInfo:          "clGetKernelInfo",
	getKernelWorkGroupInfo: "clGetKernelWorkGroupInfo",
	waitForEvents:          "clWaitForEvents",
	releaseEvent:           "clReleaseEvent",
	getEventProfilingInfo:  "clGetEventProfilingInfo",
	finish:                 "clFinish",
	enqueueReadBuffer:      "clEnqueueReadBuffer",
	enqueueWriteBuffer:     "clEnqueueWriteBuffer",
	enqueueCopyBuffer:      "clEnqueueCopyBuffer",
	enqueueMapBuffer:       "clEnqueueMapBuffer",
	enqueueUnmapMemObject:  "clEnqueueUnmapMemObject",
	enqueueNDRangeKernel:   "clEnqueueNDRangeKernel",
	createSubBuffer:        "clCreateSubBuffer",
	getKernelArgInfo:       "clGetKernelArgInfo",
	enqueueFillBuffer:      "clEnqueueFillBuffer",
}

// A driver holds the address of each function.
type driver [tableLength]uintptr

// A handle is an OpenCL object, with the driver that made it.
type handle struct {
	driver *driver
	id     uintptr
}

// call makes a call that returns a status.
//
//go:uintptrescapes
func (d *driver) call(f function, args ...uintptr) error {
	if err := plantedFault(f); err != nil {
		return err
	}
	defer d.beginCall()()
	return f.check(int32(invoke(d[f], args...)))
}

// create makes a call that returns an object. It adds the last argument, through which such a call gives its status.
//
//go:uintptrescapes
func (d *driver) create(f function, args ...uintptr) (handle, error) {
	if err := plantedFault(f); err != nil {
		return handle{}, err
	}
	defer d.beginCall()()
	var status int32
	id := invokeWithStatus(uintptr(unsafe.Pointer(&status)), d[f], args)
	return handle{d, id}, f.check(status)
}

// invokeWithStatus appends the address of the status to args. That address must be a parameter of its own: only then
// does go:uintptrescapes move the status to the heap. On the stack it could move during the call.
//
//go:uintptrescapes
func invokeWithStatus(status, address uintptr, args []uintptr) uintptr {
	return invoke(address, append(args, status)...)
}

// release drops our reference to the object. It ignores errors, since they mean a bad handle or a lost device, and
// nothing can be done about either.
func (h handle) release(f function) {
	defer h.driver.beginCall()()
	invoke(h.driver[f], h.id)
}

// text asks one of the clGet...Info functions for a string. The query is the arguments that come before the size.
func (d *driver) text(f function, query ...uintptr) (string, error) {
	var size uintptr
	if err := d.callWithTail(f, query, 0, 0, uintptr(unsafe.Pointer(&size))); err != nil {
		return "", err
	}
	value := make([]byte, size+1)
	err := d.callWithTail(f, query, size, uintptr(unsafe.Pointer(&value[0])), 0)
	value, _, _ = bytes.Cut(value, []byte{0})
	return string(bytes.TrimSpace(value)), err
}

// value asks one of the clGet...Info functions for a value of fixed size.
func value[T any](d *driver, f function, query ...uintptr) (T, error) {
	var v T
	err := d.callWithTail(f, query, unsafe.Sizeof(v), uintptr(unsafe.Pointer(&v)), 0)
	return v, err
}

// callWithTail is call for the many functions whose arguments end with a count, an array and a pointer for a result.
// Those are parameters of their own for the same reason as in invokeWithStatus.
//
//go:uintptrescapes
func (d *driver) callWithTail(f function, args []uintptr, count, array, result uintptr) error {
	return d.call(f, append(args, count, array, result)...)
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

// foreign turns an address in a driver's memory into a pointer. That is safe, since Go neither moves nor frees it.
func foreign[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

var faults atomic.Pointer[func(call string) bool]

// PlantFaults is for tests. Until undo is called, each call for which fail returns true is not made, and fails
// with CL_INVALID_CONTEXT, as if the device had been lost.
func PlantFaults(fail func(call string) bool) (undo func()) {
	faults.Store(&fail)
	return func() { faults.Store(nil) }
}

func plantedFault(f function) error {
	if fail := faults.Load(); fail != nil && (*fail)(functionNames[f]) {
		return f.check(invalidContext)
	}
	return nil
}
