// Package verify holds this module's results against references that share no code with it, so that you can prove
// a device right on your own data before you trust it.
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

// placeOnTrial returns the place that the caller or BLOCKSORT_DEVICE names, or else the best GPU. Left to itself, the
// library might choose the host, and a pass would then prove nothing.
func placeOnTrial(named gpu.Choice) (gpu.Choice, error) {
	choice, err := named.OrEnvironment()
	if err != nil || choice.Host {
		return choice, err
	}
	if choice.Devices = place.Devices(choice); len(choice.Devices) == 0 {
		return choice, fmt.Errorf("%w: there is no GPU to verify, and no other device was named", gpu.ErrDevice)
	}
	return choice, nil
}
