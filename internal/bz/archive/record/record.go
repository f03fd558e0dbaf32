// Package record cuts decoded bytes into records, and runs a function over them on several goroutines.
//
// A record is the bytes up to the end of the next delimiter, or to the end of the output. Delimiters are found from left
// to right and do not overlap, as in bytes.SplitAfter. So an occurrence of the delimiter's bytes need not be a delimiter:
// "aaa" has two occurrences of "aa", and only the first ends a record. To tell the two apart without scanning from the
// start, the code here relies on one fact: a scan that starts at a place which no occurrence crosses finds the same
// delimiters as a scan from the start.
package record

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
)

// MaxSize is the most bytes that a record may have, without its delimiter.
const MaxSize = 1 << 30

// A SizeError says that the record at an offset of the output is over MaxSize.
type SizeError struct{ Offset int64 }

func (e *SizeError) Error() string {
	return fmt.Sprintf("bzip2: the record at byte %d of the output is longer than %d bytes", e.Offset, MaxSize)
}

// A View is some or all of one block's bytes, in the decoder's own memory.
type View struct {
	Data    []byte
	Offset  int64          // of Data, in the output
	Block   chain.Position // of the block
	Release func()         // ends the use of Data
}

// A Chunk is one or more whole records.
type Chunk struct {
	Data      []byte
	Offset    int64          // of Data, in the output
	LastBlock chain.Position // of the block that holds the last byte of Data
}
