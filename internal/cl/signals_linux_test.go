//go:build !noopencl && (amd64 || arm64)

package cl

import "testing"

func currentHandlers() (all [lastStandardSignal + 1]sigaction) {
	for signal := 1; signal <= lastStandardSignal; signal++ {
		swapHandler(signal, nil, &all[signal])
	}
	return all
}

func TestDriversLeaveTheSignalHandlersAlone(t *testing.T) {
	before := currentHandlers()
	devices, _ := Discover()
	if len(devices) == 0 {
		t.Fatal("no OpenCL device: ./test installs PoCL")
	}
	for _, device := range devices {
		context, err := device.NewContext()
		if err != nil {
			t.Fatal(err)
		}
		// Not one that a cache could hold, so that the compiler runs.
		if _, _, err := context.Build("kernel void broken(void) {", ""); err == nil {
			t.Error("a broken program was built")
		}
	}
	for signal, now := range currentHandlers() {
		if now != before[signal] {
			t.Errorf("the handler of signal %d has changed", signal)
		}
	}
}
