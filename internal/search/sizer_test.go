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

// As in a search of a log for its first day.
func TestStretchesGrowAgainAfterTheLastHit(t *testing.T) {
	s := sizer{least: 50, most: 4000, alwaysFits: 500}
	s.note(100, device.Load{Chunks: 0.2, Lines: 0.9})
	for range 20 {
		s.note(s.next(), device.Load{Chunks: 0.001})
	}
	if got := s.next(); got != s.most {
		t.Errorf("the next stretch has %d bytes, not %d", got, s.most)
	}
}

func TestSizerLearnsNothingFromAnUnknownLoad(t *testing.T) {
	for name, load := range map[string]device.Load{"nothing was searched": {}, "no lines were listed": {Chunks: 2}} {
		s := sizer{least: 50, most: 4000, alwaysFits: 500}
		s.note(1000, device.Load{Chunks: 1, Lines: 4})
		s.note(1000, load)
		if got := s.next(); got != 200 {
			t.Errorf("%s: the next stretch has %d bytes, not 200", name, got)
		}
	}
}
