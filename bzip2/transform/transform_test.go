package transform_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/bzip2/transform"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/encode"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

func ExampleBWT() {
	texts, columns := [][]byte{[]byte("banana")}, [][]byte{make([]byte, 6)}
	origins, err := transform.BWT(columns, texts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %d\n", columns[0], origins[0])
	// Output: nnbaaa 3
}

func ExampleMTF() {
	values, indices := [][]byte{[]byte("banana")}, [][]byte{make([]byte, 6)}
	if err := transform.MTF(indices, values); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", indices[0])
	// Output: [98 98 110 1 1 1]
}

func ExampleInverseBWT() {
	columns, texts := [][]byte{[]byte("nnbaaa")}, [][]byte{make([]byte, 6)}
	if err := transform.InverseBWT(texts, columns, []int{3}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", texts[0])
	// Output: banana
}

func ExampleInverseMTF() {
	indices, values := [][]byte{{'b', 'b', 'n', 1, 1, 1}}, [][]byte{make([]byte, 6)}
	if err := transform.InverseMTF(values, indices); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", values[0])
	// Output: banana
}

func samples() [][]byte {
	blocks := [][]byte{{}, {7}, synth.Text(1, 1024), synth.Random(2, 1025), synth.Periodic(3, 600, 3)}
	if gputest.Simulated() {
		return blocks
	}
	for i := range 200 { // more than one batch takes
		blocks = append(blocks, synth.Runs(uint64(i), i))
	}
	return append(blocks, synth.Random(4, transform.MaxBlock), synth.DNA(5, 8192))
}

func onEachPath(t *testing.T, test func(t *testing.T, where bzip2.Option)) {
	t.Run("host", func(t *testing.T) { test(t, bzip2.HostOnly()) })
	t.Run("device", func(t *testing.T) { test(t, bzip2.WithDevices((*ocl.Device)(gputest.Device(t)))) })
}

func like(blocks [][]byte) (empty [][]byte) {
	for _, block := range blocks {
		empty = append(empty, make([]byte, len(block)))
	}
	return empty
}

func check(t *testing.T, err error, got, want [][]byte) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for i := range want {
		if !bytes.Equal(got[i], want[i]) {
			t.Errorf("block %d, of %d bytes, differs", i, len(want[i]))
		}
	}
}

func TestMTFAndItsInverse(t *testing.T) {
	values := samples()
	if !gputest.Simulated() { // runs that cross and fill the kernels' chunks
		values = append(values, synth.Runs(6, 50_000), slices.Concat(synth.Text(7, 8000), make([]byte, 20_000), synth.Text(8, 99)))
	}
	var indices [][]byte
	for _, block := range values {
		indices = append(indices, reference.MTF(block))
	}
	onEachPath(t, func(t *testing.T, where bzip2.Option) {
		got := like(values)
		check(t, transform.MTF(got, values, where), got, indices)
		check(t, transform.InverseMTF(got, indices, where), got, values)
	})
}

func TestBWT(t *testing.T) {
	texts := samples()
	if gputest.Simulated() { // prefix tripling would take too long
		texts = [][]byte{{}, {7}, synth.Text(1, 300)}
	}
	columns, want := like(texts), make([]int, len(texts))
	for i, text := range texts {
		if len(text) > 0 {
			columns[i], want[i] = reference.BWT(text)
		}
	}
	onEachPath(t, func(t *testing.T, where bzip2.Option) {
		got := like(texts)
		origins, err := transform.BWT(got, texts, where)
		if check(t, err, got, columns); !slices.Equal(origins, want) {
			t.Errorf("the origins are %v, want %v", origins, want)
		}
	})
}

// Taken as columns, the samples have many cycles, of lengths that do not divide the block's.
func TestInverseBWTOfAnyColumn(t *testing.T) {
	src := samples()
	want, origins := like(src), make([]int, len(src))
	for i, column := range src[1:] {
		if origins[i+1] = len(column) / 3; len(column) > 0 {
			reference.InverseBWT(want[i+1], column, origins[i+1])
		}
	}
	onEachPath(t, func(t *testing.T, where bzip2.Option) {
		got := like(src)
		check(t, transform.InverseBWT(got, src, origins, where), got, want)
	})
}

func TestFallbackIsReported(t *testing.T) {
	values := [][]byte{synth.Text(1, 1024)}
	indices := [][]byte{reference.MTF(values[0])}
	for failing, fallbacks := range map[string]int{"nothing": 0, "clBuildProgram": 2, "clEnqueueNDRangeKernel": 2} {
		t.Run(failing, func(t *testing.T) {
			d := gputest.Trusted(t) // the library picks no other for a transform
			defer cl.PlantFaults(func(call string) bool { return call == failing })()
			defer decode.PreferDevice(d)()
			defer encode.PreferDevice(d, 0)()
			var reasons []error
			report := bzip2.OnFallback(func(reason error) { reasons = append(reasons, reason) })
			got := like(values)
			check(t, transform.MTF(got, values, report), got, indices)
			check(t, transform.InverseMTF(got, indices, report), got, values)
			if len(reasons) != fallbacks || slices.ContainsFunc(reasons, func(err error) bool { return !errors.Is(err, ocl.ErrDevice) }) {
				t.Errorf("the reasons are %v", reasons)
			}
		})
	}
}

func TestACancelledBWTGivesNoOrigins(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	texts := [][]byte{[]byte("banana")}
	onEachPath(t, func(t *testing.T, where bzip2.Option) {
		if origins, err := transform.BWT(like(texts), texts, where, bzip2.WithContext(ctx)); origins != nil || err != context.Canceled {
			t.Errorf("got %v, %v", origins, err)
		}
	})
}

func TestBadArguments(t *testing.T) {
	two, long := [][]byte{{1, 2}}, [][]byte{make([]byte, transform.MaxBlock+1)}
	_, tooLong := transform.BWT(like(long), long)
	for want, err := range map[string]error{
		"has 900001 bytes":    tooLong,
		"block 0 is the same": transform.MTF(two, two),
		"with compressing":    transform.MTF(like(two), two, bzip2.SingleStream()),
		"and dst 0":           transform.InverseMTF(nil, two),
		"and 1 in dst":        transform.InverseMTF([][]byte{{0}}, two),
		"the same memory":     transform.InverseMTF(two, two),
		"the most is 900000":  transform.InverseMTF(like(long), long),
		"0 origins":           transform.InverseBWT(like(two), two, nil),
		"cannot be 2":         transform.InverseBWT(like(two), two, []int{2}),
		"cannot be -1":        transform.InverseBWT(like(two), two, []int{-1}),
		"at least 1":          transform.InverseMTF(like(two), two, bzip2.WithConcurrency(0)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
