package search

import (
	"testing"

	"github.com/blocksort/blocksort/internal/search/device"
)

func TestSizerKeepsToTheTighterLimit(t *testing.T) {
	for name, c := range map[string]struct {
		load device.Load // of 1,000 bytes
		want int
	}{
		"nothing is known":      {device.Load{}, 4000},
		"few hits":              {device.Load{Chunks: 0.01, Lines: 0.01}, 4000},
		"many chunks":           {device.Load{Chunks: 0.5, Lines: 0.1}, 1600},
		"every chunk":           {device.Load{Chunks: 2}, 500},
		"many short lines":      {device.Load{Chunks: 1, Lines: 4}, 200},
		"lines beyond all hope": {device.Load{Chunks: 1, Lines: 100}, 50},
	} {
		s := sizer{least: 50, most: 4000, alwaysFits: 500}
		s.note(1000, c.load)
		if got := s.next(); got != c.want {
			t.Errorf("%s: the next stretch has %d bytes, not %d", name, got, c.want)
		}
	}
}
