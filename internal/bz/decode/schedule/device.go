package schedule

import "time"

// A Quota is how much of a device one Schedule may use. It shrinks when other pipelines use the device too.
type Quota struct {
	BatchInput int64 // the most bytes of input in one batch
	Window     int64 // the bytes of input that keep the device's workers busy
	Output     int64 // the bytes of output that may wait for the consumer
}

type device struct {
	Quota
	pace pace
}

type deviceState struct {
	list        []device // empty while work goes to the host
	density     density
	division    Division
	fault       error   // a device's fault, if the host may not take over
	replacement *device // if set, the only device that may claim the urgent range; see Tick
}

// A density is what the last blocks were like. It is used to guess how much input fills a batch.
type density struct {
	expansion     float64 // bytes of output for each byte of input
	bytesPerBlock float64 // of input
}

// TypicalExpansion is how many bytes of output a byte of input is assumed to give, until blocks have been seen.
const TypicalExpansion = 4

var typicalDensity = density{expansion: TypicalExpansion, bytesPerBlock: 200_000}

// UseDevices is the event that new work goes to `count` devices, numbered from 0, and no longer to the host. It happens
// at most once. SetQuota must follow for each device.
func (s *Schedule[Result]) UseDevices(count int) {
	s.devices = deviceState{list: make([]device, count), density: typicalDensity}
	for i := range s.devices.list {
		s.devices.list[i].pace = firstPace
	}
	s.tasks.onDevice = make([]usage, count)
}

// SetQuota is the event that the Schedule's quota of a device has changed.
func (s *Schedule[Result]) SetQuota(device int, quota Quota) { s.devices.list[device].Quota = quota }

// A Division says who takes new work while a Schedule has devices.
type Division int

// The divisions.
const (
	DevicesAlone Division = iota
	HostBeside
	HostAlone
)

// Divide is the event that the work is to be divided in another way. With HostAlone the host also takes over the tasks that
// are running on devices. Results that have arrived stay.
func (s *Schedule[Result]) Divide(division Division) {
	s.devices.division = division
	if division == HostAlone {
		s.handBackFromDevices()
	}
}

func (s *Schedule[Result]) handBackFromDevices() {
	s.tasks.handBackAll(func(t *task[Result]) bool { return t.state == running && t.device != onHost })
}

// OnHost reports whether new work goes to the host alone.
func (s *Schedule[Result]) OnHost() bool { return !s.hasDevices() || s.devices.division == HostAlone }

func (s *Schedule[Result]) hasDevices() bool { return len(s.devices.list) > 0 }

// DeviceFailed is the event of a device's fault. Results that have arrived stay, and no more are accepted from any
// device. With fallBack the host takes over. Without, the consumer's step is Fail once it has taken those results.
func (s *Schedule[Result]) DeviceFailed(fault error, fallBack bool) {
	if !s.hasDevices() || s.devices.fault != nil {
		return
	}
	s.handBackFromDevices()
	if fallBack {
		s.devices = deviceState{}
	} else {
		s.devices.fault = fault
	}
}

// Fault returns the first fault that DeviceFailed did not fall back from, or nil.
func (s *Schedule[Result]) Fault() error { return s.devices.fault }

// allowance returns how many more bytes of output a device may make, when `counted` bytes of its Quota are in use. An
// urgent range gets a quarter of the Quota even if all of it is in use. outputLeft caps the answer, but an urgent range
// always gets at least 1.
func (d *device) allowance(counted, outputLeft int64, urgent bool) int64 {
	if urgent {
		return max(min(max(d.Output-counted, d.Output/4), outputLeft), 1)
	}
	return min(d.Output, outputLeft) - counted
}

// WantsDevice reports whether a worker of a device should be called to claim a task. A batch takes milliseconds
// however small it is. So unless the range is urgent, the answer is no until there is input for a quarter of a batch or
// of the read-ahead window, and an eighth of the Quota is free. Less input will do at the end of the source, or if a
// task is pending.
func (s *Schedule[Result]) WantsDevice(number int) bool {
	if s.OnHost() {
		return false
	}
	d, used := &s.devices.list[number], s.tasks.onDevice[number]
	from, _, index := s.tasks.unclaimed()
	if index == 0 { // the range is urgent
		return (s.devices.replacement == nil || s.devices.replacement == d) && s.claimable()
	}
	size, end := s.config.Input.Extent()
	enoughInput := size-from/8 >= min(d.BatchInput, s.config.Input.ReadAhead())/4 || end != nil || s.tasks.pending > 0
	enoughRoom := d.allowance(used.running+used.done, s.outputLeft, false) > max(d.allowance(0, s.outputLeft, false)/8, 0)
	return enoughInput && enoughRoom && s.claimable()
}

// A DeviceClaim is a task for part of a device's batch.
type DeviceClaim struct {
	Claim
	// Blocks and Output are estimates of the task's number of blocks and bytes of output.
	Blocks float64
	Output int64

	device    int
	started   time.Time
	delivered int64 // the bit before which all has been delivered
}

// ClaimForDevice claims as much input as the device's Quota allows, if it is worth a batch. The claim has at most
// `bytes` of input, and by estimate at most `blocks` blocks. DeviceDone must follow, after any number of calls of
// Deliver.
func (s *Schedule[Result]) ClaimForDevice(number int, bytes int64, blocks float64, now time.Time) (claim DeviceClaim, ok bool) {
	if !s.WantsDevice(number) {
		return DeviceClaim{}, false
	}
	d, used, recent := &s.devices.list[number], s.tasks.onDevice[number], s.devices.density
	from, to, index := s.tasks.unclaimed()
	room := float64(d.allowance(used.running+used.done, s.outputLeft, index == 0))
	bytes = min(bytes, int64(min(room/recent.expansion, blocks*recent.bytesPerBlock))+1)
	if len(s.devices.list) > 1 {
		bytes = min(bytes, d.pace.maxBytes)
	}
	to = min(to, from+bytes*8)
	to = min(to, s.config.Input.CompleteBefore(s.position, to))

	claimed := float64(to-from) / 8
	claim = DeviceClaim{
		Claim: s.newClaim(from, to), Blocks: max(claimed/recent.bytesPerBlock, 1), Output: int64(claimed * recent.expansion),
		device: number, started: now, delivered: from,
	}
	s.tasks.claim(task[Result]{from: from, to: to, state: running, device: number, size: claim.Output, claim: claim.id, started: now})
	d.pace.claims++
	if index == 0 {
		s.devices.replacement = nil
	}
	return claim, true
}

// Room returns how many more bytes of output are wanted from a claim now. The device stops at the block that uses them
// up. It is 0 or less if the task is no longer wanted.
func (s *Schedule[Result]) Room(claim *DeviceClaim) int64 {
	i := s.tasks.find(&claim.Claim)
	if i < 0 {
		return 0
	}
	return s.devices.list[claim.device].allowance(s.tasks.onDevice[claim.device].done, s.outputLeft, i == 0)
}

// A Part is the result for the next stretch of a DeviceClaim.
type Part[Result any] struct {
	To         int64 // the bit at which the stretch ends
	Candidates int   // how many start in it
	Output     int64 // the bytes of output that Result holds
	Result     Result
}

// Deliver is the event that a device has done the next parts of a claim, of which there is at least one. Each becomes a
// done task. The parts that are no longer wanted are returned, and their results are still the caller's.
func (s *Schedule[Result]) Deliver(claim *DeviceClaim, parts []Part[Result]) (refused []Part[Result]) {
	i := s.tasks.find(&claim.Claim)
	if i < 0 {
		return parts
	}
	rest := s.tasks.list[i]
	tasks := make([]task[Result], 0, len(parts)+1)
	var output, candidates int64
	for n, part := range parts {
		output += part.Output
		candidates += int64(part.Candidates)
		if part.To <= rest.from { // it lies inside a block that the chain has passed
			refused = parts[:n+1]
			continue
		}
		tasks = append(tasks, task[Result]{
			from: rest.from, to: part.To, state: done, device: claim.device, size: part.Output, result: part.Result,
		})
		rest.from = part.To
	}
	if rest.from < rest.to {
		rest.size = max(rest.size-output, 0)
		tasks = append(tasks, rest)
	}
	s.tasks.replace(i, i+1, tasks...)

	through := parts[len(parts)-1].To
	if bytes := float64(through-claim.delivered) / 8; candidates > 0 {
		s.devices.density = density{expansion: max(float64(output)/bytes, 1), bytesPerBlock: bytes / float64(candidates)}
	}
	claim.delivered = through
	return refused
}

// DeviceDone is the event that a claim's batch has ended, for whatever reason. What was not delivered becomes pending.
func (s *Schedule[Result]) DeviceDone(claim *DeviceClaim, now time.Time) {
	if i := s.tasks.find(&claim.Claim); i >= 0 {
		s.tasks.handBack(i)
	}
	if s.hasDevices() {
		s.devices.list[claim.device].pace.finish((claim.To-claim.From)/8, now.Sub(claim.started), claim.delivered == claim.To)
	}
}
