package hostmem

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// The limit on address space belongs to a process, so the tests of the commands cover that.
func TestTheErrorNamesTheLimit(t *testing.T) {
	limit := func(bytes uint64) func() (uint64, error) { return func() (uint64, error) { return bytes, nil } }
	none := func() (uint64, error) { return 0, errors.New("no limit") }
	for _, test := range []struct {
		err  error
		want string
	}{
		{check(100e6, limit(200e6), none), "<nil>"},
		{check(100e6, none, limit(200e6)), "<nil>"},
		{check(1000, limit(1), limit(1)), "<nil>"},
		{check(190e6, limit(200e6), none), "needs 224 MB of memory, and this machine has 200 MB"},
		{check(190e6, limit(8e9), limit(200e6)), "cgroup is 200 MB"},
		{check(1e20, none, none), "needs 100 EB"},
		{Check(1e15), "this machine has"},
	} {
		if got := fmt.Sprint(test.err); !strings.Contains(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
