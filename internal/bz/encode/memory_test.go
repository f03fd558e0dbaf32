package encode

import "testing"

func TestInputAndResultsTogetherKeepToOneBound(t *testing.T) {
	var m memoryShare
	m.join()
	defer m.leave()
	bound := maxKept + maxKept/4
	if kept := m.allowance(); 2*kept > bound {
		t.Errorf("%d bytes may be kept before it is known whether they compress", kept)
	}
	for _, percent := range []int64{0, 25, 50, 100} {
		m.noteResult(100, int(percent))
		if kept := m.allowance(); kept > maxKept || kept+kept*percent/100 > bound || percent <= 25 && kept != maxKept {
			t.Errorf("%d bytes may be kept of input that shrinks to %d%%", kept, percent)
		}
	}
}

func TestPipelinesShareWhatMayBeKept(t *testing.T) {
	var first, second memoryShare
	for _, m := range []*memoryShare{&first, &second} {
		m.join()
		defer m.leave()
		m.noteResult(100, 0)
	}
	first.hold(maxKept * 3 / 4)
	if a, b := first.allowance(), second.allowance(); a != maxKept/2 || b != maxKept/4 {
		t.Errorf("the allowances are %d and %d of %d", a, b, maxKept)
	}
}
