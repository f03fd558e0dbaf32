package bzip2_test

import (
	"fmt"
	"log"
	"os"

	"github.com/blocksort/blocksort/bzip2"
)

// The first two failures in a log, each with the line after it.
func ExampleReader_Search() {
	file, err := os.Open("testdata/examples/events.jsonl.bz2")
	if err != nil {
		log.Panic(err)
	}
	defer file.Close()

	failures, err := bzip2.NewMatcher(bzip2.Query{Patterns: []string{`"status": 5\d\d`}, After: 1, Limit: 2})
	if err != nil {
		log.Panic(err)
	}
	for line, err := range bzip2.NewReader(file).Search(failures) {
		if err != nil {
			log.Panic(err)
		}
		if line.Context {
			fmt.Printf("  and then %s\n", line.Text)
		} else {
			fmt.Printf("line %d, at byte %d: %s\n", line.Number, line.Offset, line.Text)
		}
	}
	// Output:
	// line 1, at byte 0: {"service": "shop", "status": 500}
	//   and then {"service": "shop", "status": 200}
	// line 41, at byte 1400: {"service": "shop", "status": 500}
	//   and then {"service": "shop", "status": 200}
}

// There could as well be ten thousand strings.
func ExampleReader_Count() {
	file, err := os.Open("testdata/examples/events.jsonl.bz2")
	if err != nil {
		log.Panic(err)
	}
	defer file.Close()

	failures, err := bzip2.NewMatcher(bzip2.Query{Patterns: []string{"500", "502", "503"}, Fixed: true, WholeWords: true})
	if err != nil {
		log.Panic(err)
	}
	count, err := bzip2.NewReader(file).Count(failures)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(count, "lines")
	// Output: 750 lines
}
