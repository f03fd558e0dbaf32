package host

import (
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// A window holds short runs end to end, and merges them in a core's cache. Keys alone are merged as their codes. Pairs are
// merged as codes with positions in the window, and their keys and values are then moved once.
type window[C key.Code] struct {
	merger   merger[C]
	bounds   []int              // where each run starts, and then where the last one ends
	from, to columns[C, uint32] // the codes, and for pairs the positions
	pairs    Entries            // in the order in which they were added
	noValues []struct{}         // takes the place of the positions for keys alone
}

func newWindow[C key.Code](m merger[C], capacity int) *window[C] {
	w := &window[C]{merger: m, bounds: []int{0}, noValues: make([]struct{}, capacity)}
	w.from.codes, w.to.codes = make([]C, capacity), make([]C, capacity)
	if m.ValueSize > 0 {
		w.from.values, w.to.values, w.pairs = make([]uint32, capacity), make([]uint32, capacity), m.Make(capacity)
	}
	return w
}

func (w *window[C]) len() int { return w.bounds[len(w.bounds)-1] }

// add appends a run.
func (w *window[C]) add(run Entries) {
	m, keys := w.merger, gpu.Elements[C](run.Keys)
	if len(keys) == 0 {
		return
	}
	start, end := w.len(), w.len()+len(keys)
	w.bounds = append(w.bounds, end)
	codes := w.from.codes[start:end]
	copy(codes, keys)
	if !m.coder.Identity() {
		for i, bits := range codes {
			codes[i] = m.coder.code(bits)
		}
	}
	if m.ValueSize > 0 {
		pairs := m.Slice(w.pairs, start, end)
		copy(pairs.Keys, run.Keys)
		copy(pairs.Values, run.Values)
		for i := start; i < end; i++ {
			w.from.values[i] = uint32(i)
		}
	}
}

// flush merges the runs into dst, and empties the window.
func (w *window[C]) flush(dst Entries) {
	m, n := w.merger, w.len()
	if m.ValueSize > 0 {
		positions := mergeRuns(w.from, w.to, w.bounds).values[:n]
		gather(dst.Values, w.pairs.Values, m.ValueSize, positions)
		if dst.Keys != nil {
			gather(dst.Keys, w.pairs.Keys, m.Order.Size, positions)
		}
	} else {
		from, to := columns[C, struct{}]{w.from.codes, w.noValues}, columns[C, struct{}]{w.to.codes, w.noValues}
		codes := mergeRuns(from, to, w.bounds).codes[:n]
		if !m.coder.Identity() {
			for i, code := range codes {
				codes[i] = m.coder.Decode(code)
			}
		}
		copy(gpu.Elements[C](dst.Keys), codes)
	}
	w.bounds = w.bounds[:1]
}

// mergeRuns merges neighbouring runs in pairs, back and forth between from and to, until one run is left. It returns
// whichever of the two holds that run, and overwrites bounds.
func mergeRuns[C key.Code, V any](from, to columns[C, V], bounds []int) columns[C, V] {
	for runs := len(bounds) - 1; runs > 1; runs = (runs + 1) / 2 {
		for r := 0; r < runs; r += 2 {
			start, middle, end := bounds[r], bounds[r+1], bounds[min(r+2, runs)]
			mergeTwo(from.slice(start, end), to.slice(start, end), middle-start)
			bounds[r/2+1] = end
		}
		from, to = to, from
	}
	return from
}

// mergeTwo merges the runs on either side of middle. Its loop has no branch that depends on the keys, so nothing is
// mispredicted, but each step must wait for the result of the one before. It therefore works from the front and from the
// back at once, which gives the processor two independent chains of steps.
//
// In the loop, `crossed` is 1 if the right run's key is the smaller, and x&-crossed is then x, and otherwise 0.
func mergeTwo[C key.Code, V any](from, to columns[C, V], middle int) {
	n := len(from.codes)
	codes, values, toCodes, toValues := from.codes, from.values[:n], to.codes[:n], to.values[:n]
	left, right, lastLeft, lastRight := 0, middle, middle-1, n-1
	front, back := 0, n-1
	for left <= lastLeft && right <= lastRight {
		// The inner loop takes no more steps than the shorter run has entries, so it need not check for a run's end.
		for stop := front + min(lastLeft-left, lastRight-right) + 1; front < stop; front, back = front+1, back-1 {
			a, b := codes[left], codes[right]
			crossed := oneIf(b < a)
			toCodes[front], toValues[front] = min(a, b), values[left+(right-left)&-crossed]
			left, right = left+1-crossed, right+crossed

			a, b = codes[lastLeft], codes[lastRight]
			crossed = oneIf(b < a)
			toCodes[back], toValues[back] = max(a, b), values[lastRight+(lastLeft-lastRight)&-crossed]
			lastLeft, lastRight = lastLeft-crossed, lastRight-1+crossed
		}
	}
	if left > lastLeft {
		left, lastLeft = right, lastRight
	}
	copy(toCodes[front:], codes[left:lastLeft+1])
	copy(toValues[front:], values[left:lastLeft+1])
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
