package schedule

import "slices"

// UseDevices leaves the cuts to devices from now on. The caller's last block has left this overhang. It returns the offset
// from which the caller must keep the input.
func (s *Schedule[W]) UseDevices(overhang int, limits Limits) (from int64) {
	s.onHost, s.next.Overhang, s.kept = false, overhang, s.next.Offset
	s.SetLimits(limits)
	return s.kept
}

// SetLimits says how much the devices take. Only the caller may call it: a change can create room without any task being
// done, which a caller that is waiting would not notice.
func (s *Schedule[W]) SetLimits(limits Limits) { s.sizing.Limits = limits }

// Room returns how many bytes the caller may keep now. If that is none, it must take a task first.
func (s *Schedule[W]) Room() int64 { return max(0, min(s.sizing.mostKept()-s.Held(), s.enough())) }

// Keep says that so many more bytes of input have arrived.
func (s *Schedule[W]) Keep(bytes int64) { s.kept += bytes }

// Held returns how many bytes of input are kept for devices, and have not been taken as tasks.
func (s *Schedule[W]) Held() int64 {
	if s.onHost {
		return 0
	}
	first := slices.IndexFunc(s.tasks, func(t *Task[W]) bool { return t.OnDevice })
	if first < 0 {
		return s.unclaimed()
	}
	return s.kept - s.tasks[first].From.Offset
}

func (s *Schedule[W]) unclaimed() int64 { return s.kept - s.next.Offset }

// enough returns how much input is worth a span. Devices that have none of this Writer's work start on less.
func (s *Schedule[W]) enough() int64 {
	if slices.ContainsFunc(s.tasks, func(t *Task[W]) bool { return t.OnDevice && t.state != done }) {
		return s.sizing.span()
	}
	return s.sizing.firstSpan()
}

// WantsDevice reports whether there is a span to claim.
func (s *Schedule[W]) WantsDevice() bool {
	if s.onHost || s.failed || len(s.tasks) > 0 && s.tasks[len(s.tasks)-1].state == cutting {
		return false
	}
	return s.unclaimed() >= s.enough() || s.ending && s.unclaimed() > 0
}

// ClaimForDevice gives a device's worker a span of at most `room` bytes. It returns nil if there is none, or if that is too
// little room. format.MaxSize is always enough.
func (s *Schedule[W]) ClaimForDevice(room int64) *Task[W] {
	if !s.WantsDevice() || room < min(s.unclaimed(), s.sizing.leastSpan()) {
		return nil
	}
	size := min(s.unclaimed(), s.sizing.span(), room)
	t := &Task[W]{From: s.next, Size: size, Last: s.ending && size == s.unclaimed(), OnDevice: true, state: cutting}
	s.tasks = append(s.tasks, t)
	return t
}

// ClaimBlocks is ClaimForDevice for a span that is expected to hold so many blocks, the last of them in part.
func (s *Schedule[W]) ClaimBlocks(blocks int) *Task[W] {
	return s.ClaimForDevice(max(s.sizing.inputFor(int64(blocks)*s.sizing.blockText), s.sizing.leastSpan()))
}

// HandBack undoes a claim whose cut has not been reported. No span can have been claimed since, so its task is the last.
func (s *Schedule[W]) HandBack(t *Task[W]) {
	if t.state == cutting {
		t.state, s.tasks = dropped, s.tasks[:len(s.tasks)-1]
	}
}

// A Cut is what a device has found out about a span.
type Cut struct {
	Size, Text int64 // of its whole blocks, which may be none, in bytes of input and of text
	Overhang   int   // that the last of them leaves
}

// Cut is a worker's report of its task's cut. It must come before Done, unless the task fails.
func (s *Schedule[W]) Cut(t *Task[W], cut Cut) {
	if t.state != cutting {
		return
	}
	s.sizing.learn(t.Size, cut)
	t.state, t.Size = running, cut.Size
	s.next = Position{t.From.Offset + cut.Size, cut.Overhang}
}
