package bench

import (
	"cmp"
	"errors"
	"testing"
	"testing/fstest"

	"github.com/blocksort/blocksort/sorting"
)

func TestOnlyTheStartOfTheStableOrderIsRight(t *testing.T) {
	keys := []int{5, 1, 5, 0, 9}
	for _, c := range []struct {
		positions []int
		want      bool
	}{
		{[]int{3}, true}, {[]int{3, 1, 0}, true}, {[]int{3, 1, 0, 2, 4}, true},
		{[]int{1}, false}, {[]int{3, 1, 2}, false}, {[]int{1, 3, 0}, false}, {[]int{3, 3, 0}, false}, {[]int{3, 5}, false},
	} {
		if got := startsOrder(c.positions, len(keys), func(a, b int) int { return cmp.Compare(keys[a], keys[b]) }); got != c.want {
			t.Errorf("%v: got %t", c.positions, got)
		}
	}
}

func TestACallThatDoesNothingGetsNoFigure(t *testing.T) {
	b := &Calls{K: 3, Runs: 1, Corpus: fstest.MapFS{"text": {Data: []byte("b a c")}, "linux": {Data: []byte("b\na\nb\na\nc")}}}
	for _, in := range callInputs {
		w, err := in.make(b, 5)
		if err != nil {
			t.Fatal(err)
		}
		w.ours.run = func([]sorting.Option) error { return nil }
		if _, _, err := b.time(w.ours); !errors.Is(err, ErrFault) {
			t.Errorf("%s: got the error %v", in.name, err)
		}
	}
}
