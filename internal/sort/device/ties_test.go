package device

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
)

// Package multi tests tables of every kind. This table is small enough for Oclgrind, and launches each kernel.
func TestTiesOfStringsAndCodes(t *testing.T) {
	const n = plainGroupSize + 1
	d, ctx := gputest.Device(t), t.Context()
	texts, codes := input.AwkwardStrings(n, 140, 1), input.Make[uint64](input.Uniform, n, 1)
	offsets := make([]int64, n+1)
	for i, text := range texts {
		offsets[i+1] = offsets[i] + int64(len(text))
		codes[i] &= 1<<63 | 3
	}
	want := stableOrder(n, Job{}, func(a, b int) int { return cmp.Or(cmp.Compare(texts[b], texts[a]), cmp.Compare(codes[a], codes[b])) })

	stop := d.Profile()
	s, err := TableJob{Len: n, TextBytes: offsets[n], Tuning: &shrunken}.Start(ctx, d, d.Account(0))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	words, text := s.Column()
	err = errors.Join(
		words.Upload(ctx, 0, gpu.Bytes(offsets)), text.Upload(ctx, 0, []byte(strings.Join(texts, ""))), s.ByStrings(ctx, true, false),
		words.Upload(ctx, 0, gpu.Bytes(codes)), s.ByCodes(ctx, 64, true))
	if got, orderErr := s.Order(); err != nil || orderErr != nil || !slices.Equal(got, want) {
		t.Errorf("wrong order, or the errors %v and %v", err, orderErr)
	}
	if ran := callsByName(stop()); ran["sort_by_counting"] == 0 || ran["sweep"] == 0 || ran["break_short_ties"] != 2 {
		t.Errorf("want rounds of both kinds, and short ties in both columns; these ran: %v", ran)
	}
}

func TestALongRoundGetsTheSampleSort(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("other tests run each kernel")
	}
	d := gputest.Device(t)
	codes := input.Make[uint64](input.Uniform, max(testTuning(d).SurveyFrom, testTuning(d).Ties.LongestCounted+1), 1)
	want := stableOrder(len(codes), Job{}, func(a, b int) int { return cmp.Compare(codes[a], codes[b]) })
	ran := launches(d, func() {
		s, err := TableJob{Len: len(codes), Tuning: testTuning(d)}.Start(t.Context(), d, d.Account(0))
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		words, _ := s.Column()
		err = errors.Join(words.Upload(t.Context(), 0, gpu.Bytes(codes)), s.ByCodes(t.Context(), 64, true))
		if got, _ := s.Order(); err != nil || !slices.Equal(got, want) {
			t.Errorf("wrong order, or the error %v", err)
		}
	})
	if ran["finish_leaves"] != 1 {
		t.Errorf("these ran: %v", ran)
	}
}

func TestARoundTakesScratchThatTheFirstDidNot(t *testing.T) {
	d := gputest.Device(t)
	codes := input.Make[uint64](input.Uniform, shrunken.Ties.ShortLen+1, 1)
	s, err := TableJob{Len: len(codes), Tuning: &shrunken}.Start(t.Context(), d, d.Account(0))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.scratch, s.scratchSizes = Scratch{}, ScratchSizes{}
	words, _ := s.Column()
	err = errors.Join(words.Upload(t.Context(), 0, gpu.Bytes(codes)), s.ByCodes(t.Context(), 64, true))
	want := stableOrder(len(codes), Job{}, func(a, b int) int { return cmp.Compare(codes[a], codes[b]) })
	if got, _ := s.Order(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, and the error %v", got, err)
	}
}

func TestImpossibleCountsOfARoundAreADeviceError(t *testing.T) {
	const rows = 20
	d, shortLen := gputest.Device(t), uint32(shrunken.Ties.ShortLen)
	for _, counts := range [][tieLists]tieCounts{
		{shortTies: {1, rows + 1}},
		{shortTies: {3, 4}},
		{laterShortTies: {0, 2}},
		{longTies: {1, shortLen}},
		{laterLongTies: {2, 2*shortLen + 1}},
		{shortTies: {1, 2}, laterLongTies: {1, rows - 1}},
	} {
		s, err := TableJob{Len: rows, Tuning: &shrunken}.Start(t.Context(), d, d.Account(0))
		if err != nil {
			t.Fatal(err)
		}
		if s.addTies(newTies{counts: counts}, rows); !errors.Is(s.q.Err(), gpu.ErrDevice) {
			t.Errorf("%v: got the error %v", counts, s.q.Err())
		}
		s.Close()
	}
}

// The first column makes ties of every length around ShortLen, and many of that length. The second breaks them.
func TestTiesOfEachLength(t *testing.T) {
	d, ctx := gputest.Device(t), t.Context()
	tuning := testTuning(d)
	var first []uint64
	for i := range 4 * tuning.Ties.GroupSize { // enough for one of ShortLen to start in a work-group's last slot
		first = append(first, slices.Repeat([]uint64{uint64(2 * i)}, i%(tuning.Ties.ShortLen+3))...)
		first = append(first, slices.Repeat([]uint64{uint64(2*i + 1)}, tuning.Ties.ShortLen)...)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(first), func(a, b int) { first[a], first[b] = first[b], first[a] })
	second := input.Make[uint64](input.Uniform, len(first), 1)
	for i := range second {
		second[i] &= 3<<62 | 3
	}
	want := stableOrder(len(first), Job{}, func(a, b int) int {
		return cmp.Or(cmp.Compare(first[a], first[b]), cmp.Compare(second[a], second[b]))
	})

	s, err := TableJob{Len: len(first), Tuning: tuning}.Start(ctx, d, d.Account(0))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	words, _ := s.Column()
	err = errors.Join(
		words.Upload(ctx, 0, gpu.Bytes(first)), s.ByCodes(ctx, 16, false),
		words.Upload(ctx, 0, gpu.Bytes(second)), s.ByCodes(ctx, 64, false))
	if got, _ := s.Order(); err != nil || !slices.Equal(got, want) || !s.Tied() {
		t.Errorf("wrong order, no ties left, or the error %v", err)
	}
}

func TestTiesThatNeedTooManyRounds(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("the strings are too long")
	}
	const length = 2 << 20
	d, ctx := gputest.Device(t), t.Context()
	for rows, wantRounds := range map[int]int{2: 0, shrunken.Ties.ShortLen + 1: mostStringRounds} {
		offsets := make([]int64, rows+1)
		for i := range offsets {
			offsets[i] = int64(i) * length
		}
		ran := launches(d, func() {
			s, err := TableJob{Len: rows, TextBytes: offsets[rows], Tuning: &shrunken}.Start(ctx, d, d.Account(0))
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			words, text := s.Column()
			err = errors.Join(words.Upload(ctx, 0, gpu.Bytes(offsets)), text.Upload(ctx, 0, make([]byte, offsets[rows])))
			if err = cmp.Or(err, s.ByStrings(ctx, false, true)); err != ErrTooDeep {
				t.Errorf("%d rows: got the error %v", rows, err)
			}
		})
		if ran["settle_rows"] != wantRounds {
			t.Errorf("%d rows: these ran: %v", rows, ran)
		}
	}
}
