//go:build !noopencl && (amd64 || arm64) && ((linux && !android) || (darwin && !ios))

package cl

import (
	"runtime"

	"github.com/ebitengine/purego"
)

func loaderLibrary() string {
	if runtime.GOOS == "darwin" {
		return "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	return "libOpenCL.so.1"
}

func nvidiaLibrary() string { return "libnvidia-opencl.so.1" }

// openLibrary returns a function that finds the library's symbols.
func openLibrary(name string) (lookUp func(symbol string) uintptr, err error) {
	library, err := purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return func(symbol string) uintptr {
		address, _ := purego.Dlsym(library, symbol)
		return address
	}, nil
}
