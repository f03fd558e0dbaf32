package multi

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/table"
	"github.com/blocksort/blocksort/internal/sort/table/tabletest"
	"github.com/blocksort/blocksort/internal/workers"
)

func jobOn(t *testing.T, on []*gpu.Device) Job {
	return Job{Devices: on, Workers: workers.NewTeam(t.Context(), 2)}
}

// sortTable checks a table's order. It returns how many rounds the first device made, and whether the host had to merge.
func sortTable(t *testing.T, job Job, rows table.Table, want []int) (rounds int, merged bool) {
	t.Helper()
	job.Watch = func(step Step, run func() error) error {
		if step.Phase == Merge {
			merged = true
		}
		return run()
	}
	stop := job.Devices[0].Profile()
	got, err := job.PlanTable(rows).Sort(t.Context())
	for _, kernel := range stop() {
		if kernel.Name == "settle_rows" {
			rounds = kernel.Calls
		}
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%d rows of %d fields: wrong order, or error %v", rows.Len, len(rows.Fields), err)
	}
	return rounds, merged
}

func TestRandomTablesOnADevice(t *testing.T) {
	job, seeds, lengths, shared := jobOn(t, devices(t, 1)), 60, []int{2, 3, 256, 257, 700, 5000}, []int{0, 7, 8, 100, 10_000}
	if gputest.Full() {
		seeds, lengths = 600, append(lengths, 50_000)
	}
	for seed := range seeds {
		rows, want := tabletest.Random(lengths[seed%len(lengths)], shared[seed%len(shared)], uint64(seed))
		if _, merged := sortTable(t, job, rows, want); merged {
			t.Errorf("seed %d: the device did not do it all", seed)
		}
	}
}

func TestRoundsOfTables(t *testing.T) {
	const n = 300 // too many for a short tie
	small, distinct := input.Make[int8](input.Uniform, n, 1), input.Make[uint64](input.Uniform, n, 1)
	bytes := tabletest.Numbers(small)
	long := input.AwkwardStrings(n, 0, 1)
	for i := range long {
		long[i] = strings.Repeat("x", 10_000) + long[i]
	}
	for name, c := range map[string]struct {
		columns    []tabletest.Column
		mostRounds int
	}{
		"narrow columns share a round":        {[]tabletest.Column{bytes, bytes.Descending(), bytes}, 1},
		"columns after the last tie are idle": {[]tabletest.Column{tabletest.Numbers(distinct), tabletest.Strings(long)}, 1},
		"a common prefix is skipped":          {[]tabletest.Column{tabletest.Strings(long)}, 12},
		"pivots halve a staircase":            {[]tabletest.Column{tabletest.Strings(tabletest.Staircase(n, 50))}, 12},
	} {
		rows, want := tabletest.Of(n, c.columns...)
		if rounds, _ := sortTable(t, jobOn(t, devices(t, 1)), rows, want); rounds < 1 || rounds > c.mostRounds {
			t.Errorf("%s: %d rounds", name, rounds)
		}
	}
}

func TestTheHostTakesOverStringsThatAreTooDeep(t *testing.T) {
	shared := strings.Repeat("x", 2<<20)
	rows, want := tabletest.Of(3, tabletest.Strings([]string{shared + "b", "y", shared + "a"}))
	if _, merged := sortTable(t, jobOn(t, devices(t, 1)), rows, want); !merged {
		t.Error("the host did not merge")
	}
}

func TestTablesThatDoNotFit(t *testing.T) {
	const n = 3 * workers.MinElements
	for seed := range 3 {
		job := jobOn(t, devices(t, 1+seed))
		job.MemoryLimit = 4 * n
		rows, want := tabletest.Of(n, tabletest.Strings(input.AwkwardStrings(n, 10*seed, 1)))
		if rounds, merged := sortTable(t, job, rows, want); rounds > 0 || !merged {
			t.Errorf("%d rounds; the host merged: %t", rounds, merged)
		}
	}
}

func TestWordsThatADeviceLeftUnsortedAreItsFault(t *testing.T) {
	const n = 50_000
	job := jobOn(t, devices(t, 1))
	job.MemoryLimit, job.Watch = 4*n, skipSorting
	rows, _ := tabletest.Of(n, tabletest.Strings(input.AwkwardStrings(n, 10, 1)))
	if order, err := job.PlanTable(rows).Sort(t.Context()); order != nil || !errors.Is(err, gpu.ErrDevice) {
		t.Errorf("got %d rows, and the error %v", len(order), err)
	}
}

func TestCancellationInEachPhaseOfATable(t *testing.T) {
	keys := tabletest.Strings(input.AwkwardStrings(20, 10, 1))
	rows, _ := tabletest.Of(20, keys, keys)
	for _, phase := range []Phase{Upload, Sort} {
		ctx, cancel := context.WithCancel(t.Context())
		job := jobOn(t, devices(t, 1))
		job.Watch = func(step Step, run func() error) error {
			if step.Phase == phase {
				cancel()
			}
			return run()
		}
		if _, err := job.PlanTable(rows).Sort(ctx); err != context.Canceled {
			t.Errorf("%v: got the error %v", phase, err)
		}
		cancel()
	}
}
