package schedule

// HasRoomForBlock reports whether the caller may call AddBlock. If not, it must take a task first.
func (s *Schedule[W]) HasRoomForBlock() bool {
	if s.threads == 1 {
		return len(s.tasks) == 0
	}
	return len(s.tasks) < tasksPerThread*s.threads
}

// AddBlock adds a task for a block that the caller has cut from the next `size` bytes of input.
func (s *Schedule[W]) AddBlock(work W, size int64, last bool) {
	s.tasks = append(s.tasks, &Task[W]{From: s.next, Size: size, Last: last, Work: work})
	s.next = Position{Offset: s.next.Offset + size}
}

// WantsHostWorker reports whether ClaimForHost would return a task.
func (s *Schedule[W]) WantsHostWorker() bool { return s.forHostWorker() != nil }

// ClaimForHost gives a worker of the host its next task, or nil.
func (s *Schedule[W]) ClaimForHost() *Task[W] {
	t := s.forHostWorker()
	if t != nil {
		t.state = running
	}
	return t
}

// ClaimForCaller returns the task of the step Encode.
func (s *Schedule[W]) ClaimForCaller() *Task[W] {
	s.tasks[0].state = running
	return s.tasks[0]
}

// callerEncodes reports whether the first task is left to the caller. That is so with one thread, and for a stream's last
// block when the caller has nothing else to do. So a small input starts no goroutine.
func (s *Schedule[W]) callerEncodes() bool {
	return len(s.tasks) > 0 && s.tasks[0].state == waiting && (s.threads == 1 || s.tasks[0].Last)
}

// forHostWorker returns the first task that is waiting, if a worker may start it now. A failure does not stop the host:
// the caller gets to a device's failed task only after the host's tasks before it.
func (s *Schedule[W]) forHostWorker() *Task[W] {
	if s.callerEncodes() {
		return nil
	}
	busy := 0
	for _, t := range s.tasks { // tasks start in order, so all that are running come before it
		if t.state == waiting && busy < s.threads {
			return t
		} else if t.state == running {
			busy++
		}
	}
	return nil
}
