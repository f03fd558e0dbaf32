//go:build !race

package bzip2_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
)

// The race detector makes pools drop what they are given, so this cannot hold under it. Each thread allocates a little too, so
// their number is fixed.
func TestSteadyDecodingAllocatesNothingForABlock(t *testing.T) {
	f, source := threeBlocks().times(1000), new(bytes.Reader)
	r := bzip2.NewReader(source, bzip2.HostOnly(), bzip2.WithConcurrency(2), bzip2.WithContext(t.Context()))
	allocations := testing.AllocsPerRun(3, func() {
		source.Reset(f.file)
		r.Reset(source)
		if n, err := r.WriteTo(io.Discard); err != nil || n != int64(len(f.plain)) {
			t.Fatal(n, err)
		}
	})
	if allocations > 100 {
		t.Errorf("%v allocations for %d blocks", allocations, len(f.chunks))
	}
}
