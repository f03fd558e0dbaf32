package bzip2_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/blocksort/blocksort/bzip2"
)

func ExampleNewWriter() {
	var file bytes.Buffer
	w := bzip2.NewWriter(&file)
	if _, err := io.WriteString(w, "hello, world\n"); err != nil {
		log.Fatal(err)
	}
	if err := w.Close(); err != nil { // the stream is whole only if this succeeds
		log.Fatal(err)
	}

	if _, err := io.Copy(os.Stdout, bzip2.NewReader(&file)); err != nil {
		log.Fatal(err)
	}
	// Output: hello, world
}

// This compresses numbered lines, and reads one back without decoding the blocks before it.
func ExampleWriter_Index() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	var file bytes.Buffer
	w := bzip2.NewWriter(&file, bzip2.WithLevel(1), bzip2.KeepIndex())
	for i := range 30_000 {
		fmt.Fprintf(w, "line %05d\n", i) // Close returns any error of these
	}
	check(w.Close())
	index, err := w.Index()
	check(err)

	r, err := bzip2.NewSeekReader(bytes.NewReader(file.Bytes()), index)
	check(err)
	line := make([]byte, len("line 00000\n"))
	_, err = r.ReadAt(line, 25_000*int64(len(line)))
	check(err)
	fmt.Printf("%d blocks, %s", index.Blocks(), line)
	// Output: 4 blocks, line 25000
}
