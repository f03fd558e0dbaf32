package device

import (
	"errors"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/key"
)

func TestKnownInputReachesHalvesAndEvenSplitters(t *testing.T) {
	if gputest.Simulated() || testing.Short() {
		t.Skip("too long, and other tests run each kernel")
	}
	tuning := *testTuning(gputest.Device(t))
	tuning.MSD8.DigitBits = max(tuning.MSD8.DigitBits, 4) // enough buckets for the known input
	job := Job{Len: knownLen, Order: key.OrderOf[uint64](false), Tuning: &tuning}

	d := gputest.Untrusted(t)
	var err error
	if ran := launches(d, func() { err = job.PassKnownAnswer(d) }); err != nil || ran["space_splitters"] == 0 {
		t.Errorf("got the error %v, after these ran: %v", err, ran)
	}

	wrongHalves := gputest.Untrusted(t, "STORES_HALVES ? encode_key(key, flip)", "STORES_HALVES ? encode_key(key, flip) | 1")
	if err := job.PassKnownAnswer(wrongHalves); !errors.Is(err, gpu.ErrDevice) || !strings.Contains(err.Error(), "known input") {
		t.Errorf("wrong halves gave the error %v", err)
	}
}

func TestKnownInputReachesTheSortOfLeavesWithValues(t *testing.T) {
	if gputest.Simulated() || testing.Short() {
		t.Skip("too long, and other tests run each kernel")
	}
	d := gputest.Untrusted(t, "(word >> STABLE_POSITION_BITS) + bounds.least", "(word >> STABLE_POSITION_BITS) + bounds.least + 1")
	job := Job{Len: SampledFrom(d), Order: key.OrderOf[uint64](false), ValueSize: wordSize}
	if err := job.PassKnownAnswer(d); !errors.Is(err, gpu.ErrDevice) || !strings.Contains(err.Error(), "known input") {
		t.Errorf("wrong leaves gave the error %v", err)
	}
}
