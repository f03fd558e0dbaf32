//go:build !noopencl && (amd64 || arm64) && (windows || (linux && !android) || (darwin && !ios))

package cl

import (
	"unsafe"

	"github.com/ebitengine/purego"
)

//go:uintptrescapes
func invoke(address uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

// loaderPlatforms lists the platforms that the system's OpenCL library knows.
func loaderPlatforms() []handle {
	lookUp := openLibrary(loaderLibrary())
	if lookUp == nil {
		return nil
	}
	d := new(driver)
	for f, name := range functionNames {
		d[f] = lookUp(name)
		if d[f] == 0 {
			return nil
		}
	}
	return d.list(getPlatformIDs)
}

// nvidiaPlatforms opens NVIDIA's driver directly. Containers often have that driver but no loader, or no nvidia.icd
// file to tell the loader about it. The driver exports almost no functions, so we find them as a loader would: each
// of its objects begins with a pointer to its dispatch table.
func nvidiaPlatforms() []handle {
	lookUp := openLibrary(nvidiaLibrary())
	if lookUp == nil {
		return nil
	}
	extensionFunction := lookUp("clGetExtensionFunctionAddress")
	if extensionFunction == 0 {
		return nil
	}
	entry := &driver{getPlatformIDs: invoke(extensionFunction, uintptr(unsafe.Pointer(cString("clIcdGetPlatformIDsKHR"))))}
	if entry[getPlatformIDs] == 0 {
		return nil
	}
	platforms := entry.list(getPlatformIDs)
	for i, platform := range platforms {
		platforms[i].driver = foreign[driver](*foreign[uintptr](platform.id))
	}
	return platforms
}
