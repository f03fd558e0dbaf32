package bzip2

import (
	"fmt"
	"io"

	"github.com/blocksort/blocksort/internal/bz/archive/recovery"
)

// A Recovery says what [Recover] saved.
type Recovery struct {
	Blocks int64  // how many were written
	Size   int64  // their decoded bytes
	Lost   []Loss // in order; empty if nothing was lost
}

// A Loss is a range of the compressed file that is no part of a good block, nor a stream's good header or end.
type Loss struct {
	Offset       int64  // its first byte, which may also hold the last bits of a good block
	Length       int64  // 0 where something is only missing, such as the end of the last stream
	OutputOffset int64  // how many bytes had been written before it
	Reason       string // for people: the wording may change
}

// Recover writes to w, in order, every block of the compressed file r that passes its CRC and does not lie inside
// another that does. The file has size bytes, and may lack its start or end, or have bytes changed, inserted or
// dropped. A sector whose reading fails with EIO counts as damage too.
//
// Damage is no error: it is in [Recovery.Lost]. An error is that of r, w, a device or the context, and the Recovery
// then covers the blocks written so far. [WithMaxOutput] stops before the first block that does not fit whole.
// Trailing data is a loss even with [IgnoreTrailingData], and [SingleStream] is a bad option.
//
// The time is in proportion to the size. To keep it so, in a file crafted to hold masses of overlapping false blocks,
// a good block that has a false magic number inside may be reported as lost.
func Recover(w io.Writer, r io.ReaderAt, size int64, opts ...Option) (Recovery, error) {
	config, err := configureForFile(opts)
	if err != nil {
		return Recovery{}, err
	}
	if size < 0 {
		return Recovery{}, fmt.Errorf("%w: the size %d is negative", ErrOption, size)
	}
	report, err := recovery.Run(w, r, size, config)
	saved := Recovery{Blocks: report.Blocks, Size: report.Size}
	for _, loss := range report.Lost {
		saved.Lost = append(saved.Lost, Loss(loss))
	}
	return saved, publicError(err)
}
