//go:build !noopencl && (amd64 || arm64) && (windows || (linux && !android) || (darwin && !ios))

package cl

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

//go:uintptrescapes
func invoke(address uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

// loaderPlatforms lists the platforms that the system's OpenCL library knows. It is no error if OpenCL is not installed.
func loaderPlatforms() ([]handle, error) {
	lookUp, err := openLibrary(loaderLibrary())
	if err != nil {
		return nil, unreachableDrivers(fmt.Errorf("the loader is missing (%w)", err))
	}
	d := new(driver)
	for f, name := range functionNames {
		d[f] = lookUp(name)
		if d[f] == 0 {
			return nil, fmt.Errorf("the loader %s lacks %s, which is part of OpenCL 1.2", loaderLibrary(), name)
		}
	}
	platforms, err := d.list(getPlatformIDs)
	if err != nil {
		return nil, unreachableDrivers(fmt.Errorf("the loader could open none of them (%w)", err))
	}
	return platforms, nil
}

// unreachableDrivers returns an error if drivers are registered with the loader, which has failed for this reason.
func unreachableDrivers(reason error) error {
	registered := registeredDrivers()
	if len(registered) == 0 {
		return nil
	}
	return fmt.Errorf("drivers are registered in %s, but %w", strings.Join(registered, ", "), reason)
}

// registeredDrivers lists the files from which Linux's loader learns the drivers' libraries. OCL_ICD_VENDORS may name another
// folder of them, or one file.
func registeredDrivers() []string {
	const usualFolder = "/etc/OpenCL/vendors"
	pattern := cmp.Or(os.Getenv("OCL_ICD_VENDORS"), usualFolder)
	if filepath.Ext(pattern) != ".icd" {
		pattern = filepath.Join(pattern, "*.icd")
	} else if filepath.Base(pattern) == pattern {
		pattern = filepath.Join(usualFolder, pattern)
	}
	files, _ := filepath.Glob(pattern)
	return files
}

// BrokenDrivers names each registered driver whose library cannot be loaded. The loader skips those without a word.
func BrokenDrivers() (problems []error) {
	defer keepSignalHandlers()()
	for _, file := range registeredDrivers() {
		library, err := os.ReadFile(file)
		if err == nil {
			_, err = openLibrary(strings.TrimSpace(string(library)))
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("the driver that %s registers cannot be loaded (%w)", file, err))
		}
	}
	return problems
}

// nvidiaPlatforms opens NVIDIA's driver directly, if it is installed. Containers often have that driver but no loader, or
// no nvidia.icd file to tell the loader about it. The driver exports almost no functions, so we find them as a loader
// would: each of its objects begins with a pointer to its dispatch table.
func nvidiaPlatforms() ([]handle, error) {
	lookUp, _ := openLibrary(nvidiaLibrary())
	if lookUp == nil {
		return nil, nil
	}
	entry := new(driver)
	if extensionFunction := lookUp("clGetExtensionFunctionAddress"); extensionFunction != 0 {
		entry[getPlatformIDs] = invoke(extensionFunction, uintptr(unsafe.Pointer(cString("clIcdGetPlatformIDsKHR"))))
	}
	if entry[getPlatformIDs] == 0 {
		return nil, fmt.Errorf("%s is not an OpenCL driver", nvidiaLibrary())
	}
	platforms, err := entry.list(getPlatformIDs)
	if err != nil {
		return nil, noDeviceError(nvidiaPlatform, err)
	}
	for i, platform := range platforms {
		platforms[i].driver = foreign[driver](*foreign[uintptr](platform.id))
	}
	return platforms, nil
}
