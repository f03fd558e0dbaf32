//go:build !(!noopencl && (amd64 || arm64) && (windows || (linux && !android) || (darwin && !ios)))

package cl

// This build loads no driver, so there are no devices and no handles to make calls on.

func loaderPlatforms() ([]handle, error) { return nil, nil }
func nvidiaPlatforms() ([]handle, error) { return nil, nil }
func invoke(uintptr, ...uintptr) uintptr { return 0 }

// BrokenDrivers finds none, since it looks for none.
func BrokenDrivers() []error { return nil }
