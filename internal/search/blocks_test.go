package search_test

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/search"
	"github.com/blocksort/blocksort/internal/search/reference"
	"github.com/blocksort/blocksort/ocl"
)

// These tests go through package bzip2, with tunings that let small files reach every path.

type searchable interface {
	Search(*bzip2.Matcher) iter.Seq2[bzip2.Line, error]
	Count(*bzip2.Matcher) (int64, error)
}

// compressed is a searcher of a Reader or a PartReader.
type compressed func() searchable

func (c compressed) count(m *search.Matcher) (int64, error) { return c().Count((*bzip2.Matcher)(m)) }

func (c compressed) lines(m *search.Matcher) iter.Seq2[search.Line, error] {
	return func(yield func(search.Line, error) bool) {
		c().Search((*bzip2.Matcher)(m))(func(line bzip2.Line, err error) bool { return yield(search.Line(line), err) })
	}
}

func fileOf(file []byte, opts ...bzip2.Option) compressed {
	return func() searchable { return bzip2.NewReader(bytes.NewReader(file), opts...) }
}

func onDevice(d *gpu.Device) bzip2.Option { return bzip2.WithDevices((*ocl.Device)(d)) }

// everywhere runs a test on the host and on the device, where it must launch the search's kernels.
func everywhere(t *testing.T, test func(t *testing.T, where bzip2.Option)) {
	t.Run("host", func(t *testing.T) { test(t, bzip2.HostOnly()) })
	t.Run("device", func(t *testing.T) {
		d := gputest.Device(t)
		stop := d.Profile()
		defer func() {
			if !hasSearched(stop()) {
				t.Error("the device searched nothing")
			}
		}()
		test(t, onDevice(d))
	})
}

func TestFilesAgreeWithRegexp(t *testing.T) {
	everywhere(t, func(t *testing.T, where bzip2.Option) {
		for seed := range seeds(120) {
			g := newGenerator(seed)
			q, text := g.query(), g.text(oneOf(g, 500, 5000, 20_000))
			if err := agrees(fileOf(g.compress(text), where), compile(t, g.tuning(), q), wantedLines(t, q, text), nil); err != nil {
				t.Fatalf("seed %d, %+v: %v", seed, q, err)
			}
		}
	})
}

func TestPartsAgreeWithRegexp(t *testing.T) {
	everywhere(t, func(t *testing.T, where bzip2.Option) {
		for seed := range seeds(16) {
			g := newGenerator(seed)
			q, text := g.query(), g.text(20_000)
			m, file := compile(t, g.tuning(), q), g.compress(text)
			part := bzip2.Part{Count: 2 + g.IntN(2), Delimiter: map[bool]string{false: "\n", true: "\x00"}[q.NUL]}
			open := func() *bzip2.PartReader {
				r, err := bzip2.NewPartReader(bytes.NewReader(file), int64(len(file)), part, where)
				if err != nil {
					t.Fatal(err)
				}
				return r
			}
			for part.Number = 1; part.Number <= part.Count; part.Number++ {
				own, err := io.ReadAll(open())
				if err == nil {
					err = agrees(compressed(func() searchable { return open() }), m, wantedLines(t, q, own), nil)
				}
				if err != nil {
					t.Fatalf("seed %d, %+v, %+v: %v", seed, part, q, err)
				}
			}
		}
	})
}

// sample is a text in blocks that end in the middle of lines, and a query that selects some of each block's.
func sample() (q search.Query, text []byte, blocks []*synth.BlockSpec) {
	for i := range 1200 {
		text = append(text, strings.Repeat("line ", i%7)+"\n"...)
	}
	for block := range slices.Chunk(text, sampleBlock) {
		blocks = append(blocks, synth.FromData(block))
	}
	return search.Query{Patterns: []string{`(line ){6}`}, Before: 1}, text, blocks
}

const sampleBlock = 2003

func streamOf(blocks ...*synth.BlockSpec) []byte {
	return synth.NewStream(format.MaxLevel).Add(blocks...).End().Bytes()
}

func wholeLines(text []byte) []byte { return text[:bytes.LastIndexByte(text, '\n')+1] }

func TestAnErrorFollowsTheLinesBeforeIt(t *testing.T) {
	q, text, blocks := sample()
	m, good := compile(t, smallTuning(), q), text[:5*sampleBlock]
	wrongCRC := *blocks[5]
	wrongCRC.CRC++
	damaged := streamOf(slices.Concat(blocks[:5], []*synth.BlockSpec{&wrongCRC}, blocks[6:])...)
	overTheLevel := synth.NewStream(1).Add(blocks[:5]...).Add(synth.FromData(synth.Text(1, 2*format.LevelBytes))).End().Bytes()
	start, rest := streamOf(blocks[:5]...), streamOf(blocks[5:]...)
	wrongStreamCRC := slices.Clone(start)
	wrongStreamCRC[len(start)-2]++

	everywhere(t, func(t *testing.T, where bzip2.Option) {
		for name, c := range map[string]struct {
			file  []byte
			limit int
			text  []byte
		}{
			"a block's CRC":  {file: damaged, text: wholeLines(good)},
			"a stream's CRC": {file: slices.Concat(wrongStreamCRC, rest), text: wholeLines(good)},
			"over the level": {file: slices.Concat(overTheLevel, rest), text: wholeLines(good)},
			"cut short":      {file: slices.Concat(start, rest[:30]), text: wholeLines(good)},
			"trailing data":  {file: slices.Concat(start, []byte("more"), rest), text: good},
			"limit":          {file: slices.Concat(start, rest), limit: len(good), text: wholeLines(good)},
			"limit in block": {file: slices.Concat(start, rest), limit: len(good) + 500, text: wholeLines(text[:len(good)+500])},
		} {
			opts := []bzip2.Option{where}
			if c.limit > 0 {
				opts = append(opts, bzip2.WithMaxOutput(int64(c.limit)))
			}
			_, wantErr := io.ReadAll(bzip2.NewReader(bytes.NewReader(c.file), opts...))
			part := compressed(func() searchable {
				r, _ := bzip2.NewPartReader(bytes.NewReader(c.file), int64(len(c.file)), bzip2.Part{Number: 1, Count: 1}, opts...)
				return r
			})
			if damage, ok := errors.AsType[*bzip2.DamageError](wantErr); ok {
				wantErr = damage.Unwrap() // which can be compared
			}
			for _, s := range []searcher{fileOf(c.file, opts...), part} {
				if err := agrees(s, m, wantedLines(t, q, c.text), wantErr); err != nil || wantErr == nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	})
}

// Each block ends far into a line, and the device gives up on that line at once.
func TestAPatternThatNeverForgets(t *testing.T) {
	q, tuning := search.Query{Patterns: []string{`a.*b`}}, smallTuning()
	tuning.MostStretch, tuning.Device.MostRedone = 1, 0
	filler := strings.Repeat(".", 1000)
	block := []byte(filler + "b\n" + filler + "b\na" + filler)
	want := wantedLines(t, q, bytes.Repeat(block, 6))
	everywhere(t, func(t *testing.T, where bzip2.Option) {
		if err := agrees(fileOf(bytes.Repeat(synth.Blocks(block), 6), where), compile(t, tuning, q), want, nil); err != nil {
			t.Error(err)
		}
	})
}

// A device leaves a randomised block to the host, and finds good blocks that are hidden in another but are not real.
func TestUnusualBlocksAmongUsualOnes(t *testing.T) {
	q, text, blocks := sample()
	blocks[3] = synth.Randomised(text[3*sampleBlock:][:sampleBlock])
	file := streamOf(slices.Insert(blocks, 6, synth.HidingStreams(2), synth.FromData(make([]byte, 3<<20)))...)
	text, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(file), bzip2.HostOnly()))
	if err != nil {
		t.Fatal(err)
	}
	want := wantedLines(t, q, text)
	everywhere(t, func(t *testing.T, where bzip2.Option) {
		for _, opts := range [][]bzip2.Option{{where}, {where, bzip2.WithDeviceMemoryLimit(device.LeastMemory)}} {
			if err := agrees(fileOf(file, opts...), compile(t, smallTuning(), q), want, nil); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestWithNoMemoryForScratchTheHostSearches(t *testing.T) {
	q, text, blocks := sample()
	d, m, want := gputest.Twin(t), compile(t, smallTuning(), q), wantedLines(t, q, text)
	r := bzip2.NewReader(bytes.NewReader(streamOf(blocks...)), onDevice(d))
	if _, err := r.Read(make([]byte, 1)); err != nil { // all blocks are decoded in one batch
		t.Fatal(err)
	}
	d.SetBudget(1)
	stop := d.Profile()
	count, err := r.Count((*bzip2.Matcher)(m))
	if hasSearched(stop()) {
		t.Error("the search took memory beyond the budget")
	}
	if count != reference.Count(want) || err != nil {
		t.Errorf("counted %d with the error %v", count, err)
	}
}

// Each call of OpenCL that follows the decoding fails in turn. So the host takes over at every point in the text.
func TestFailingCalls(t *testing.T) {
	q, text, blocks := sample()
	tuning := smallTuning()
	tuning.MostStretch, tuning.Stretches = 4*sampleBlock, 2
	d := gputest.Trusted(t) // any other searches only if it is named
	m, file, want := compile(t, tuning, q), streamOf(blocks...), wantedLines(t, q, text)
	defer decode.PreferDevice(d)()

	for name, opts := range map[string][]bzip2.Option{"automatic": nil, "named": {onDevice(d)}} {
		noticed := 0
		for target, more := int64(1), true; more; target++ {
			r := bzip2.NewReader(bytes.NewReader(file), opts...)
			var calls atomic.Int64
			undo := cl.PlantFaults(func(call string) bool {
				return call != "clSetKernelArg" && r.Stats().Blocks > 0 && calls.Add(1) == target
			})
			got, err := collect(compressed(func() searchable { return r }).lines(m))
			undo()
			more = calls.Load() >= target

			wanted := want
			if err != nil || r.Stats().Fallback != nil {
				noticed++
			}
			if name == "named" && errors.Is(err, ocl.ErrDevice) {
				wanted, err = want[:min(len(got), len(want))], nil
			}
			if err != nil || !reflect.DeepEqual(got, wanted) {
				t.Fatalf("%s, call %d: got %d lines of %d, and the error %v", name, target, len(got), len(want), err)
			}
		}
		if noticed < 20 {
			t.Errorf("%s: only %d failing calls were noticed", name, noticed)
		}
	}
}

func collect(lines iter.Seq2[search.Line, error]) ([]search.Line, error) {
	all := []search.Line{}
	for line, err := range lines {
		if err != nil {
			return all, err
		}
		line.Text = bytes.Clone(line.Text)
		all = append(all, line)
	}
	return all, nil
}

// The source holds back most of the file until a line has come, so an automatic Reader starts on the host and then moves.
func TestMovingFromTheHostToTheDevice(t *testing.T) {
	const copies = 100
	q, text, blocks := sample()
	d, file, firstLine := gputest.Device(t), streamOf(blocks...), make(chan struct{})
	defer decode.PreferDeviceFrom(d, int64(2*len(file)))()
	gate := readerFunc(func([]byte) (int, error) {
		<-firstLine
		return 0, io.EOF
	})
	r := bzip2.NewReader(io.MultiReader(bytes.NewReader(file), gate, bytes.NewReader(bytes.Repeat(file, copies-1))))
	open := sync.OnceFunc(func() { close(firstLine) })
	lines := func(yield func(bzip2.Line, error) bool) {
		r.Search((*bzip2.Matcher)(compile(t, smallTuning(), q)))(func(line bzip2.Line, err error) bool {
			open()
			return yield(line, err)
		})
	}
	if err := reference.Compare(lines, wantedLines(t, q, bytes.Repeat(text, copies))); err != nil {
		t.Error(err)
	}
	if s := r.Stats(); s.HostBlocks == 0 || len(s.Devices) != 1 || s.Blocks != int64(copies*len(blocks)) {
		t.Errorf("got %+v", s)
	}
}

func TestSeveralDevices(t *testing.T) {
	q, text, blocks := sample()
	devices := bzip2.WithDevices((*ocl.Device)(gputest.Device(t)), (*ocl.Device)(gputest.Twin(t)))
	want := wantedLines(t, q, bytes.Repeat(text, 60))
	if err := agrees(fileOf(bytes.Repeat(streamOf(blocks...), 60), devices), compile(t, smallTuning(), q), want, nil); err != nil {
		t.Error(err)
	}
}

func TestAnUntrustedDeviceSearchesOnlyIfItIsNamed(t *testing.T) {
	q, text, blocks := sample()
	d := gputest.Untrusted(t)
	defer decode.PreferDevice(d)()
	for named, where := range map[bool][]bzip2.Option{false: nil, true: {onDevice(d)}} {
		stop, r := d.Profile(), fileOf(bytes.Repeat(streamOf(blocks...), 2), where...)
		err := agrees(r, compile(t, smallTuning(), q), wantedLines(t, q, bytes.Repeat(text, 2)), nil)
		profile := stop()
		if hasSearched(profile) != named || len(profile) == 0 || err != nil {
			t.Errorf("named: %v, searched: %v, commands: %d, error: %v", named, hasSearched(profile), len(profile), err)
		}
	}
}

func hasSearched(profile []gpu.Timing) bool {
	return slices.ContainsFunc(profile, func(t gpu.Timing) bool { return t.Name == "gather_chunks" })
}
