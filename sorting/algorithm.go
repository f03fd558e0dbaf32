package sorting

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/device"
)

// An Algorithm is a way to sort. All give the order that the package promises. The zero Algorithm leaves the choice
// to the library, which has more than these: a sample sort for long input that is not uniform, and a sort of segments.
type Algorithm int

const (
	// Radix is the fastest of the four, and the only one that also runs on the host.
	Radix Algorithm = iota + 1
	// Bitonic sorts keys in place on a device: it needs no memory beside them.
	Bitonic
	// Quick is an iterative quicksort on a device.
	Quick
	// Bucket is a bucket sort on a device that adapts to nearly sorted input.
	Bucket
)

var algorithmNames = []string{0: "auto", Radix: "radix", Bitonic: "bitonic", Quick: "quick", Bucket: "bucket"}

func (a Algorithm) known() bool { return a >= 0 && int(a) < len(algorithmNames) }

// String returns the algorithm's name in lower case, or "auto".
func (a Algorithm) String() string {
	if !a.known() {
		return fmt.Sprintf("Algorithm(%d)", int(a))
	}
	return algorithmNames[a]
}

// WithAlgorithm sorts with this algorithm at every length. Any but [Radix] needs a device: a GPU, or one that
// [WithDevices] names.
func WithAlgorithm(a Algorithm) Option {
	return Option{func(c *config.Config) error {
		if !a.known() {
			return fmt.Errorf("there is no %v", a)
		}
		c.Algorithm = device.Algorithm(a)
		return nil
	}}
}
