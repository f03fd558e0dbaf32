// Package verify compares this module's results with those of independent implementations, so that you can check a
// device on your own data before you trust it.
package verify

import (
	"errors"
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
)

// ErrMismatch matches, through [errors.Is], every error that says a result of ours is wrong. The fault is then the
// device's, its driver's or this module's, and not the input's.
var ErrMismatch = errors.New("verify: mismatch")

// placeToVerify returns the place that the caller or BLOCKSORT_DEVICE names, or else the best GPU. Automatic placement
// might choose the host, and a pass would then say nothing about the GPU.
func placeToVerify(named gpu.Choice) (gpu.Choice, error) {
	choice, err := named.OrEnvironment()
	if err != nil || choice.Host {
		return choice, err
	}
	if choice.Devices = place.Devices(choice); len(choice.Devices) == 0 {
		return choice, fmt.Errorf("%w: there is no GPU to verify, and no other device was named", gpu.ErrDevice)
	}
	return choice, nil
}
