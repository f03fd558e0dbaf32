package schedule

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// A fakeResult says which candidates were decoded, and where.
type fakeResult struct {
	device     int
	candidates []int64
	output     int64
	evicted    bool
}

// A batch is a device's claim, and how far the device has got with it.
type batch struct {
	DeviceClaim
	next int64
}

// A world is everything around a Schedule. It makes one thing happen at a time, chosen at random from all that could.
// As in the real pipeline, a worker claims only after the Schedule has asked for one, so a missing call is a stall.
type world struct {
	*testing.T
	random   *rand.Rand
	file     *fakeFile
	schedule Schedule[*fakeResult]
	now      time.Time
	seen     map[string]int // how often each kind of event happened

	threads, devices int
	automatic        bool // the world may move to its devices, and falls back from them
	moved            bool
	wasBeside        bool // the host has worked beside the device
	stuck            int  // a device that finishes no batch, or onHost
	maxQuota         int64
	mishaps          int // how many more are allowed

	delivered int   // blocks
	output    int64 // their bytes
	awaited   int64 // the size of input that the consumer is waiting for
	ending    string

	hostCalled   bool
	deviceCalled []bool
	hostClaims   []*HostClaim
	batches      []*batch
	held         map[*fakeResult]bool // accepted, and not yet discarded
}

var errFault = errors.New("a planted fault")

func newWorld(t *testing.T, seed uint64, seen map[string]int) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		T: t, random: r, file: newFakeFile(r), seen: seen, held: map[*fakeResult]bool{},
		threads: 1 + r.IntN(4), devices: r.IntN(4), stuck: onHost, maxQuota: r.Int64N(8 * maxBlockSize), mishaps: r.IntN(12),
	}
	w.automatic = w.devices == 1 && r.IntN(3) > 0
	if w.devices > 1 && r.IntN(2) == 0 {
		w.stuck = r.IntN(w.devices)
	}
	w.deviceCalled = make([]bool, w.devices)
	w.schedule = New[*fakeResult](Config{Input: w.file, MaxOutput: math.MaxInt64, Threads: w.threads})
	if w.devices > 0 && !w.automatic {
		w.moveToDevices()
	}
	return w
}

// An event is something that can happen now.
type event struct {
	name string
	run  func()
}

// progress lists the events that a working system brings about by itself.
func (w *world) progress() (events []event) {
	if name, run := w.consumerEvent(); run != nil {
		events = append(events, event{name, run})
	}
	if f := w.file; !f.ended && (f.size < w.awaited || f.size-w.schedule.position/8 < f.window) {
		events = append(events, event{"read", func() { f.grow(1 + w.random.Int64N(4*maxBlockBytes)) }})
	}
	if w.hostCalled {
		events = append(events, event{"host worker", func() {
			w.hostCalled = false
			w.claimForHost()
		}})
	}
	for i := range w.hostClaims {
		events = append(events, event{"host result", func() { w.finishOnHost(i) }})
	}
	for d, called := range w.deviceCalled {
		if called {
			events = append(events, event{"device worker", func() { w.claimForDevice(d) }})
		}
	}
	for i, b := range w.batches {
		if b.device != w.stuck {
			events = append(events, event{"device result", func() { w.workOnBatch(i) }})
		}
	}
	return events
}

func (w *world) divide() {
	division := []Division{DevicesAlone, HostBeside, HostAlone}[w.random.IntN(3)]
	w.wasBeside = w.wasBeside || division == HostBeside
	w.schedule.Divide(division)
}

// accidents lists the events that may happen, but need not.
func (w *world) accidents() []event {
	events := []event{{"cancel", func() {
		if w.random.IntN(8) == 0 {
			w.ending = "cancelled"
		}
	}}}
	if w.automatic && !w.moved {
		events = append(events, event{"move", func() {
			w.moveToDevices()
			w.divide()
		}})
	}
	if w.automatic && w.schedule.hasDevices() {
		events = append(events, event{"new division", w.divide})
	}
	if !w.schedule.OnHost() {
		events = append(events, event{"new quotas", w.changeQuotas})
	}
	for i := range w.batches {
		events = append(events, event{"batch cut short", func() { w.endBatch(i) }}, event{"fault", func() {
			w.endBatch(i)
			w.schedule.DeviceFailed(errFault, w.automatic)
		}})
	}
	for _, t := range w.schedule.tasks.list {
		if t.state == done && t.device != onHost {
			events = append(events, event{"eviction", func() { t.result.evicted = true }})
		}
	}
	return events
}

func (w *world) consumerEvent() (string, func()) {
	f, s := w.file, &w.schedule
	block := f.blocks[w.delivered]
	w.awaited = max(w.awaited, (block.start+48+7)/8)
	if f.size < w.awaited && !f.ended {
		return "", nil
	}
	w.discard(s.Advance(block.start, w.output))
	switch step, result := s.Next(); step {
	case Take:
		return "take", func() { w.take(block, result) }
	case Read:
		if f.ended {
			w.Fatal("the consumer is told to read past the end")
		}
		return "await input", func() { w.awaited = f.size + 1 }
	case DecodeHere:
		return "decode here", func() {
			if !w.claimForHost() {
				w.Fatal("the consumer is told to decode, and can claim nothing")
			}
		}
	case Fail:
		return "fail", func() { w.ending = "failed" }
	}
	pending := s.tasks.pending
	again := s.Tick(w.now)
	if s.tasks.pending != pending {
		w.seen["takeover"]++
	}
	w.callWorkers()
	if again > 0 {
		return "timer", func() { w.now = w.now.Add(again) }
	}
	return "", nil
}

func (w *world) take(block fakeBlock, r *fakeResult) {
	s := &w.schedule
	switch {
	case !w.held[r] || !slices.Contains(r.candidates, block.start):
		w.Fatalf("block %d, at bit %d, is not in the result %+v", w.delivered, block.start, r)
	case r.evicted:
		w.discard(s.Redo(func(r *fakeResult) bool { return r != nil && r.evicted }))
	case r.device != onHost && w.mishaps > 0 && w.random.IntN(40) == 0:
		w.seen["wrong result"]++
		w.mishaps--
		s.DeviceFailed(errFault, w.automatic)
		w.discard(s.Redo(func(r *fakeResult) bool { return r != nil && r.device != onHost }))
	default:
		w.delivered++
		w.output += block.size
		w.discard(s.Advance(block.end, w.output))
		w.file.window = s.Window()
		if w.delivered == len(w.file.blocks) {
			w.ending = "finished"
		}
	}
}

func (w *world) callWorkers() {
	w.hostCalled = w.hostCalled || w.threads > 1 && w.schedule.WantsHostWorker()
	for d := range w.deviceCalled {
		w.deviceCalled[d] = w.deviceCalled[d] || w.schedule.WantsDevice(d)
	}
}

func (w *world) claimForHost() bool {
	claim, ok := w.schedule.ClaimForHost()
	if ok {
		w.hostClaims = append(w.hostClaims, &claim)
		if !w.schedule.OnHost() {
			w.seen["host beside a device"]++
		}
	}
	return ok
}

func (w *world) finishOnHost(i int) {
	claim := w.hostClaims[i]
	w.hostClaims = slices.Delete(w.hostClaims, i, i+1)
	r := &fakeResult{device: onHost, candidates: []int64{claim.Start}}
	if w.schedule.HostDone(claim, r, int(w.file.outputOf(claim.Start))) {
		w.held[r] = true
	}
}

func (w *world) moveToDevices() {
	w.moved = true
	w.schedule.UseDevices(w.devices)
	w.changeQuotas()
}

func (w *world) changeQuotas() {
	for d := range w.devices {
		input := 1 + w.random.Int64N(20*maxBlockBytes)
		w.schedule.SetQuota(d, Quota{BatchInput: input, Window: 3 * input, Output: w.maxQuota / int64(1+w.random.IntN(4))})
	}
}

func (w *world) claimForDevice(d int) {
	w.deviceCalled[d] = false
	bytes, blocks := 1+w.random.Int64N(20*maxBlockBytes), float64(1+w.random.IntN(20))
	claim, ok := w.schedule.ClaimForDevice(d, bytes, blocks, w.now)
	if !ok {
		return
	}
	if claim.From >= claim.To || claim.To-claim.From > 8*bytes || claim.To > w.file.CompleteBefore(0, 0) {
		w.Fatalf("the claim %+v is empty, over %d bytes, or not complete", claim, bytes)
	}
	w.batches = append(w.batches, &batch{claim, claim.From})
}

// workOnBatch delivers the next few candidates as an engine does, or ends the batch if there are none or no room.
func (w *world) workOnBatch(i int) {
	b := w.batches[i]
	room := w.schedule.Room(&b.DeviceClaim)
	if b.next == b.To || room <= 0 {
		w.endBatch(i)
		return
	}
	var parts []Part[*fakeResult]
	for more := true; more; more = b.next < b.To && room > 0 && w.random.IntN(4) > 0 {
		r, rest := &fakeResult{device: b.device}, between(w.file.candidates, b.next, b.To)
		for len(rest) > 0 && room > 0 && (len(r.candidates) == 0 || w.random.IntN(3) > 0) {
			size := w.file.outputOf(rest[0])
			r.candidates, rest = append(r.candidates, rest[0]), rest[1:]
			r.output, room = r.output+size, room-size
		}
		b.next = b.To
		if len(rest) > 0 {
			b.next = rest[0]
		}
		parts = append(parts, Part[*fakeResult]{To: b.next, Candidates: len(r.candidates), Output: r.output, Result: r})
		w.held[r] = true
	}
	for _, refused := range w.schedule.Deliver(&b.DeviceClaim, parts) {
		w.seen["refused part"]++
		delete(w.held, refused.Result)
	}
}

func (w *world) endBatch(i int) {
	w.schedule.DeviceDone(&w.batches[i].DeviceClaim, w.now)
	w.batches = slices.Delete(w.batches, i, i+1)
}

func (w *world) discard(results []*fakeResult) {
	for _, r := range results {
		if r != nil && !w.held[r] {
			w.Fatalf("the result %+v is discarded twice", r)
		}
		delete(w.held, r)
	}
}

// checkMemory holds the results that exist against the limits. Each limit may be passed by one urgent range, and a device
// also finishes the block that takes it over a limit.
func (w *world) checkMemory() {
	onHostNow, onDevices := len(w.hostClaims), make([]int64, w.devices)
	for r := range w.held {
		if r.device == onHost {
			onHostNow++
		} else {
			onDevices[r.device] += r.output
		}
	}
	mostOnHost := resultsPerThread * w.threads
	if w.wasBeside {
		mostOnHost = resultsBeside
	}
	if len(w.hostClaims) > w.threads || onHostNow > mostOnHost+2 {
		w.Fatalf("%d threads have %d claims, and %d blocks in all", w.threads, len(w.hostClaims), onHostNow)
	}
	for d, output := range onDevices {
		if output > w.maxQuota+w.maxQuota/4+2*maxBlockSize {
			w.Fatalf("device %d holds %d bytes, with a quota of at most %d", d, output, w.maxQuota)
		}
	}
}

// checkTasks holds the list to its promise: no gap, no overlap, and no two pending tasks side by side.
func (w *world) checkTasks() {
	l, bit := &w.schedule.tasks, w.schedule.position
	for i, t := range l.list {
		if t.from != bit || t.to <= t.from || i > 0 && t.state == pending && l.list[i-1].state == pending {
			w.Fatalf("task %d does not follow on from bit %d: %+v", i, bit, l.list)
		}
		bit = t.to
	}
	if bit != l.frontier {
		w.Fatalf("the tasks end at bit %d, and the frontier is at %d", bit, l.frontier)
	}
}

func (w *world) run() {
	const maxEvents = 200_000
	for count := 0; w.ending == ""; count++ {
		events := w.progress()
		if len(events) == 0 || count == maxEvents {
			w.Fatalf("stalled at block %d after %d events, with the tasks %+v", w.delivered, count, w.schedule.tasks.list)
		}
		// A slow consumer is what fills the memory.
		if len(events) > 1 && events[0].name == "take" && w.delivered%8 == 1 {
			events = events[1:]
		}
		if w.mishaps > 0 && w.random.IntN(30) == 0 {
			w.mishaps--
			events = w.accidents()
		}
		e := events[w.random.IntN(len(events))]
		w.seen[e.name]++
		e.run()
		w.now = w.now.Add(time.Duration(w.random.IntN(1000)) * time.Microsecond)
		w.callWorkers()
		w.checkMemory()
		w.checkTasks()
	}
	if w.ending == "failed" && (w.automatic || w.schedule.Fault() != errFault) {
		w.Fatalf("it failed with %v, and could have fallen back: %v", w.schedule.Fault(), w.automatic)
	}
	w.seen[w.ending]++
	if w.ending == "finished" && w.moved && !w.schedule.hasDevices() {
		w.seen["finished after fallback"]++
	}
}

// stop ends the Schedule, lets the workers report, and checks that nothing is kept and nothing more begins.
func (w *world) stop() {
	w.discard(w.schedule.Stop())
	for len(w.hostClaims) > 0 {
		w.finishOnHost(0)
	}
	for len(w.batches) > 0 {
		w.workOnBatch(0)
	}
	w.claimForHost()
	for d := range w.devices {
		w.claimForDevice(d)
	}
	if len(w.held) > 0 || len(w.hostClaims) > 0 || len(w.batches) > 0 {
		w.Fatalf("%d results are kept, and %d claims were made, after the end", len(w.held), len(w.hostClaims)+len(w.batches))
	}
}

// Whatever the order of events, the consumer gets each real block once and in order, the results stay within their
// limits and are all given back, and there is always a next step.
func TestAnyOrderOfEvents(t *testing.T) {
	const seeds = 4000
	seen := map[string]int{}
	for seed := uint64(0); seed < seeds && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed, seen)
			w.run()
			w.stop()
		})
	}
	for _, name := range []string{
		"finished", "failed", "cancelled", "finished after fallback", "eviction", "wrong result", "takeover", "refused part", "batch cut short",
		"new division", "host beside a device",
	} {
		if seen[name] < 3 && !t.Failed() {
			t.Errorf("only %d runs or events were of the kind %q: %v", seen[name], name, seen)
		}
	}
}
