//go:build !noopencl && (amd64 || arm64)

package cl

import "golang.org/x/sys/windows"

func loaderLibrary() string { return "OpenCL.dll" }
func nvidiaLibrary() string { return "nvopencl64.dll" }

// openLibrary returns a function that finds the library's symbols. It looks in the system's folder alone, so a file in
// the working directory cannot pose as a driver.
func openLibrary(name string) (lookUp func(symbol string) uintptr, err error) {
	library := windows.NewLazySystemDLL(name)
	if err := library.Load(); err != nil {
		return nil, err
	}
	return func(symbol string) uintptr {
		procedure := library.NewProc(symbol)
		if procedure.Find() != nil {
			return 0
		}
		return procedure.Addr()
	}, nil
}
