package schedule

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
)

const blockText = 100_000

// A block is a stretch of the made-up input. Its overhang is made up too, so that a wrong one shows.
type block struct {
	Position
	size int64
	last bool // of its stream
}

func (b block) end() int64 { return b.Offset + b.size }

// newInput returns the blocks of a few streams. Some have so many byte runs that they are as large as a block can be.
func newInput(r *rand.Rand) (blocks []block) {
	var next Position
	for range 1 + r.IntN(3) {
		count := 1 + r.IntN(40)
		for i := range count {
			b := block{Position: next, size: blockText*4/5 + r.Int64N(blockText), last: i == count-1}
			if r.IntN(20) == 0 {
				b.size = 1 + r.Int64N(format.MaxSize-1)
			}
			blocks = append(blocks, b)
			next = Position{b.end(), r.IntN(format.RunThreshold + 1)}
		}
		next.Overhang = 0
	}
	return blocks
}

// A world is everything around a Schedule. It makes one thing happen at a time, chosen at random from all that could.
// As in the real pipeline, a worker claims only after the Schedule has asked for one, and a caller that waits is woken
// only when a task is done. So a missing request is a stall. A task's Work is the blocks that it stands for.
type world struct {
	*testing.T
	random   *rand.Rand
	schedule Schedule[[]block]
	seen     map[string]int // how often each kind of event happened

	input      []block
	threads    int
	limits     Limits
	mostMemory int64
	faults     int // how many more are allowed

	// The caller's state.
	written, cut int   // how many blocks it has taken, and has made tasks of on the host
	kept         int64 // the offset up to which it has kept input for devices
	onDevices    bool
	mayMove      bool
	ending       bool
	asleep       bool

	hostCalled, deviceCalled bool
	onHost                   []*Task[[]block]
	batches                  []*batch
}

// A batch is a device's claim, and how far the device has got with it.
type batch struct {
	task *Task[[]block]
	cut  bool
}

type event struct {
	name string
	run  func()
}

func newWorld(t *testing.T, seed uint64, seen map[string]int) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		T: t, random: r, seen: seen, input: newInput(r), threads: 1 + r.IntN(4), mostMemory: 1 + r.Int64N(100*blockText),
		faults: r.IntN(2), mayMove: r.IntN(4) > 0,
	}
	w.limits = Limits{BatchText: (1 + r.Int64N(20)) * blockText, BatchInput: format.MaxSize, Workers: 1 + r.IntN(4)}
	w.schedule = New[[]block](w.threads, blockText)
	return w
}

func (w *world) run() {
	for steps := 0; w.written < len(w.input); steps++ {
		events := w.possibleEvents()
		if len(events) == 0 || steps > 100_000 {
			w.Fatalf("stalled after %d steps, at block %d of %d", steps, w.written, len(w.input))
		}
		e := events[w.random.IntN(len(events))]
		w.seen[e.name]++
		e.run()
		w.hostCalled = w.hostCalled || w.schedule.WantsHostWorker()
		w.deviceCalled = w.deviceCalled || w.schedule.WantsDevice()
		w.checkBounds()
	}
}

func (w *world) possibleEvents() (events []event) {
	add := func(possible bool, name string, run func()) {
		if possible {
			events = append(events, event{name, run})
		}
	}
	add(!w.asleep, "the caller goes on", w.callerGoesOn)
	add(!w.asleep && w.mayMove && !w.ending && w.cut < len(w.input), "move to devices", w.move)
	add(w.hostCalled, "the host claims", w.hostClaims)
	add(w.deviceCalled && len(w.batches) < w.limits.Workers, "a device claims", w.deviceClaims)
	for _, t := range w.onHost {
		add(true, "the host finishes", func() {
			w.onHost = slices.DeleteFunc(w.onHost, func(other *Task[[]block]) bool { return other == t })
			w.finish(t, nil)
		})
	}
	for _, b := range w.batches {
		add(!b.cut, "a device cuts", func() { w.deviceCuts(b) })
		add(!b.cut && w.random.IntN(10) == 0, "a device hands back", func() { w.handBack(b) })
		add(b.cut, "a device finishes", func() { w.endBatch(b, nil) })
		add(w.faults > 0 && w.random.IntN(10) == 0, "a device fails", func() {
			w.faults--
			w.endBatch(b, errors.New("a planted fault"))
		})
	}
	return events
}

// streamEnd returns the offset at which the stream ends that the caller is writing.
func (w *world) streamEnd() int64 {
	rest := w.input[w.written:]
	return rest[slices.IndexFunc(rest, func(b block) bool { return b.last })].end()
}

// callerGoesOn gives the Schedule more input if it has room, and otherwise deals with the first task.
func (w *world) callerGoesOn() {
	s, end := &w.schedule, w.streamEnd()
	if w.onDevices {
		w.limits.Memory = w.random.Int64N(w.mostMemory)
		s.SetLimits(w.limits)
	}
	switch step, _ := s.Next(); {
	case step == Take && w.random.IntN(2) == 0:
		w.takeFirst()
	case w.onDevices && w.kept < end && s.Room() > 0:
		size := min(s.Room(), end-w.kept, 1+w.random.Int64N(format.MaxSize>>w.random.IntN(12)))
		s.Keep(size)
		w.kept += size
	case w.onDevices && w.kept == end && !w.ending:
		w.ending = true
		s.EndStream()
	case !w.onDevices && w.cut < len(w.input) && w.input[w.cut].Offset < end && s.HasRoomForBlock():
		b := w.input[w.cut]
		if b.last {
			w.ending = true
			s.EndStream()
		}
		s.AddBlock([]block{b}, b.size, b.last)
		w.cut++
	default:
		w.takeFirst()
	}
}

func (w *world) takeFirst() {
	switch step, t := w.schedule.Next(); {
	case step == Finished:
		w.Fatal("there is neither room for input nor a task")
	case step == Wait:
		w.asleep = true
	case step == Encode:
		w.seen["the caller encodes"]++
		w.finish(w.schedule.ClaimForCaller(), nil)
	case t.Err != nil:
		w.seen["fall back"]++
		if from, want := w.schedule.Rewind(), w.input[w.written].Position; from != want {
			w.Fatalf("the host is to start at %+v, want %+v", from, want)
		}
		w.onDevices, w.cut = false, w.written
	default:
		w.schedule.Pop()
		w.write(t.Work)
	}
}

// write checks that blocks come in order, each once.
func (w *world) write(blocks []block) {
	for _, b := range blocks {
		if b != w.input[w.written] {
			w.Fatalf("got the block %+v, want %+v", b, w.input[w.written])
		}
		w.written++
		if b.last {
			if step, _ := w.schedule.Next(); step != Finished {
				w.Fatalf("after the stream's last block the step is %d", step)
			}
			w.schedule.BeginStream()
			w.ending = false
		}
	}
}

func (w *world) move() {
	next := w.input[w.cut]
	w.mayMove, w.onDevices = false, true
	if w.kept = w.schedule.UseDevices(next.Overhang, w.limits); w.kept != next.Offset {
		w.Fatalf("the input is to be kept from %d, want %d", w.kept, next.Offset)
	}
}

func (w *world) hostClaims() {
	w.hostCalled = false
	if t := w.schedule.ClaimForHost(); t != nil {
		w.onHost = append(w.onHost, t)
	}
}

func (w *world) deviceClaims() {
	w.deviceCalled = false
	room := w.limits.BatchInput >> (w.random.IntN(2) * w.random.IntN(12)) // other Writers may have filled some of the batch
	if t := w.schedule.ClaimForDevice(room); t != nil {
		if t.Size < 1 || t.Size > room || t.From.Offset+t.Size > w.kept {
			w.Fatalf("the span %+v is empty, over %d bytes, or past the input at %d", t, room, w.kept)
		}
		w.batches = append(w.batches, &batch{task: t})
	}
}

// deviceCuts finds the span's whole blocks, as an engine does.
func (w *world) deviceCuts(b *batch) {
	t, end := b.task, b.task.From.Offset+b.task.Size
	i := slices.IndexFunc(w.input, func(b block) bool { return b.Position == t.From })
	if i < 0 {
		w.Fatalf("no block starts at %+v", t.From)
	}
	cut := Cut{Overhang: t.From.Overhang}
	for ; i < len(w.input) && (w.input[i].end() < end || w.input[i].end() == end && t.Last); i++ {
		t.Work = append(t.Work, w.input[i])
		cut.Size += w.input[i].size
		cut.Text += blockText
		cut.Overhang = format.RunThreshold // after a stream's last block it means nothing
		if !w.input[i].last {
			cut.Overhang = w.input[i+1].Overhang
		}
	}
	if cut.Size == 0 {
		w.seen["a span has no whole block"]++
	}
	b.cut = true
	w.schedule.Cut(t, cut)
}

func (w *world) endBatch(b *batch, err error) {
	w.batches = slices.DeleteFunc(w.batches, func(other *batch) bool { return other == b })
	w.finish(b.task, err)
}

func (w *world) handBack(b *batch) {
	w.batches = slices.DeleteFunc(w.batches, func(other *batch) bool { return other == b })
	w.schedule.HandBack(b.task)
	w.asleep = false
}

func (w *world) finish(t *Task[[]block], err error) {
	w.schedule.Done(t, err)
	w.asleep = false
}

func (w *world) checkBounds() {
	if len(w.onHost) > w.threads || w.threads == 1 && len(w.onHost) > 0 {
		w.Fatalf("%d workers of the host are busy, with %d threads", len(w.onHost), w.threads)
	}
	if ahead := w.cut - w.written; ahead > tasksPerThread*w.threads {
		w.Fatalf("%d blocks are waiting on the host, with %d threads", ahead, w.threads)
	}
	if held := w.schedule.Held(); held > max(w.mostMemory, format.MaxSize) {
		w.Fatalf("%d bytes are kept, and %d are allowed", held, w.mostMemory)
	}
}

func TestEveryOrderOfEventsGivesEachBlockOnce(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(2000) {
		t.Run("", func(t *testing.T) { newWorld(t, seed, seen).run() })
	}
	for _, name := range []string{
		"the host finishes", "the caller encodes", "a device finishes", "a device hands back", "a span has no whole block", "fall back",
	} {
		if seen[name] < 100 {
			t.Errorf("%q happened only %d times", name, seen[name])
		}
	}
}

// Batches overlap only if a span can be claimed while the ones before it are still running.
func TestEveryWorkerGetsAFullSpan(t *testing.T) {
	const workers, span = 3, 128 << 20
	s := New[struct{}](1, blockText)
	s.UseDevices(0, Limits{BatchText: span, BatchInput: 2 * span, Workers: workers, Memory: (workers + 1) * span})
	for worker := range workers {
		for s.Room() > 0 {
			s.Keep(s.Room())
		}
		task := s.ClaimForDevice(2 * span)
		if task == nil || task.Size != span {
			t.Fatalf("worker %d got %+v", worker, task)
		}
		s.Cut(task, Cut{Size: span, Text: span})
	}
}
