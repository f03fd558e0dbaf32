package search_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/search"
	"github.com/blocksort/blocksort/internal/search/reference"
)

// seeds returns how many random cases a test tries.
func seeds(usual int) int {
	switch {
	case gputest.Full():
		return 10 * usual
	case testing.Short():
		return usual / 8
	}
	return usual
}

func compile(t testing.TB, tuning search.Tuning, q search.Query) *search.Matcher {
	t.Helper()
	m, err := tuning.Compile(q)
	if err != nil {
		t.Fatalf("%+v: %v", q, err)
	}
	return m
}

func wantedLines(t testing.TB, q search.Query, text []byte) []search.Line {
	t.Helper()
	want, err := reference.Lines(q, text)
	if err != nil {
		t.Fatalf("%+v: %v", q, err)
	}
	return want
}

// A searcher searches the same text at each call.
type searcher interface {
	lines(*search.Matcher) iter.Seq2[search.Line, error]
	count(*search.Matcher) (int64, error)
}

// agrees compares both kinds of search with the wanted lines, which the wanted error follows.
func agrees(s searcher, m *search.Matcher, want []search.Line, wantErr error) error {
	if err := reference.Compare(s.lines(m), want); !errors.Is(err, wantErr) {
		return fmt.Errorf("the lines gave the error %w, and not %w", err, wantErr)
	}
	if count, err := s.count(m); count != reference.Count(want) || !errors.Is(err, wantErr) {
		return fmt.Errorf("counted %d with the error %w, and not %d with %w", count, err, reference.Count(want), wantErr)
	}
	return nil
}

// plain is a searcher of what a reader gives.
type plain func() io.Reader

func (p plain) lines(m *search.Matcher) iter.Seq2[search.Line, error] {
	return m.Lines(search.Plain(p()))
}
func (p plain) count(m *search.Matcher) (int64, error) { return m.Count(search.Plain(p())) }

func inPieces(pieces ...[]byte) plain {
	return func() io.Reader {
		var readers []io.Reader
		for _, piece := range pieces {
			readers = append(readers, bytes.NewReader(piece))
		}
		return io.MultiReader(readers...)
	}
}

func TestPlainTextAgreesWithRegexp(t *testing.T) {
	withSome := 0
	for seed := range seeds(1500) {
		g := newGenerator(seed)
		q, text := g.query(), g.text(oneOf(g, 1, 300, 3000, 3000))
		if seed%100 == 0 {
			text = g.text(300_000) // which several threads share
		}
		want := wantedLines(t, q, text)
		if err := agrees(inPieces(g.cut(text, len(text))...), compile(t, g.tuning(), q), want, nil); err != nil {
			t.Fatalf("seed %d, %+v: %v", seed, q, err)
		}
		withSome += min(len(want), 1)
	}
	if withSome < seeds(1500)/3 {
		t.Errorf("only %d queries selected a line", withSome)
	}
}

func FuzzAgainstRegexp(f *testing.F) {
	f.Add(`\bk[^a]+$`, "\u212a\xe4\xb8\r\nk\nka", 0)
	f.Add(`[ab]*a[ab]{25}`, strings.Repeat("ab", 20), 1)
	f.Add(`(?i)é\B|\x{FFFD}{2}`, "\xf0\x9f\nÉ", 2)
	f.Fuzz(func(t *testing.T, pattern, text string, seed int) {
		g := newGenerator(seed)
		q := g.query()
		q.Patterns = []string{pattern}
		m, err := g.tuning().Compile(q)
		if _, refused := regexp.Compile(pattern); (err != nil) != (refused != nil && !q.Fixed) {
			t.Fatalf("%+v: got the error %v, and regexp %v", q, err, refused)
		}
		// The reference wraps the pattern in more syntax, which fails after an unclosed \Q.
		if want, refused := reference.Lines(q, []byte(text)); refused == nil {
			if err := agrees(inPieces(g.cut([]byte(text), len(text))...), m, want, nil); err != nil {
				t.Fatalf("%+v: %v", q, err)
			}
		}
	})
}

// Each text is made so that a wrong shortcut in looking for the required literal would show.
func TestRequiredLiterals(t *testing.T) {
	filler := strings.Repeat("some other line\n", 2000)
	for pattern, text := range map[string]string{
		"needle":                    filler + "needle\nneedl\ne\n a needle\n" + filler + "needle",
		`x+ a literal of over 16 B`: filler + "x a literal of over 16 b\nxx a literal of over 16 B\n" + filler,
		`^line`:                     filler + "line\n" + filler + "line\n" + filler, // too common to look for
		`ine\nsome`:                 filler,
		`\nsome`:                    filler,
		"a\uFFFD":                   filler + "a\xff\n" + filler,
	} {
		q := search.Query{Patterns: []string{pattern}}
		if err := agrees(inPieces([]byte(text)), compile(t, search.DefaultTuning, q), wantedLines(t, q, []byte(text)), nil); err != nil {
			t.Errorf("%q: %v", pattern, err)
		}
	}
}

func TestTwentyThousandStrings(t *testing.T) {
	const length = 12
	g, dna := newGenerator(1), strings.ReplaceAll(string(synth.DNA(1, 300_000)), "\n", "")
	isWord, q := map[string]bool{}, search.Query{Fixed: true}
	for word := range slices.Chunk([]byte(dna[:20_000*length]), length) {
		isWord[string(word)], q.Patterns = true, append(q.Patterns, string(word))
	}
	var text []byte
	var want int64
	for range 5000 {
		line := dna[g.IntN(len(dna)-20):][:20]
		text = append(append(text, line...), '\n')
		for i := range len(line) - length + 1 {
			if isWord[line[i:i+length]] {
				want++
				break
			}
		}
	}
	small := search.DefaultTuning
	small.Table.States = 10_000
	for _, tuning := range []search.Tuning{search.DefaultTuning, small} {
		if got, err := inPieces(text).count(compile(t, tuning, q)); got != want || err != nil || want < 1000 {
			t.Errorf("counted %d with the error %v, and not %d", got, err, want)
		}
	}
}

func TestOnlyALongLineThatIsNeededIsAnError(t *testing.T) {
	tuning := search.DefaultTuning
	tuning.LongestLine = 10
	text := []byte("a\nbcccccccc.\nbcccccccccc\nd\n")
	for _, c := range []struct {
		pattern       string
		before, after int
		yielded       int
		fails         bool
	}{
		{pattern: "b", yielded: 1, fails: true},
		{pattern: `\.`, after: 1, yielded: 1, fails: true},
		{pattern: "d", before: 2, yielded: 1, fails: true},
		{pattern: `[ad.]`, yielded: 3},
	} {
		q := search.Query{Patterns: []string{c.pattern}, Before: c.before, After: c.after}
		m, want := compile(t, tuning, q), wantedLines(t, q, text)
		for _, size := range []int{1, 7, len(text)} {
			s := inPieces(slices.Collect(slices.Chunk(text, size))...)
			err := reference.Compare(s.lines(m), want[:c.yielded])
			if long, ok := err.(*search.LongLineError); c.fails && (!ok || long.Offset != 13) || !c.fails && err != nil {
				t.Errorf("%+v in pieces of %d: %v", c, size, err)
			}
			if count, err := s.count(m); count != reference.Count(want) || err != nil {
				t.Errorf("%+v in pieces of %d: counted %d with the error %v", c, size, count, err)
			}
		}
	}
}

// repeating gives its bytes over and over.
type repeating []byte

func (r repeating) Read(p []byte) (int, error) { return copy(p, r), nil }

// The second pattern has 2^26 states, and random letters reach a new one at nearly every byte.
func TestCountingOneLineTakesNoMoreMemoryAtTenTimesTheSize(t *testing.T) {
	tuning := search.DefaultTuning
	tuning.Table.Bytes, tuning.LongestCounted = 1<<20, 1000
	g, letters := newGenerator(1), make([]byte, 30_000)
	for i := range letters {
		letters[i] = oneOf[byte](g, 'a', 'b')
	}
	for pattern, size := range map[string]int64{`a.*c`: 3 << 20, `[ab]*a[ab]{25}c`: 100_000} {
		m := compile(t, tuning, search.Query{Patterns: []string{pattern}})
		liveAtTheEnd := func(size int64) int64 {
			var stats runtime.MemStats
			end := readerFunc(func([]byte) (int, error) {
				runtime.GC()
				runtime.ReadMemStats(&stats)
				return 0, io.EOF
			})
			source := io.MultiReader(io.LimitReader(repeating(letters), size), strings.NewReader(strings.Repeat("a", 26)+"c"), end)
			if count, err := m.Count(search.Plain(source)); count != 1 || err != nil {
				t.Errorf("%s: counted %d with the error %v", pattern, count, err)
			}
			return int64(stats.HeapAlloc)
		}
		if once, tenTimes := liveAtTheEnd(size), liveAtTheEnd(10*size); tenTimes > once+400_000 {
			t.Errorf("%s: %d bytes are in use, and then %d", pattern, once, tenTimes)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAReadErrorFollowsTheWholeLines(t *testing.T) {
	q, broken := search.Query{Patterns: []string{"a"}}, errors.New("broken")
	s := plain(func() io.Reader {
		return iotest.DataErrReader(io.MultiReader(strings.NewReader("a\nb\na"), iotest.ErrReader(broken)))
	})
	if err := agrees(s, compile(t, search.DefaultTuning, q), wantedLines(t, q, []byte("a\n")), broken); err != nil {
		t.Error(err)
	}
}
