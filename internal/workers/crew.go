package workers

import (
	"slices"
	"sync"
)

// A Crew is the workers of the host, or of one device. It serves any number of jobs, in turn.
//
// A job that has work offers itself, and so joins the end of a line. A worker takes the job at the front and does one
// of its tasks. A job that has more offers itself again. Workers start when a job is offered and end when the line
// is empty, so an idle Crew has no goroutines.
type Crew[Job comparable] struct {
	size func() int
	work func() // the life of one worker, made once so that starting one allocates nothing

	mu      sync.Mutex
	line    []Job
	inLine  map[Job]bool
	working int
}

// NewCrew returns a Crew of at most size() workers. Each calls serve again and again while jobs are waiting. serve
// takes one or more jobs with Next, and does a task of each. It must never wait for a job's caller, as that would
// hold up the other jobs.
func NewCrew[Job comparable](size func() int, serve func(*Crew[Job])) *Crew[Job] {
	c := &Crew[Job]{size: size, inLine: map[Job]bool{}}
	c.work = func() {
		for c.keepWorking() {
			serve(c)
		}
	}
	return c
}

// Offer puts a job at the end of the line, unless it is in the line already.
func (c *Crew[Job]) Offer(job Job) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inLine[job] {
		return
	}
	c.line = append(c.line, job)
	c.inLine[job] = true
	if c.working < c.size() {
		c.working++
		go c.work()
	}
}

// Next takes the first job out of the line, if there is one.
func (c *Crew[Job]) Next() (job Job, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.line) == 0 {
		return job, false
	}
	job = c.line[0]
	c.line = slices.Delete(c.line, 0, 1)
	delete(c.inLine, job)
	return job, true
}

// keepWorking reports whether the calling worker is still needed. If not, it no longer counts as working.
func (c *Crew[Job]) keepWorking() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.line) == 0 || c.working > c.size() {
		c.working--
		return false
	}
	return true
}

// A HostJob is a job of any kind that the host's Crew serves.
type HostJob interface {
	// WorkOnHost does one task of the job, if there still is one. It takes a thread for the time that it computes.
	WorkOnHost()
}

// Host is the Crew of the host, with a worker for each thread.
var Host = NewCrew(Threads, func(c *Crew[HostJob]) {
	if job, ok := c.Next(); ok {
		job.WorkOnHost()
	}
})
