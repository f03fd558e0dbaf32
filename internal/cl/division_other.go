//go:build !(linux && amd64)

package cl

// tolerateDivisionFaults has nothing to do on arm64, where a division never faults. On systems other than Linux we leave
// all signal handling to the driver.
func tolerateDivisionFaults() (stop func()) { return func() {} }
