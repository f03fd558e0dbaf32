package bzip2_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/blocksort/blocksort/bzip2"
)

// Close waits for a pending read of the source, which on a stalled connection may never return. Cancelling the context
// first ends both that wait and the request. Deferred calls run in reverse order, so cancel is deferred last.
func ExampleReader_Close() {
	file, err := os.ReadFile("testdata/examples/events.jsonl.bz2")
	if err != nil {
		log.Panic(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = w.Write(file)
		_ = http.NewResponseController(w).Flush()
		<-request.Context().Done() // the response never ends
	}))
	defer server.Close()

	readFirstMegabyte := func() (int64, error) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
		if err != nil {
			return 0, err
		}
		response, err := server.Client().Do(request)
		if err != nil {
			return 0, err
		}
		defer response.Body.Close()

		r := bzip2.NewReader(response.Body, bzip2.WithContext(ctx))
		defer r.Close()
		defer cancel() // runs before Close
		return io.CopyN(io.Discard, r, 1_000_000)
	}
	fmt.Println(readFirstMegabyte())
	// Output: 1000000 <nil>
}
