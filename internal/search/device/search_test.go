package device

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/search/automaton"
)

func newAutomaton(t *testing.T, pattern string, states int) *automaton.Automaton {
	bounds := automaton.DefaultBounds
	bounds.States = states
	a, err := automaton.New(automaton.Patterns{List: []string{pattern}, Terminator: '\n'}, bounds)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// randomLines returns lines of a, b and a rare c, whose lengths are up to `longest`.
func randomLines(r *rand.Rand, size, longest int) (text []byte) {
	for len(text) < size {
		for range r.IntN(longest + 1) {
			text = append(text, "abc"[r.IntN(2)+r.IntN(longest+50)/(longest+49)])
		}
		text = append(text, '\n')
	}
	return text[:size]
}

// upload puts a text at an offset in a buffer that ends with it, after bytes that would all be hits.
func upload(t *testing.T, d *gpu.Device, text []byte, offset int) Text {
	buffers, err := d.Account(0).Alloc(t.Context(), int64(offset+len(text)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(buffers.Release)
	if err := buffers[0].Upload(t.Context(), 0, append(bytes.Repeat([]byte("c\n"), offset)[:offset], text...)); err != nil {
		t.Fatal(err)
	}
	return Text{buffers[0], offset, len(text)}
}

// A line is what the plain walk and the findings say of one of the lines between Head and Tail.
type line struct {
	offset      int
	text        []byte
	mark, given automaton.Mark
	isListed    bool
}

// check compares findings with a walk of the whole text, one line after another.
func check(text []byte, r Request, f *Findings) error {
	a, end := r.Automaton, len(text)-len(f.Rest)
	if !bytes.HasPrefix(text, f.Head) || !bytes.HasSuffix(text, f.Rest) || !bytes.HasSuffix(text[:end], f.Text(&f.Tail)) {
		return errors.New("the head, the tail or the rest is not the text's")
	}
	var lines []line
	offset := len(f.Head)
	for own := range bytes.Lines(text[offset:a.LastLine(text[:end])]) {
		mark := a.MarkAtEnd(a.Walk(automaton.LineStart, own[:len(own)-1]))
		lines = append(lines, line{offset: offset, text: own, mark: mark, given: automaton.Rejected})
		offset += len(own)
	}
	exit, isWhole := a.Walk(automaton.LineStart, text[offset:end]), int(f.Tail.Offset) == offset
	mayGiveUp := func(length int) bool { return length > r.Tuning.MostRedone*chunkBytes }
	if f.Exit != exit && (f.Exit != a.UnsureState || !mayGiveUp(end-offset)) || int(f.Tail.Index) != len(lines) {
		return fmt.Errorf("got the state %d after %d lines, and not %d after %d", f.Exit, f.Tail.Index, exit, len(lines))
	}
	if !isWhole && (!r.Counting || !a.Exact || f.Exit == a.UnsureState) {
		return errors.New("the tail lacks its start")
	}
	if err := noteListed(lines, f); err != nil {
		return err
	}

	counted := 0
	for i, l := range lines {
		switch {
		case l.given == automaton.Unsure && mayGiveUp(len(l.text)):
		case r.Counting && l.mark == automaton.Selected && l.given == automaton.Rejected:
			counted++
		case l.given != l.mark:
			return fmt.Errorf("line %d has the mark %d, and not %d", i, l.given, l.mark)
		}
	}
	if counted != f.Counted {
		return fmt.Errorf("%d lines were counted, and not %d", f.Counted, counted)
	}
	if r.Counting {
		return nil
	}
	return checkContext(lines, r)
}

func noteListed(lines []line, f *Findings) error {
	for _, listed := range f.Lines {
		l := &lines[listed.Index]
		if l.offset != int(listed.Offset) || !bytes.Equal(l.text[:len(l.text)-1], f.Text(&listed)) || l.isListed {
			return fmt.Errorf("line %d is not %q at byte %d, or came twice", listed.Index, f.Text(&listed), listed.Offset)
		}
		l.isListed, l.given = true, listed.Mark
	}
	return nil
}

// checkContext takes the head and the tail for hits.
func checkContext(lines []line, r Request) error {
	for i := -1; i <= len(lines); i++ {
		if i >= 0 && i < len(lines) && lines[i].given == automaton.Rejected {
			continue
		}
		for j := max(i-r.Before, 0); j <= min(i+r.After, len(lines)-1); j++ {
			if !lines[j].isListed {
				return fmt.Errorf("line %d is missing from the context of line %d", j, i)
			}
		}
	}
	return nil
}

func TestKernelsAgreeWithAPlainWalk(t *testing.T) {
	const tileBytes = tileChunks * chunkBytes
	d, cases := gputest.Device(t), 300
	if gputest.Simulated() {
		cases = 20
	} else if gputest.Full() {
		cases = 3000
	}
	automata := []*automaton.Automaton{
		newAutomaton(t, `c`, 100), newAutomaton(t, `abbabaab`, 100), newAutomaton(t, `c.*c`, 100), newAutomaton(t, `^(..)*$`, 100),
		newAutomaton(t, `c[ab]*a[ab]{6}`, 20),
	}
	for seed := range cases {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		pick := func(choices ...int) int { return choices[r.IntN(len(choices))] }
		request := Request{
			Automaton: automata[seed%len(automata)], Before: pick(0, 0, 1, 9), After: pick(0, 0, 2, 9), Counting: r.IntN(3) == 0,
			Tuning: Tuning{MostChunks: 2000, MostLines: 1 << 20, MostRedone: pick(0, 3, 2000)},
		}
		noHits := bytes.Repeat(append(bytes.Repeat([]byte("b"), 151), '\n'), 12)
		text := append(randomLines(r, pick(0, 200), 1000), noHits...)
		text = append(text, randomLines(r, 1+r.IntN(3000), pick(0, 10, 300))...)
		if seed%4 == 0 { // lines that cross whole tiles
			text = append(text, randomLines(r, 3*tileBytes, pick(50, 4*tileBytes, 4*tileBytes))...)
			text = append(text, randomLines(r, pick(0, 500), 50)...)
		}
		found, _, err := Search(d.Account(0), upload(t, d, text, pick(0, 1, 127, 300)), request)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		err = check(text, request, found)
		found.Release()
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestLongLinesThatEndNearATilesEdge(t *testing.T) {
	const tileBytes = tileChunks * chunkBytes
	d := gputest.Device(t)
	request := Request{Automaton: newAutomaton(t, `c`, 100), Tuning: Tuning{MostChunks: 2000, MostLines: 100}}
	for _, end := range []int{2*tileBytes - 1, 2 * tileBytes, 2*tileBytes + chunkBytes} {
		text := append([]byte("a\nc"), bytes.Repeat([]byte("b"), end+500)...)
		copy(text[end:], "\nc\n")
		found, _, err := Search(d.Account(0), upload(t, d, text, 0), request)
		if err != nil {
			t.Fatal(err)
		}
		if err := check(text, request, found); err != nil {
			t.Errorf("a line that ends at byte %d: %v", end, err)
		}
		found.Release()
	}
}

func TestOnlyWhatIsNeededIsDownloaded(t *testing.T) {
	d, filler := gputest.Device(t), bytes.Repeat([]byte("ab\n"), 2000)
	text := upload(t, d, bytes.Join([][]byte{filler, filler}, []byte("c\n")), 0)
	for _, c := range []struct {
		pattern  string
		counting bool
		chunks   int // the first and the last are always wanted
		err      error
	}{{"c", false, 3, nil}, {"c", true, 2, nil}, {"a", true, 2, nil}, {"a", false, text.Size / chunkBytes, ErrUnsuited}} {
		tuning := Tuning{MostChunks: 16, MostLines: 1000}
		request := Request{Automaton: newAutomaton(t, c.pattern, 100), Counting: c.counting, Tuning: tuning}
		found, load, err := Search(d.Account(0), text, request)
		if err != c.err || load.Chunks != float64(c.chunks)/16 {
			t.Errorf("%+v: got the load %v and the error %v", c, load, err)
		}
		if err == nil {
			found.Release()
		}
	}
}

func TestTextWithNoWholeChunkOrNoTerminatorIsLeftToTheHost(t *testing.T) {
	d, request := gputest.Device(t), Request{Automaton: newAutomaton(t, "c", 100), Tuning: DefaultTuning}
	for _, text := range [][]byte{[]byte("c\n"), bytes.Repeat([]byte("c"), 1000)} {
		if _, _, err := Search(d.Account(0), upload(t, d, text, 1), request); err != ErrUnsuited {
			t.Errorf("%d bytes: got the error %v", len(text), err)
		}
	}
}

// A faulty device may give any marks and line numbers.
func TestWrongNotesAreRefusedOrHarmless(t *testing.T) {
	r, refused := rand.New(rand.NewPCG(1, 3)), 0
	for range 2000 {
		const chunks = 4
		staging := &gpu.Staging{Bytes: make([]byte, (1+chunks)*chunkBytes)}
		l := lister{
			Findings: &Findings{staging: staging, bytes: staging.Bytes[chunkBytes:], wanted: []uint32{0, 2, 3, 9}},
			notes:    make([]byte, chunks*noteBytes),
			summary:  &summary{terminators: 100, linesBefore: []int{0}},
			request:  &Request{Counting: r.IntN(2) == 0, After: r.IntN(2), Tuning: DefaultTuning},
		}
		for range r.IntN(20) {
			l.notes[r.IntN(len(l.notes))] = byte(r.Uint32())
		}
		if !l.list() {
			refused++
			continue
		}
		for _, line := range append(l.Lines, l.Tail) {
			if line.start > line.end || int(line.end) > len(l.bytes) {
				t.Fatalf("got %+v", line)
			}
		}
	}
	if refused < 200 || refused > 1800 {
		t.Errorf("%d were refused", refused)
	}
}

func TestCompilesForGPUs(t *testing.T) {
	gputest.CompileForGPUs(t, func(gpu.Traits) []gpu.Source { return []gpu.Source{Source} })
}
