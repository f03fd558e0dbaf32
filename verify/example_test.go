package verify_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/verify"
)

func ExampleBzip2() {
	const hello = "QlpoOTFBWSZTWVSkl4QAAALRgAAQQAQGRJCAIAAxADAgaGIASdSyHz8XckU4UJBUpJeE"
	file := base64.NewDecoder(base64.StdEncoding, strings.NewReader(hello))

	// Leave out HostOnly to check the best GPU.
	report, err := verify.Bzip2(file, nil, bzip2.HostOnly())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d of %d blocks verified, %d bytes\n", report.Verified, report.Blocks, report.OutputBytes)
	// Output: 1 of 1 blocks verified, 13 bytes
}

func ExampleBzip2Writer() {
	// Leave out HostOnly to check the best GPU.
	report, err := verify.Bzip2Writer(strings.NewReader("Hello, world!"), nil, bzip2.HostOnly())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d of %d blocks verified, %d bytes\n", report.Verified, report.Blocks, report.InputBytes)
	// Output: 1 of 1 blocks verified, 13 bytes
}

// A mismatch is our fault or the device's, and comes with what a bug report needs.
func ExampleBlockError() {
	_, err := verify.Bzip2(os.Stdin, nil)
	if mismatch, ok := errors.AsType[*verify.BlockError](err); ok && mismatch.Stream != nil {
		err = errors.Join(err, os.WriteFile("mismatch.bz2", mismatch.Stream, 0o600))
	}
	if err != nil {
		log.Fatal(err)
	}
}
