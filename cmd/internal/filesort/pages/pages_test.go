package pages

import (
	"bytes"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/sort/input"
)

func TestABufferKeepsItsBytesAsItGrowsIntoAMapping(t *testing.T) {
	data := input.Make[byte](input.Uniform, 3*leastMapped, 1)
	var b Buffer
	defer b.Free()
	for chunk := range slices.Chunk(data, leastMapped/7) {
		if _, err := b.Write(chunk); err != nil {
			t.Fatal(err)
		}
	}
	const dropped = leastMapped + 1
	b.Drop(dropped)
	b.Trim()
	if _, err := b.Write(data); err != nil || !bytes.Equal(b.Bytes(), slices.Concat(data[dropped:], data)) || b.mapped != canMap {
		t.Errorf("the bytes are wrong, or mapped is %v, or the error is %v", b.mapped, err)
	}
}

func TestArraysStartAsZeros(t *testing.T) {
	var arrays Arrays
	for _, n := range []int{0, 5, leastMapped, leastMapped} {
		numbers := Make[uint16](&arrays, n)
		if !slices.Equal(numbers, make([]uint16, n)) {
			t.Errorf("%d elements are not zeros", n)
		}
		for i := range numbers {
			numbers[i] = 1
		}
		arrays.Free()
	}
}
