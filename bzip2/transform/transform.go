// Package transform offers the two inverse transforms of bzip2 on their own, for batches of blocks.
//
// The functions take the options of package bzip2 that say where and how work runs, and choose a device as a Reader
// does. If a GPU that the library picked fails, the host does the work, and [bzip2.OnFallback] says why.
package transform

import (
	"fmt"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
)

// MaxBlock is the most bytes that a block may have, as in bzip2.
const MaxBlock = 900_000

// InverseMTF undoes move-to-front coding. Each byte of src[i] is an index into a list that starts as 0, 1, ... 255;
// the entry there goes to dst[i], and moves to the list's front.
//
// dst[i] must be as long as src[i], and must overlap no other block. src is never changed, and after an error dst
// holds nothing of use.
func InverseMTF(dst, src [][]byte, opts ...bzip2.Option) error {
	return run(decode.InverseMTF, dst, src, make([]int, len(src)), opts)
}

// InverseBWT undoes the Burrows-Wheeler transform. src[i] is the last column of a text's sorted rotations,
// origins[i] is the row that holds the text itself, and the text goes to dst[i]. An empty block has the origin 0. A
// column that no text has gives what bzip2 would make of it.
//
// The rules for dst and src are those of [InverseMTF].
func InverseBWT(dst, src [][]byte, origins []int, opts ...bzip2.Option) error {
	return run(decode.InverseBWT, dst, src, origins, opts)
}

func run(inverse decode.Inverse, dst, src [][]byte, origins []int, opts []bzip2.Option) error {
	config, err := decode.Configure(opts...)
	if err != nil {
		return err
	}
	if len(dst) != len(src) {
		return fmt.Errorf("transform: src has %d blocks, and dst %d", len(src), len(dst))
	}
	if len(origins) != len(src) {
		return fmt.Errorf("transform: src has %d blocks, and there are %d origins", len(src), len(origins))
	}
	var blocks []device.Transform
	for i, block := range src {
		switch n := len(block); {
		case n > MaxBlock:
			return fmt.Errorf("transform: block %d has %d bytes, and the most is %d", i, n, MaxBlock)
		case len(dst[i]) != n:
			return fmt.Errorf("transform: block %d has %d bytes in src, and %d in dst", i, n, len(dst[i]))
		case origins[i] < 0 || origins[i] >= max(n, 1):
			return fmt.Errorf("transform: block %d has %d rows, so its origin cannot be %d", i, n, origins[i])
		case n > 0 && &dst[i][0] == &block[0]:
			return fmt.Errorf("transform: block %d is the same memory in dst and src", i)
		case n > 0:
			blocks = append(blocks, device.Transform{Dst: dst[i], Src: block, Origin: origins[i]})
		}
	}
	return inverse.Run(config, blocks)
}
