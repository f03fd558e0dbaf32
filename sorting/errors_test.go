package sorting

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

type refusal struct {
	err  error
	text string
	kind error // ErrOption, ErrArgument, ocl.ErrDevice, or nil for none of those
}

func wantRefusals(t *testing.T, refusals []refusal) {
	t.Helper()
	for _, r := range refusals {
		matches := func(kind error) bool { return errors.Is(r.err, kind) == (r.kind == kind) }
		if r.err == nil || !strings.Contains(r.err.Error(), r.text) || !matches(ErrOption) || !matches(ErrArgument) || !matches(ocl.ErrDevice) {
			t.Errorf("got the error %v, want one with %q, of the kind %v", r.err, r.text, r.kind)
		}
	}
}

func TestBadArgumentsLeaveTheDataWhole(t *testing.T) {
	d, other := testDevice(t), (*ocl.Device)(gputest.Twin(t))
	offer(t, nil)
	keys, values := []id{3, 1, 2}, []id{30, 10, 20}
	upload := func(d *ocl.Device, data []id) *ocl.Buffer[id] {
		buffer, err := ocl.Upload(d, data)
		must(t, err)
		t.Cleanup(func() { must(t, buffer.Close()) })
		return buffer
	}
	buffer, closed := upload(d, keys), upload(d, keys)
	closedOffsets, err := ocl.Upload(d, []uint32{0, 1, 3})
	must(t, errors.Join(err, closed.Close(), closedOffsets.Close()))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	const less = " bool less(Item a, Item b) { return a < b; }"
	on := WithDevices(d)

	wantRefusals(t, []refusal{
		{SortPairs(keys, values[:2]), "3 keys and 2 values", ErrArgument},
		{SortPairs(keys[:2], keys[1:]), "share memory", ErrArgument},
		{SortBy[id, id](keys, nil), "key function is nil", ErrArgument},
		{Sort(keys, WithSegments(nil)), "start with 0", ErrOption},
		{Sort(keys, WithSegments([]int{1, 3})), "start with 0", ErrOption},
		{Sort(keys, WithSegments([]int{0, 2, 1, 3})), "segment 1 ends at 1", ErrOption},
		{Sort(keys, WithSegments([]int{0, 4})), "not with 4", ErrOption},
		{Sort(keys, WithAlgorithm(9)), "no Algorithm(9)", ErrOption},
		{Sort(keys, WithAlgorithm(Quick), HostOnly()), "quick needs a device", ErrOption},
		{Sort(keys, WithAlgorithm(Bucket)), "no GPU was found", ocl.ErrDevice},
		{Sort(keys, WithDevices()), "empty", ErrOption},
		{Sort(keys, WithDevices(d, d)), "twice", ErrOption},
		{Sort(keys, WithConcurrency(0)), "at least 1", ErrOption},
		{Sort(keys, WithDeviceMemoryLimit(0)), "above zero", ErrOption},
		{Sort(keys, on, WithDeviceMemoryLimit(8)), "limit of 8 bytes is too small", ErrOption},
		{Sort(keys, on, WithContext(ended)), "canceled", nil},
		{SortBuffer[id](nil), "buffer is nil", ErrArgument},
		{SortBuffer(closed), "closed", ErrArgument},
		{SortBuffer(buffer, HostOnly()), "another place", ErrOption},
		{SortBuffer(buffer, WithDevices(other)), "another place", ErrOption},
		{SortBuffer(buffer, WithAlgorithm(Radix), WithDeviceMemoryLimit(8)), "limit of 8 bytes is too small", ErrOption},
		{SortBufferPairs(buffer, closed), "closed", ErrArgument},
		{SortBuffer(buffer, WithSegmentsBuffer(closedOffsets)), "offsets: the buffer is closed", ErrOption},
		{Sort(keys, WithSegmentsBuffer(closedOffsets)), "offsets: the buffer is closed", ErrOption},
		{SortBufferPairs(buffer, buffer), "same buffer", ErrArgument},
		{SortBufferPairs(buffer, upload(d, values[:1])), "3 keys and 1 values", ErrArgument},
		{SortBufferPairs(buffer, upload(other, values)), "another device", ErrArgument},
		{SortStructs(keys, "typedef int Item;"+less), "no GPU was found", ocl.ErrDevice},
		{SortStructs(keys, "typedef int Item;"+less, HostOnly()), "needs a device", ErrOption},
		{SortStructs(keys, "typedef int Item;"+less, on, WithAlgorithm(Radix)), "cannot use a comparison", ErrOption},
		{SortStructs(keys, "typedef long Item;"+less, on), "Item_must_have_4_bytes", nil},
		{SortStructs(keys, " ", on), "empty", ErrArgument},
		{SortStructs([]string{"a"}, less, on), "holds pointers", ErrArgument},
		{SortStructs(make([][257]byte, 1), less, on), "257 bytes", ErrArgument},
		{SortBufferStructs(buffer, "typedef int Item; nonsense"+less), "nonsense", nil},
	})
	onDevice := make([]id, len(keys))
	must(t, buffer.Download(onDevice))
	if !slices.Equal(keys, []id{3, 1, 2}) || !slices.Equal(values, []id{30, 10, 20}) || !slices.Equal(onDevice, keys) {
		t.Errorf("the data is now %v, %v and %v", keys, values, onDevice)
	}
}

func TestOnlyTheCallersOwnLimitIsABadOption(t *testing.T) {
	const budget = 1 << 20
	d := (*ocl.Device)(gputest.Twin(t))
	must(t, d.SetMemoryBudget(budget))
	keys := tied(budget / 4)
	sort := func(limit int64) error {
		return Sort(keys, WithDevices(d), WithStrategy(P2P), WithDeviceMemoryLimit(limit))
	}
	wantRefusals(t, []refusal{{sort(budget / 2), "too small", ErrOption}, {sort(budget + 1), "not enough memory", ocl.ErrDevice}})
}

func TestTheLimitThatAnErrorNamesIsTheLeast(t *testing.T) {
	on, keys := WithDevices(testDevice(t)), tied(10_000)
	for _, way := range []Option{{}, WithStrategy(P2P), WithSegments([]int{0, 1, len(keys)})} {
		_, figure, _ := strings.Cut(fmt.Sprint(Sort(keys, on, way, WithDeviceMemoryLimit(1))), "needs ")
		need, err := strconv.ParseInt(figure, 10, 64)
		must(t, err)
		wantRefusals(t, []refusal{{Sort(keys, on, way, WithDeviceMemoryLimit(need-1)), figure, ErrOption}})
		must(t, Sort(keys, on, way, WithDeviceMemoryLimit(need)))
	}
}

func TestBadComparisonIsNotTheDevicesFault(t *testing.T) {
	err := SortStructs([]id{}, "typedef int Item; nonsense", WithDevices(testDevice(t)))
	if refusal, ok := errors.AsType[*ocl.BuildError](err); !ok || refusal.Log == "" || errors.Is(err, ocl.ErrDevice) {
		t.Errorf("got the error %v", err)
	}
}

func TestDriverThatFailsToBuildIsNotTheComparisonsFault(t *testing.T) {
	on := WithDevices((*ocl.Device)(gputest.Twin(t)))
	defer cl.PlantFaults(func(call string) bool { return call == "clBuildProgram" })()
	err := SortStructs([]id{}, "typedef int Item; bool less(Item a, Item b) { return a < b; }", on)
	if !errors.Is(err, ocl.ErrDevice) || errors.As(err, new(*ocl.BuildError)) {
		t.Errorf("got the error %v", err)
	}
}
