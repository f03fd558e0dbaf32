package selftest

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/search"
	"github.com/blocksort/blocksort/internal/search/device"
	"github.com/blocksort/blocksort/internal/search/reference"
	"github.com/blocksort/blocksort/ocl"
)

var searchCases = []struct {
	name  string
	query search.Query
}{
	{"a string", search.Query{Patterns: []string{"GATTACA"}}},
	{"context", search.Query{Patterns: []string{"gatta"}, IgnoreCase: true, Before: 2, After: 3}},
	{"a pattern that never forgets", search.Query{Patterns: []string{`^(..)*$`}, Invert: true}},
	{"too many states", search.Query{Patterns: []string{`[AC]*A[ACG]{12}T$`}}},
}

// searches gives a result for each of the search's kernels. Only whole searches are checked, so they pass or fail together.
func searches(ctx context.Context, d *gpu.Device, seed uint64) (results []Result) {
	text := searchSample(seed)
	file := synth.Blocks(slices.Collect(slices.Chunk(text, 20_001))...)
	open := func() *bzip2.Reader {
		return bzip2.NewReader(bytes.NewReader(file), bzip2.WithDevices((*ocl.Device)(d)), bzip2.WithContext(ctx))
	}
	for _, c := range searchCases {
		stop := d.Profile()
		err := checkSearch(open, c.query, text)
		launched := launchedKernels(stop())
		for _, kernel := range device.Kernels {
			if err == nil && !slices.Contains(launched, kernel) {
				err = fmt.Errorf("the host did the work of %s", kernel)
			}
		}
		for _, kernel := range device.Kernels {
			resultFor(&results, "search", kernel).note(c.name, err)
		}
	}
	return results
}

// searchSample has short lines, and between them some that cross several tiles of the kernels.
func searchSample(seed uint64) (text []byte) {
	letters := bytes.ReplaceAll(synth.DNA(seed, 250_000), []byte("\n"), nil)
	for i := 0; len(letters) > 0; i++ {
		length := i % 150
		if i%600 == 599 {
			length = 70_000 + i/600
		}
		length = min(length, len(letters))
		text, letters = append(append(text, letters[:length]...), '\n'), letters[length:]
	}
	return text
}

func checkSearch(open func() *bzip2.Reader, q search.Query, text []byte) error {
	tuning := search.DefaultTuning
	tuning.LeastStretch, tuning.StretchPerEntry, tuning.Table.States = 0, 0, 1000
	compiled, err := tuning.Compile(q)
	if err != nil {
		return err
	}
	m := (*bzip2.Matcher)(compiled)
	want, err := reference.Lines(q, text)
	if err != nil {
		return err
	}
	if err := reference.Compare(open().Search(m), want); err != nil {
		return err
	}
	count, err := open().Count(m)
	if err == nil && count != reference.Count(want) {
		return fmt.Errorf("it counted %d lines, and not %d", count, reference.Count(want))
	}
	return err
}
