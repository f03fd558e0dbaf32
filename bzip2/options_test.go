package bzip2_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

func TestBadOptions(t *testing.T) {
	d := (*ocl.Device)(gputest.Device(t))
	least := fmt.Sprintf("the least that works is %dMiB", device.LeastMemory>>20)
	for want, option := range map[string]bzip2.Option{
		"empty": bzip2.WithDevices(), "twice": bzip2.WithDevices(d, d), "holds nil": bzip2.WithDevices(nil),
		"at least 1": bzip2.WithConcurrency(0), "negative": bzip2.WithMaxOutput(-1),
		least: bzip2.WithDeviceMemoryLimit(device.LeastMemory - 1),
	} {
		if _, err := io.ReadAll(threeBlocks().open(option)); !errors.Is(err, bzip2.ErrOption) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestMaxOutput(t *testing.T) {
	f := threeBlocks()
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		mustGive(t, f.open(append(where, bzip2.WithMaxOutput(6000))...), f.plain)
		for limit, whole := range map[int64]int64{0: 0, 1: 0, 2999: 0, 3000: 3000, 3001: 3000, 5999: 5000} {
			opts := append(slices.Clip(where), bzip2.WithMaxOutput(limit))
			if got, err := io.ReadAll(f.open(opts...)); !errors.Is(err, bzip2.ErrMaxOutput) || !bytes.Equal(got, f.plain[:limit]) {
				t.Errorf("Read under %d: %d bytes, error %v", limit, len(got), err)
			}
			if size, err := f.open(opts...).Check(); !errors.Is(err, bzip2.ErrMaxOutput) || size != whole {
				t.Errorf("Check under %d: %d bytes, error %v", limit, size, err)
			}
		}
		// It stops the work too: this is a terabyte.
		terabyte := bytes.NewReader(bytes.Repeat(bomb().file, 100_000))
		if n, err := bzip2.NewReader(terabyte, append(where, bzip2.WithMaxOutput(100))...).WriteTo(io.Discard); n != 100 || !errors.Is(err, bzip2.ErrMaxOutput) {
			t.Errorf("%d bytes, error %v", n, err)
		}
	})
}

func TestWhatFollowsAStream(t *testing.T) {
	f := threeBlocks()
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		for after, option := range map[string]bzip2.Option{
			"other data": bzip2.IgnoreTrailingData(), string(f.file): bzip2.SingleStream(), "BZ": bzip2.SingleStream(),
		} {
			r := bzip2.NewReader(strings.NewReader(string(f.file)+after), append(where, option)...)
			if mustGive(t, r, f.plain); r.Stats().InputOffset != int64(len(f.file)) {
				t.Errorf("the stream took %d bytes, not %d", len(f.file), r.Stats().InputOffset)
			}
		}
	})
}

func TestOneThreadStartsNoGoroutine(t *testing.T) {
	f := bulky().times(4)
	source, most := bytes.NewReader(f.file), runtime.NumGoroutine()
	watching := readerFunc(func(p []byte) (int, error) {
		if now := runtime.NumGoroutine(); now > most {
			t.Errorf("%d goroutines more", now-most)
		}
		return source.Read(p)
	})
	mustGive(t, bzip2.NewReader(watching, bzip2.HostOnly(), bzip2.WithConcurrency(1), bzip2.WithContext(t.Context())), f.plain)
}

func TestEnvironmentNamesTheDevice(t *testing.T) {
	f, d := threeBlocks(), gputest.Device(t)
	t.Setenv("BLOCKSORT_DEVICE", gputest.Number(d))
	for want, r := range map[int64]*bzip2.Reader{0: f.open(), 3: f.open(bzip2.HostOnly())} {
		if mustGive(t, r, f.plain); r.Stats().HostBlocks != want || len(r.Stats().Devices) != 1-int(want/3) {
			t.Errorf("stats %+v, want %d blocks on the host", r.Stats(), want)
		}
	}
	t.Setenv("BLOCKSORT_DEVICE", "99")
	if _, err := io.ReadAll(f.open()); !errors.Is(err, ocl.ErrDevice) || !strings.Contains(err.Error(), "BLOCKSORT_DEVICE") {
		t.Errorf("got %v", err)
	}
}

func TestBatchesNeedADevice(t *testing.T) {
	if _, err := readBatches(t, threeBlocks().open(bzip2.HostOnly())); !errors.Is(err, ocl.ErrDevice) {
		t.Errorf("got %v", err)
	}
}
