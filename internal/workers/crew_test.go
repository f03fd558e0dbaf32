package workers

import (
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestJobsAreServedInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, left := make(chan struct{}), map[string]int{"long": 4, "short": 2}
		var served []string
		crew := NewCrew(func() int { return 1 }, func(c *Crew[string]) {
			<-start
			job, _ := c.Next()
			served = append(served, job)
			left[job]--
			if left[job] > 0 {
				c.Offer(job)
			}
		})
		for _, job := range []string{"long", "long", "short"} {
			crew.Offer(job)
		}
		close(start)
		synctest.Wait()
		if want := []string{"long", "short", "long", "short", "long", "long"}; !slices.Equal(served, want) {
			t.Errorf("served %v, want %v", served, want)
		}
	})
}

// synctest fails the test if a worker is left when the jobs are done.
func TestACrewKeepsToItsSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, jobs = 3, 10
		var started atomic.Int64
		finish := make(chan struct{})
		crew := NewCrew(func() int { return size }, func(c *Crew[int]) {
			if _, ok := c.Next(); ok {
				started.Add(1)
				<-finish
			}
		})
		for job := range jobs {
			crew.Offer(job)
		}
		synctest.Wait()
		atOnce := started.Load()
		close(finish)
		synctest.Wait()
		if atOnce != size || started.Load() != jobs {
			t.Errorf("%d jobs ran at once, and %d in all", atOnce, started.Load())
		}
	})
}
