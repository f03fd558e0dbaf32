package records

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/internal/workers"
	"github.com/blocksort/blocksort/sorting"
)

// edgeBytes returns bytes that often make extremes, zeros, infinities and NaNs.
func edgeBytes(size int) []byte {
	random, data := rand.New(rand.NewPCG(1, 0)), make([]byte, size)
	for i := range data {
		data[i] = []byte{0, 0, 0, 0, 0, 1, 0x7f, 0x80, 0xf0, 0xff}[random.IntN(10)]
	}
	return data
}

// plainSort sorts records by a key of type K.
func plainSort[K sorting.Key](k Key, data []byte, size int) []byte {
	type entry struct {
		key    K
		record []byte
	}
	var entries []entry
	for record := range slices.Chunk(data, size) {
		e := entry{record: record}
		_, _ = binary.Decode(record[k.Offset:], map[bool]binary.ByteOrder{false: binary.LittleEndian, true: binary.BigEndian}[k.BigEndian], &e.key)
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		if k.Descending || k.NaNsLast && (isNaN(a.key) || isNaN(b.key)) {
			return cmp.Compare(b.key, a.key)
		}
		return cmp.Compare(a.key, b.key)
	})
	var sorted []byte
	for _, e := range entries {
		sorted = append(sorted, e.record...)
	}
	return sorted
}

func TestEveryTypeInEveryOrder(t *testing.T) {
	for _, test := range []func(*testing.T){
		testType[int8], testType[int16], testType[int32], testType[int64], testType[float32],
		testType[uint8], testType[uint16], testType[uint32], testType[uint64], testType[float64],
	} {
		test(t)
	}
}

func testType[K sorting.Key](t *testing.T) {
	const count = 2000
	for flags := range 8 {
		k := Key{Type: fmt.Sprintf("%T", K(0)), Descending: flags&1 != 0, BigEndian: flags&2 != 0, NaNsLast: flags&4 != 0}
		for _, rowLen := range []int{1, 2, 20, count} {
			testRows[K](t, k, count, rowLen)
		}
		k.Offset = 1
		size := k.Size() + 3
		data := edgeBytes(count * size)
		sorted, err := NewOrder(size, k).Sort(data, item.OnOneThread())
		if err != nil {
			t.Fatal(err)
		}
		var got bytes.Buffer
		w := bufio.NewWriter(&got)
		sorted.Gather(w, 0, sorted.Len)
		if w.Flush(); !bytes.Equal(got.Bytes(), plainSort[K](k, data, size)) {
			t.Errorf("%+v: the records are in a wrong order", k)
		}
	}
}

func testRows[K sorting.Key](t *testing.T, k Key, count, rowLen int) {
	data := edgeBytes(count * k.Size())
	var want []byte
	for row := range slices.Chunk(data, rowLen*k.Size()) {
		want = append(want, plainSort[K](k, row, k.Size())...)
	}
	if err := SortRows(k, data, rowLen, item.OnAllThreads(sorting.HostOnly())); err != nil || !bytes.Equal(data, want) {
		t.Errorf("%+v: rows of %d are in a wrong order, or the error is %v", k, rowLen, err)
	}
}

func TestTiesOnSeveralThreads(t *testing.T) {
	const count = 3 * workers.MinElements
	testRows[float32](t, Key{Type: "float32", BigEndian: true, NaNsLast: true}, count, count/3)
}
