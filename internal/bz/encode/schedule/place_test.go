package schedule

import "testing"

func TestPlaceCountsTheStreamsEarlierBits(t *testing.T) {
	s := New[int](2, blockText)
	wantPlace := func(task *Task[int], bits, want int64) {
		t.Helper()
		if got := s.Place(task, bits); got != want {
			t.Errorf("%d bits start at %d, want %d", bits, got, want)
		}
	}
	s.AddBlock(0, 1, false)
	s.AddBlock(0, 1, true)
	first, second := s.tasks[0], s.tasks[1]
	wantPlace(first, 100, 0)
	wantPlace(second, 20, 100)
	s.Pop()
	wantPlace(second, 3, 120)
	s.Pop()

	s.BeginStream()
	s.AddBlock(0, 1, true)
	wantPlace(s.tasks[0], 7, 0)
}
