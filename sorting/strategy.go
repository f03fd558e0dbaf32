package sorting

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/multi"
)

// A Strategy is a way to divide the sort of slices among devices. Both give the order that the package
// promises, on any number of devices. The zero Strategy is [P2P] if the devices can hold the data, and else
// [Heterogeneous].
type Strategy int

const (
	// P2P gives each device an equal share of the data. The devices sort it, and merge by exchanging elements.
	P2P Strategy = iota + 1
	// Heterogeneous has devices sort chunks as they become free, and the host merge them. It sorts data of any size, needs
	// a second copy of it on the host, and never gives [ErrDataLost].
	Heterogeneous
)

var strategyNames = []string{0: "auto", P2P: "p2p", Heterogeneous: "heterogeneous"}

func (s Strategy) known() bool { return s >= 0 && int(s) < len(strategyNames) }

// String returns the strategy's name in lower case, or "auto".
func (s Strategy) String() string {
	if !s.known() {
		return fmt.Sprintf("Strategy(%d)", int(s))
	}
	return strategyNames[s]
}

// WithStrategy sorts slices with this strategy at every length, on the devices that [WithDevices] names or else on the
// best GPU. If they cannot hold the data, the error says how much memory is needed. Buffers, segments, comparisons, top-k,
// strings and columns refuse a strategy.
func WithStrategy(s Strategy) Option {
	return Option{func(c *config.Config) error {
		if !s.known() {
			return fmt.Errorf("there is no %v", s)
		}
		c.Strategy = multi.Strategy(s)
		return nil
	}}
}

// noStrategy is the error for a strategy that was named for work that runs on one device.
func (c *call) noStrategy(work string) error {
	return fmt.Errorf("%w: the strategy %v cannot be used with %s", ErrOption, Strategy(c.Strategy), work)
}
