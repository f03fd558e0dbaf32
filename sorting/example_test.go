package sorting_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

func ExampleSort() {
	keys := []float64{2.5, math.NaN(), -1, math.Inf(1), 0}
	if err := sorting.Sort(keys); err != nil {
		log.Fatal(err)
	}
	fmt.Println(keys)
	// Output: [NaN -1 0 2.5 +Inf]
}

func ExampleSortPairs() {
	years := []int{1996, 1968, 1996, 1961}
	names := []string{"bzip2", "bitonic sort", "bzip", "quicksort"}
	if err := sorting.SortPairs(years, names); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %q\n", years, names)
	// Output: [1961 1968 1996 1996] ["quicksort" "bitonic sort" "bzip2" "bzip"]
}

func ExampleSortBy() {
	words := []string{"three", "four", "one", "two"}
	if err := sorting.SortBy(words, func(word string) int { return len(word) }); err != nil {
		log.Fatal(err)
	}
	fmt.Println(words)
	// Output: [one two four three]
}

// The sorts are stable, so sort by the lesser column first and by the main one last.
func ExampleSortBy_twoColumns() {
	type sale struct {
		shop  uint16
		price float32
	}
	sales := []sale{{2, 9.5}, {1, 3}, {2, 20}, {1, 7.25}}
	if err := sorting.SortBy(sales, func(s sale) float32 { return s.price }, sorting.Descending()); err != nil {
		log.Fatal(err)
	}
	if err := sorting.SortBy(sales, func(s sale) uint16 { return s.shop }); err != nil {
		log.Fatal(err)
	}
	fmt.Println(sales)
	// Output: [{1 7.25} {1 3} {2 20} {2 9.5}]
}

func ExampleArgsort() {
	scores := []int16{70, 95, 70, 80}
	ranking, err := sorting.Argsort(scores, sorting.Descending())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ranking, scores)
	// Output: [1 3 0 2] [70 95 70 80]
}

func ExampleWithSegmentWidth() {
	matrix := []int{3, 1, 2, 9, 8, 7}
	check(sorting.Sort(matrix, sorting.WithSegmentWidth(3)))
	fmt.Println(matrix)
	// Output: [1 2 3 7 8 9]
}

func ExampleWithSegmentRanges() {
	rows := []int{3, 1, 2, -1, 9, 8, -1, -1} // rows of four, which are not full
	check(sorting.Sort(rows, sorting.WithSegmentRanges([]sorting.Range{{Start: 0, End: 3}, {Start: 4, End: 6}})))
	fmt.Println(rows)
	// Output: [1 2 3 -1 8 9 -1 -1]
}

func ExampleWithSegments() {
	rows := []int32{3, 1, 2, 9, 8, 5, 7, 6}
	if err := sorting.Sort(rows, sorting.WithSegments([]int{0, 3, 5, 8})); err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows)
	// Output: [1 2 3 8 9 5 6 7]
}

func ExampleWithAlgorithm() {
	keys := []uint32{30, 10, 20}
	check(sorting.Sort(keys, sorting.WithAlgorithm(sorting.Bitonic), sorting.WithDevices(firstDevice())))
	fmt.Println(keys)
	// Output: [10 20 30]
}

func ExampleDescending() {
	keys := []int8{math.MinInt8, 5, 0}
	check(sorting.Sort(keys, sorting.Descending()))
	fmt.Println(keys)
	// Output: [5 0 -128]
}

func ExampleWithDevices() {
	keys := []uint32{30, 10, 20}
	check(sorting.Sort(keys, sorting.WithDevices(firstDevice())))
	fmt.Println(keys)
	// Output: [10 20 30]
}

func ExampleWithStrategy() {
	keys := []uint32{30, 10, 20}
	check(sorting.Sort(keys, sorting.WithStrategy(sorting.Heterogeneous), sorting.WithDevices(firstDevice())))
	fmt.Println(keys)
	// Output: [10 20 30]
}

func ExampleWithDeviceMemoryLimit() {
	keys := make([]uint32, 1<<20)
	err := sorting.Sort(keys, sorting.WithDevices(firstDevice()), sorting.WithDeviceMemoryLimit(1<<10))
	fmt.Println(errors.Is(err, sorting.ErrOption))
	// Output: true
}

func ExampleHostOnly() {
	keys := []uint32{30, 10, 20}
	check(sorting.Sort(keys, sorting.HostOnly()))
	fmt.Println(keys)
	// Output: [10 20 30]
}

func ExampleWithConcurrency() {
	keys := []uint32{30, 10, 20}
	check(sorting.Sort(keys, sorting.HostOnly(), sorting.WithConcurrency(1)))
	fmt.Println(keys)
	// Output: [10 20 30]
}

func ExampleWithContext() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	keys := []uint32{30, 10, 20}
	fmt.Println(sorting.Sort(keys, sorting.WithContext(ctx)), keys)
	// Output: context canceled [30 10 20]
}

func ExampleSortBuffer() {
	keys := []uint32{30, 10, 20}
	buffer, err := ocl.Upload(firstDevice(), keys)
	check(err)
	defer buffer.Close()

	check(sorting.SortBuffer(buffer))
	check(buffer.Download(keys))
	fmt.Println(keys)
	// Output: [10 20 30]
}

func ExampleSortBufferPairs() {
	device, weights := firstDevice(), []float32{0.3, 0.1, 0.2}
	keys, err := ocl.Upload(device, []uint32{30, 10, 20})
	check(err)
	defer keys.Close()
	values, err := ocl.Upload(device, weights)
	check(err)
	defer values.Close()

	check(sorting.SortBufferPairs(keys, values))
	check(values.Download(weights))
	fmt.Println(weights)
	// Output: [0.1 0.2 0.3]
}

func ExampleWithSegmentsBuffer() {
	device, rows := firstDevice(), []uint32{3, 1, 2, 9, 8}
	keys, err := ocl.Upload(device, rows)
	check(err)
	defer keys.Close()
	offsets, err := ocl.Upload(device, []uint32{0, 3, 5})
	check(err)
	defer offsets.Close()

	check(sorting.SortBuffer(keys, sorting.WithSegmentsBuffer(offsets)))
	check(keys.Download(rows))
	fmt.Println(rows)
	// Output: [1 2 3 8 9]
}

func ExampleSortStructs() {
	type point struct{ X, Y int32 }
	const byDistance = `
		typedef struct { int x, y; } Item;
		bool less(Item a, Item b) { return a.x * a.x + a.y * a.y < b.x * b.x + b.y * b.y; }`

	points := []point{{3, 4}, {0, -1}, {-5, 0}, {1, 1}}
	check(sorting.SortStructs(points, byDistance, sorting.WithDevices(firstDevice())))
	fmt.Println(points)
	// Output: [{0 -1} {1 1} {3 4} {-5 0}]
}

func ExampleSortBufferStructs() {
	type point struct{ X, Y int32 }
	const byDistance = `
		typedef struct { int x, y; } Item;
		bool less(Item a, Item b) { return a.x * a.x + a.y * a.y < b.x * b.x + b.y * b.y; }`

	points := []point{{3, 4}, {0, -1}, {1, 1}}
	buffer, err := ocl.Upload(firstDevice(), points)
	check(err)
	defer buffer.Close()

	check(sorting.SortBufferStructs(buffer, byDistance))
	check(buffer.Download(points))
	fmt.Println(points)
	// Output: [{0 -1} {1 1} {3 4}]
}

func firstDevice() *ocl.Device {
	devices, err := ocl.Select("0")
	check(err)
	return devices[0]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
