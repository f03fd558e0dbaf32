package host

// A histogram counts symbols. A symbol's count is the sum of several counters, since equal symbols in a row would wait for
// each other at a single one.
type histogram [counters][symbolSlots]int32

const counters = 4

// reset clears the counts of so many symbols.
func (h *histogram) reset(distinct int) {
	for i := range h {
		clear(h[i][:distinct])
	}
}

// read fills dst with the counts of the first symbols.
func (h *histogram) read(dst []int) {
	for symbol := range dst {
		dst[symbol] = int(h[0][symbol] + h[1][symbol] + h[2][symbol] + h[3][symbol])
	}
}

// countGroupsGo adds the change to the count of each of the symbols, which are whole symbol groups.
func countGroupsGo(h *histogram, symbols []uint16, change int32) {
	for i, symbol := range symbols {
		h[uint(i)%counters][symbol%symbolSlots] += change
	}
}
