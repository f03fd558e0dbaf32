package bzip2

import (
	"encoding/base64"
	"fmt"
	"io"

	"github.com/blocksort/blocksort/internal/bz/archive/checkpoint"
	"github.com/blocksort/blocksort/internal/bz/decode"
)

// A Checkpoint is a place from which [Resume] can decode a file. The zero Checkpoint is the file's start.
//
// It is saved as 56 or 64 bytes, or as text, which is what encoding/json uses. Every later release will load it.
type Checkpoint struct {
	at checkpoint.Place
}

// Checkpoint returns the place where b starts: a Reader that resumes there delivers b first.
func (b Block) Checkpoint() Checkpoint { return Checkpoint{checkpoint.Place{Block: b.at}} }

// InputOffset returns the byte of the compressed file from which [Resume] needs its source.
func (c Checkpoint) InputOffset() int64 { return c.at.Block.Bit / 8 }

// OutputOffset returns how many decoded bytes come before c.
func (c Checkpoint) OutputOffset() int64 { return c.at.Block.Output + c.at.Skip }

// Resume is like [NewReader] for a source r that starts at the byte from.InputOffset() of the file. The CRC of the
// stream in which it starts is still checked. Offsets and counts, that of [WithMaxOutput] too, run from the start of
// the file. After Reset the Reader takes a whole file.
//
// A checkpoint from [MapRecords] may lie inside a block. The Reader then acts as if Read had taken the bytes before it.
//
// If r does not start with a block, as when a server has ignored a request for a range, the error matches
// [ErrCheckpoint] and [StructuralError], and is no [DamageError].
func Resume(r io.Reader, from Checkpoint, opts ...Option) *Reader {
	z := new(Reader)
	z.config, z.configErr = decode.Configure(opts...)
	resumed := z.config
	resumed.From, resumed.Resumed = from.at.Block, from != Checkpoint{}
	z.start(r, resumed)
	z.taken.Store(from.OutputOffset())
	z.resumedInBlock = from.at.Skip > 0
	if from.OutputOffset() > z.config.MaxOutput {
		z.pipeline.Load().Abort(ErrMaxOutput)
	}
	return z
}

// MarshalBinary implements [encoding.BinaryMarshaler]. It never fails.
func (c Checkpoint) MarshalBinary() ([]byte, error) { return checkpoint.Marshal(c.at), nil }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler]. An error matches [ErrCheckpoint], and leaves c as it was.
func (c *Checkpoint) UnmarshalBinary(data []byte) error {
	at, err := checkpoint.Unmarshal(data)
	if err == nil {
		c.at = at
	}
	return err
}

// MarshalText implements [encoding.TextMarshaler], in characters that are safe in a URL. It never fails.
func (c Checkpoint) MarshalText() ([]byte, error) {
	return base64.RawURLEncoding.AppendEncode(nil, checkpoint.Marshal(c.at)), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler]. An error matches [ErrCheckpoint], and leaves c as it was.
func (c *Checkpoint) UnmarshalText(text []byte) error {
	data, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrCheckpoint, err)
	}
	return c.UnmarshalBinary(data)
}
