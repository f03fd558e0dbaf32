package device

import (
	"cmp"
	"errors"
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
		words.Upload(ctx, 0, gpu.Bytes(codes)), s.ByCodes(ctx, 64))
	if got, orderErr := s.Order(); err != nil || orderErr != nil || !slices.Equal(got, want) {
		t.Errorf("wrong order, or the errors %v and %v", err, orderErr)
	}
	if ran := callsByName(stop()); ran["sort_short_ties"] == 0 || ran["sort_short_ties"] > ran["settle_rows"]-2 {
		t.Errorf("want some rounds of short ties, and at least two others; these ran: %v", ran)
	}
}

func TestALongRoundGetsTheSampleSort(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("other tests run each kernel")
	}
	d := gputest.Device(t)
	codes := input.Make[uint64](input.Uniform, testTuning(d).SurveyFrom, 1)
	want := stableOrder(len(codes), Job{}, func(a, b int) int { return cmp.Compare(codes[a], codes[b]) })
	ran := launches(d, func() {
		s, err := TableJob{Len: len(codes), Tuning: testTuning(d)}.Start(t.Context(), d, d.Account(0))
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		words, _ := s.Column()
		err = errors.Join(words.Upload(t.Context(), 0, gpu.Bytes(codes)), s.ByCodes(t.Context(), 64))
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
	s, err := TableJob{Len: 3, Tuning: testTuning(d)}.Start(t.Context(), d, d.Account(0))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.scratch, s.scratchSizes = Scratch{}, ScratchSizes{}
	words, _ := s.Column()
	err = errors.Join(words.Upload(t.Context(), 0, gpu.Bytes([]uint64{2, 0, 1})), s.ByCodes(t.Context(), 2))
	if got, _ := s.Order(); err != nil || !slices.Equal(got, []int{1, 2, 0}) {
		t.Errorf("got %v, and the error %v", got, err)
	}
}

func TestImpossibleTotalsOfARoundAreADeviceError(t *testing.T) {
	d := gputest.Device(t)
	for _, totals := range [][]uint32{{11, 1}, {4, 3}, {2, 0}} {
		s, err := TableJob{Len: 10}.Start(t.Context(), d, d.Account(0))
		if err != nil {
			t.Fatal(err)
		}
		s.q.Write(s.buffers.totals, 0, gpu.Bytes(totals))
		if err := s.readTotals(); !errors.Is(err, gpu.ErrDevice) {
			t.Errorf("%v: got the error %v", totals, err)
		}
		s.Close()
	}
}
