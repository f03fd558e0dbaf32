package sorting_test

import (
	"fmt"
	"log"
	"net/netip"
	"time"

	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

func ExampleTopK() {
	scores := []float32{0.2, 0.9, 0.4, 0.9, 0.7}
	best, err := sorting.TopK(scores, 3, sorting.Descending())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(best)
	// Output: [1 3 4]
}

func ExampleTopKBuffer() {
	distances, err := ocl.Upload(firstDevice(), []float32{2.5, 0.5, 9, 1})
	check(err)
	defer distances.Close()

	nearest, err := sorting.TopKBuffer(distances, 2)
	check(err)
	fmt.Println(nearest)
	// Output: [1 3]
}

func ExampleSortStrings() {
	words := []string{"pear", "Plum", "", "peach", "pea"}
	if err := sorting.SortStrings(words); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", words)
	// Output: ["" "Plum" "pea" "peach" "pear"]
}

func ExampleArgsortStrings() {
	order, err := sorting.ArgsortStrings([][]byte{[]byte("b"), []byte("a"), []byte("b"), nil})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(order)
	// Output: [3 1 0 2]
}

func ExampleArgsortColumns() {
	year := func(y int) time.Time { return time.Date(y, 1, 1, 0, 0, 0, 0, time.UTC) }
	cities := []string{"Rome", "Paris", "Rome", "Paris"}
	built := []time.Time{year(80), year(1345), year(1626), year(1889)}
	order, err := sorting.ArgsortColumns([]sorting.Column{
		sorting.StringColumn(cities),
		sorting.TimeColumn(built).Descending(),
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range order {
		fmt.Println(cities[row], built[row].Year())
	}
	// Output:
	// Paris 1889
	// Paris 1345
	// Rome 1626
	// Rome 80
}

func ExampleNumberColumn() {
	shops, prices := []uint16{2, 1, 2, 1}, []float32{9.5, 3, 20, 7.25}
	order, err := sorting.ArgsortColumns([]sorting.Column{
		sorting.NumberColumn(shops),
		sorting.NumberColumn(prices).Descending(),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(order)
	// Output: [3 1 2 0]
}

func ExampleBytes16Column() {
	var addresses [][16]byte
	for _, text := range []string{"2001:db8::10", "::1", "2001:db8::9"} {
		addresses = append(addresses, netip.MustParseAddr(text).As16())
	}
	order, err := sorting.ArgsortColumns([]sorting.Column{sorting.Bytes16Column(addresses)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(order)
	// Output: [1 2 0]
}
