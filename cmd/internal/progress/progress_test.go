package progress

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// watch runs a bar for so long, on a clock of the test's own, and returns what it printed.
func watch(t *testing.T, total int64, lasts time.Duration, position func(since time.Duration) (in, out int64)) string {
	var screen strings.Builder
	synctest.Test(t, func(*testing.T) {
		start := time.Now()
		b := newBar(&screen, true, total, func() (in, out int64) { return position(time.Since(start)) })
		time.Sleep(lasts)
		fmt.Fprintln(b, "message")
		b.Stop()
		time.Sleep(time.Minute)
	})
	return screen.String()
}

// steady reads a byte a millisecond, and makes a megabyte of it.
func steady(since time.Duration) (in, out int64) {
	return since.Milliseconds(), since.Milliseconds() * 1e6
}

func TestLongWorkShowsItsRateAndTimeLeft(t *testing.T) {
	got := watch(t, 10_000, 2100*time.Millisecond, steady)
	for _, want := range []string{"20%", "2.0 GB at 1.0 GB/s, 8s left", " \rmessage\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
	if _, after, _ := strings.Cut(got, "message\n"); strings.TrimSpace(after) != "" {
		t.Errorf("printed %q after Stop", after)
	}
}

func TestAPipeShowsItsRateAlone(t *testing.T) {
	got := watch(t, Unknown, 2100*time.Millisecond, steady)
	if !strings.Contains(got, "2.0 GB at 1.0 GB/s") || strings.Contains(got, "left") {
		t.Errorf("printed %q", got)
	}
}

func TestShortOrStalledWorkShowsNoBar(t *testing.T) {
	if got := watch(t, 10_000, 999*time.Millisecond, steady); got != "message\n" {
		t.Errorf("short work printed %q", got)
	}
	if got := watch(t, 10_000, time.Minute, func(time.Duration) (in, out int64) { return 1, 1 }); got != "message\n" {
		t.Errorf("stalled work printed %q", got)
	}
}
