// Package transform offers bzip2's move-to-front and Burrows-Wheeler transforms and their inverses on their own, for
// batches of blocks.
//
// The functions take the options of package bzip2 that say where and how work runs. They choose a device as a Writer does,
// and the inverses as a Reader does. If a GPU that the library picked fails, the host does the work, and
// [bzip2.OnFallback] says why.
package transform

import (
	"fmt"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/blockwise"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/encode"
)

// MaxBlock is the most bytes that a block may have, as in bzip2.
const MaxBlock = 900_000

// MTF is move-to-front coding. For each block it keeps a list that starts as 0, 1, ... 255. Each byte of src[i] is looked
// up there; its index goes to dst[i], and it moves to the list's front.
//
// The rules for dst and src are those of [InverseMTF].
func MTF(dst, src [][]byte, opts ...bzip2.Option) error {
	_, err := runForward(encode.MTF, dst, src, opts)
	return err
}

// InverseMTF undoes move-to-front coding. Each byte of src[i] is an index into a list that starts as 0, 1, ... 255;
// the entry there goes to dst[i], and moves to the list's front.
//
// dst[i] must be as long as src[i], and must overlap no other block. src is never changed, and after an error dst
// holds nothing of use.
func InverseMTF(dst, src [][]byte, opts ...bzip2.Option) error {
	return runInverse(decode.InverseMTF, dst, src, make([]int, len(src)), opts)
}

// BWT is the Burrows-Wheeler transform. It sorts the rotations of the text src[i], and writes their last column to dst[i].
// origins[i] is the row that holds the text itself. If the text is periodic, so that several rows do, it is the first of
// them. An empty block has the origin 0.
//
// The rules for dst and src are those of [InverseMTF].
func BWT(dst, src [][]byte, opts ...bzip2.Option) (origins []int, err error) {
	blocks, err := runForward(encode.BWT, dst, src, opts)
	if err != nil {
		return nil, err
	}
	origins = make([]int, len(src))
	for i, text := range src {
		if len(text) > 0 {
			origins[i], blocks = blocks[0].Origin, blocks[1:]
		}
	}
	return origins, nil
}

// InverseBWT undoes the Burrows-Wheeler transform. src[i] is the last column of a text's sorted rotations,
// origins[i] is the row that holds the text itself, and the text goes to dst[i]. An empty block has the origin 0. A
// column that no text has gives what bzip2 would make of it.
//
// The rules for dst and src are those of [InverseMTF].
func InverseBWT(dst, src [][]byte, origins []int, opts ...bzip2.Option) error {
	return runInverse(decode.InverseBWT, dst, src, origins, opts)
}

// runForward returns the blocks that are not empty.
func runForward[E blockwise.Engine](t blockwise.Transform[E], dst, src [][]byte, opts []bzip2.Option) ([]blockwise.Block, error) {
	config, err := encode.Configure(opts...)
	if err != nil {
		return nil, err
	}
	blocks, err := checkBlocks(dst, src, make([]int, len(src)))
	if err != nil {
		return nil, err
	}
	return blocks, t.Run(config.Common, blocks)
}

func runInverse[E blockwise.Engine](t blockwise.Transform[E], dst, src [][]byte, origins []int, opts []bzip2.Option) error {
	config, err := decode.Configure(opts...)
	if err != nil {
		return err
	}
	blocks, err := checkBlocks(dst, src, origins)
	if err != nil {
		return err
	}
	return t.Run(config.Common, blocks)
}

// checkBlocks checks a call's arguments, and returns the blocks that are not empty.
func checkBlocks(dst, src [][]byte, origins []int) (blocks []blockwise.Block, err error) {
	if len(dst) != len(src) {
		return nil, fmt.Errorf("transform: src has %d blocks, and dst %d", len(src), len(dst))
	}
	if len(origins) != len(src) {
		return nil, fmt.Errorf("transform: src has %d blocks, and there are %d origins", len(src), len(origins))
	}
	for i, block := range src {
		switch n := len(block); {
		case n > MaxBlock:
			return nil, fmt.Errorf("transform: block %d has %d bytes, and the most is %d", i, n, MaxBlock)
		case len(dst[i]) != n:
			return nil, fmt.Errorf("transform: block %d has %d bytes in src, and %d in dst", i, n, len(dst[i]))
		case origins[i] < 0 || origins[i] >= max(n, 1):
			return nil, fmt.Errorf("transform: block %d has %d rows, so its origin cannot be %d", i, n, origins[i])
		case n > 0 && &dst[i][0] == &block[0]:
			return nil, fmt.Errorf("transform: block %d is the same memory in dst and src", i)
		case n > 0:
			blocks = append(blocks, blockwise.Block{Dst: dst[i], Src: block, Origin: origins[i]})
		}
	}
	return blocks, nil
}
