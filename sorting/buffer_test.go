package sorting

import (
	"errors"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/ocl"
)

func TestStructsWithNoRoomForTheQuicksortGetTheBitonicSort(t *testing.T) {
	const less = "typedef int Item; bool less(Item a, Item b) { return a < b; }"
	items := []int32{5, -1, 4, 2, 3}
	buffer, err := ocl.Upload(testDevice(t), items)
	must(t, err)
	defer buffer.Close()
	limit := WithDeviceMemoryLimit(int64(len(items)) * (8 + 4)) // an entry and a copy of each item
	if err := SortBufferStructs(buffer, less, limit, WithAlgorithm(Quick)); !errors.Is(err, ErrOption) {
		t.Errorf("the quicksort gives the error %v", err)
	}
	must(t, SortBufferStructs(buffer, less, limit))
	must(t, buffer.Download(items))
	if !slices.Equal(items, []int32{-1, 2, 3, 4, 5}) {
		t.Errorf("got %v", items)
	}
}
