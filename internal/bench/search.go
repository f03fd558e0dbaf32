package bench

import (
	"bytes"
	"errors"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/blocksort/blocksort/bzip2"
)

// countSuffix ends the name of a mode that counts the lines of a query, and does not take them.
const countSuffix = "-count"

// SearchModes has two modes for each query: one takes its lines, and one only counts them. The last two modes only decode,
// for comparison.
var SearchModes = []string{
	"word", "word" + countSuffix, "anycase", "anycase" + countSuffix, "pattern", "pattern" + countSuffix,
	"words", "words" + countSuffix, BatchesMode, checkMode,
}

// A SearchWorkload is a [DecodeWorkload] with queries.
type SearchWorkload struct {
	*DecodeWorkload
	word    string
	pattern *regexp.Regexp

	checked map[string]*checkedQuery // by queryName
}

// A checkedQuery is a query whose lines a warmUp has compared.
type checkedQuery struct {
	matcher *bzip2.Matcher
	lines   int64
}

// NewSearchWorkload is NewDecodeWorkload for a file of lines. The word and the pattern are those of their modes.
func NewSearchWorkload(name string, size int64, word string, pattern *regexp.Regexp) (*SearchWorkload, error) {
	w, err := NewDecodeWorkload(name, size)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(w.period, '\n') < 0 {
		return nil, errors.New("the blocks that would be repeated have no newline")
	}
	return &SearchWorkload{DecodeWorkload: w, word: word, pattern: pattern, checked: map[string]*checkedQuery{}}, nil
}

// query returns the query of a mode, and an independent test of a line.
func (w *SearchWorkload) query(mode string) (q bzip2.Query, selects func(line []byte) bool) {
	switch queryName(mode) {
	case "word":
		return bzip2.Query{Patterns: []string{w.word}, Fixed: true}, func(line []byte) bool { return bytes.Contains(line, []byte(w.word)) }
	case "anycase":
		q = bzip2.Query{Patterns: []string{regexp.QuoteMeta(w.word)}, IgnoreCase: true}
		return q, regexp.MustCompile("(?i)" + q.Patterns[0]).Match
	case "pattern":
		return bzip2.Query{Patterns: []string{w.pattern.String()}}, w.pattern.Match
	}
	words := thousandWords(w.period)
	return bzip2.Query{Patterns: words, Fixed: true}, containsAny(words)
}

const shortestWord = 6

// thousandWords picks words evenly from the sorted list of a text's distinct words in small letters.
func thousandWords(text []byte) (words []string) {
	const count, sampleSize = 1000, 4 << 20
	distinct := map[string]bool{}
	for word := range bytes.FieldsFuncSeq(text[:min(len(text), sampleSize)], func(r rune) bool { return r < 'a' || r > 'z' }) {
		if len(word) >= shortestWord {
			distinct[string(word)] = true
		}
	}
	sorted := slices.Sorted(maps.Keys(distinct))
	for i := range min(count, len(sorted)) {
		words = append(words, sorted[i*len(sorted)/min(count, len(sorted))])
	}
	return words
}

func containsAny(words []string) func(line []byte) bool {
	byStart := map[string][][]byte{}
	for _, word := range words {
		byStart[word[:shortestWord]] = append(byStart[word[:shortestWord]], []byte(word))
	}
	return func(line []byte) bool {
		for ; len(line) >= shortestWord; line = line[1:] {
			if slices.ContainsFunc(byStart[string(line[:shortestWord])], func(word []byte) bool { return bytes.HasPrefix(line, word) }) {
				return true
			}
		}
		return false
	}
}

// wantedLines yields the selected lines of the whole output. After the output's first line, the same whole lines come
// over and over, so it tests each of those only once.
func (w *SearchWorkload) wantedLines(selects func([]byte) bool) iter.Seq[bzip2.Line] {
	first := bytes.IndexByte(w.period, '\n') + 1
	cycle := slices.Concat(w.period[first:], w.period[:first])
	cycles, rest := (w.outputSize-int64(first))/int64(len(cycle)), (w.outputSize-int64(first))%int64(len(cycle))
	return func(yield func(bzip2.Line) bool) {
		var number, offset int64
		repeat := func(text []byte, times int64) bool {
			selected, lines := selectLines(text, selects)
			for range times {
				for _, line := range selected {
					if !yield(bzip2.Line{Number: number + line.Number, Offset: offset + line.Offset, Text: line.Text}) {
						return false
					}
				}
				number, offset = number+lines, offset+int64(len(text))
			}
			return true
		}
		_ = repeat(w.period[:first], 1) && repeat(cycle, cycles) && repeat(cycle[:rest], 1)
	}
}

// selectLines returns a text's selected lines, and how many lines it has.
func selectLines(text []byte, selects func([]byte) bool) (selected []bzip2.Line, count int64) {
	var all []bzip2.Line
	var offset int64
	for line := range bytes.Lines(text) {
		all = append(all, bzip2.Line{Number: int64(len(all) + 1), Offset: offset, Text: bytes.TrimSuffix(line, []byte("\n"))})
		offset += int64(len(line))
	}
	isSelected := make([]bool, len(all))
	allCores().Each(len(all), len(text), func(i int) { isSelected[i] = selects(all[i].Text) })
	count = int64(len(all))
	return slices.DeleteFunc(all, func(line bzip2.Line) bool { return !isSelected[line.Number-1] }), count
}

func queryName(mode string) string { return strings.TrimSuffix(mode, countSuffix) }

func isSearch(mode string) bool { return mode != BatchesMode && mode != checkMode }

// warmUp compares every line the first time that it sees a query, even if the mode only counts.
func (w *SearchWorkload) warmUp(mode string, options []bzip2.Option) (err error) {
	if !isSearch(mode) || w.checked[queryName(mode)] != nil {
		_, err = w.run(mode, options)
		return err
	}
	query, selects := w.query(mode)
	c := new(checkedQuery)
	if c.matcher, err = bzip2.NewMatcher(query); err != nil {
		return err
	}
	w.checked[queryName(mode)] = c
	next, stop := iter.Pull(w.wantedLines(selects))
	defer stop()
	r := bzip2.NewReader(bytes.NewReader(w.stream), options...)
	for got, err := range r.Search(c.matcher) {
		if err != nil {
			return checkEnd(r.Stats(), err)
		}
		if want, _ := next(); got.Number != want.Number || got.Offset != want.Offset || !bytes.Equal(got.Text, want.Text) {
			return faultf("the search gave a wrong line at offset %d", got.Offset)
		}
		c.lines++
	}
	if missed, ok := next(); ok {
		return faultf("the search missed the line at offset %d", missed.Offset)
	}
	return nil
}

func (w *SearchWorkload) run(mode string, options []bzip2.Option) (stats bzip2.Stats, err error) {
	if !isSearch(mode) {
		return w.DecodeWorkload.run(mode, options)
	}
	r, c := bzip2.NewReader(bytes.NewReader(w.stream), options...), w.checked[queryName(mode)]
	var count int64
	if strings.HasSuffix(mode, countSuffix) {
		count, err = r.Count(c.matcher)
	} else {
		for _, err = range r.Search(c.matcher) {
			count++
		}
	}
	if err = checkEnd(r.Stats(), err); err == nil && count != c.lines {
		err = faultf("the search gave %d lines, and should give %d", count, c.lines)
	}
	return r.Stats(), err
}

// selectedLines implements lineSelector.
func (w *SearchWorkload) selectedLines(mode string) *int64 {
	if !isSearch(mode) {
		return nil
	}
	return &w.checked[queryName(mode)].lines
}
