package cl

import (
	"errors"
	"fmt"
)

// An Error is a call that failed.
type Error struct {
	Call   string
	Status int32
}

func (e *Error) Error() string {
	if name, ok := statusNames[e.Status]; ok {
		return e.Call + ": " + name
	}
	return fmt.Sprintf("%s: status %d", e.Call, e.Status)
}

// IsMisuse reports whether err wraps an Error by which a driver refused a kernel's source, name, arguments or grid.
func IsMisuse(err error) bool {
	const (
		buildFailure = -11
		// All statuses from the one of these to the other are about a kernel's name, arguments or grid.
		invalidKernelName, invalidWorkItemSize = -46, -55
	)
	e, ok := errors.AsType[*Error](err)
	return ok && (e.Status == buildFailure || invalidWorkItemSize <= e.Status && e.Status <= invalidKernelName)
}

// IsOutOfMemory reports whether err wraps an Error by which a driver may refuse memory. The specification allows three.
func IsOutOfMemory(err error) bool {
	const allocationFailure, outOfResources, outOfHostMemory = -4, -5, -6
	e, ok := errors.AsType[*Error](err)
	return ok && (e.Status == allocationFailure || e.Status == outOfResources || e.Status == outOfHostMemory)
}

func (f function) check(status int32) error {
	if status == 0 {
		return nil
	}
	return &Error{functionNames[f], status}
}

const invalidContext = -34

// statusNames has the statuses that our calls can return.
var statusNames = map[int32]string{
	-1:             "CL_DEVICE_NOT_FOUND",
	-2:             "CL_DEVICE_NOT_AVAILABLE (another process may hold the device in exclusive mode)",
	-3:             "CL_COMPILER_NOT_AVAILABLE",
	-4:             "CL_MEM_OBJECT_ALLOCATION_FAILURE (the device is out of memory)",
	-5:             "CL_OUT_OF_RESOURCES",
	-6:             "CL_OUT_OF_HOST_MEMORY",
	-7:             "CL_PROFILING_INFO_NOT_AVAILABLE",
	-8:             "CL_MEM_COPY_OVERLAP",
	-11:            "CL_BUILD_PROGRAM_FAILURE",
	-12:            "CL_MAP_FAILURE",
	-14:            "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
	-30:            "CL_INVALID_VALUE",
	-33:            "CL_INVALID_DEVICE",
	invalidContext: "CL_INVALID_CONTEXT",
	-36:            "CL_INVALID_COMMAND_QUEUE",
	-38:            "CL_INVALID_MEM_OBJECT",
	-42:            "CL_INVALID_BINARY",
	-43:            "CL_INVALID_BUILD_OPTIONS",
	-45:            "CL_INVALID_PROGRAM_EXECUTABLE",
	-46:            "CL_INVALID_KERNEL_NAME",
	-49:            "CL_INVALID_ARG_INDEX",
	-50:            "CL_INVALID_ARG_VALUE",
	-51:            "CL_INVALID_ARG_SIZE",
	-52:            "CL_INVALID_KERNEL_ARGS",
	-54:            "CL_INVALID_WORK_GROUP_SIZE",
	-55:            "CL_INVALID_WORK_ITEM_SIZE",
	-61:            "CL_INVALID_BUFFER_SIZE",
	-63:            "CL_INVALID_GLOBAL_WORK_SIZE",
	-1001:          "CL_PLATFORM_NOT_FOUND_KHR",
}
