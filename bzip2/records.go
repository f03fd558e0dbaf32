package bzip2

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"

	"github.com/blocksort/blocksort/internal/bz/archive/checkpoint"
	"github.com/blocksort/blocksort/internal/bz/archive/record"
	"github.com/blocksort/blocksort/internal/bz/decode"
)

// A Chunk is one or more whole records, which [bytes.Lines] or [bytes.SplitAfterSeq] can take apart. Each ends with its
// delimiter, except perhaps the last record of the output.
type Chunk struct {
	// Data is usually the decoder's own memory. It is valid until the loop over the results is done with this chunk's, so
	// a result may point into it. Copy what you keep for longer.
	Data []byte
	// Offset is where Data starts in the output. For a [PartReader] it counts from the start of the part.
	Offset int64
}

// A ChunkResult is what the function of [MapRecords] made of one [Chunk].
type ChunkResult[T any] struct {
	Value T
	// Next is the place just past the chunk. Save it together with what the results so far add up to: MapRecords on a
	// Reader that resumes there goes on with the next record. It is nil for a [PartReader], which cannot be resumed.
	Next *Checkpoint
}

// MapRecords cuts the rest of r's output into chunks of whole records, and calls work for each chunk on one of so many
// goroutines, or with 0 workers GOMAXPROCS. It yields the results in the order of their chunks, and then any error.
//
// A record ends with the delimiter, such as "\n" or "</page>". Delimiters are found from left to right and do not overlap,
// as in [bytes.SplitAfter]. Most chunks are the records within one block, or the one record that crosses into it, but do
// not rely on where they are cut. A record of over 1 GiB gives a *[LongRecordError].
//
// Errors are those of r, and the first that work returns, unchanged. Each comes after the results of all the chunks
// before it, though work may have been called for some after it. A record that damage or [WithMaxOutput] cuts short is
// in no chunk. If work panics or calls [runtime.Goexit], the loop's goroutine does the same in the error's place.
//
// However the loop ends, it waits for the calls of work that are running, and r can be read no further. Inside the loop,
// use no method of r but Stats. An empty delimiter, or a negative number of workers, matches [ErrOption]. So does a
// [Part] that could cut a record in two: give it the same Delimiter, or Lines for a newline.
func MapRecords[T any, R *Reader | *PartReader](r R, delimiter string, workers int, work func(Chunk) (T, error)) iter.Seq2[ChunkResult[T], error] {
	return func(yield func(ChunkResult[T], error) bool) {
		if err := checkRecordJob(delimiter, workers); err != nil {
			yield(ChunkResult[T]{}, err)
			return
		}
		source := openViews(r, delimiter)
		defer source.close()
		job := record.Job[T]{
			Context: source.context(), Source: source, Delimiter: delimiter, MaxSize: record.MaxSize,
			Workers: cmp.Or(workers, runtime.GOMAXPROCS(0)),
			Work:    func(c record.Chunk) (T, error) { return work(Chunk{Data: c.Data, Offset: c.Offset}) },
		}
		err := job.Run(func(c record.Chunk, value T) bool {
			return yield(ChunkResult[T]{Value: value, Next: source.checkpointAfter(c)}, nil)
		})
		if err != nil {
			yield(ChunkResult[T]{}, publicError(err))
		}
	}
}

func checkRecordJob(delimiter string, workers int) error {
	switch {
	case delimiter == "":
		return fmt.Errorf("%w: the delimiter of records must not be empty", ErrOption)
	case workers < 0:
		return fmt.Errorf("%w: the number of workers must not be negative, as %d is", ErrOption, workers)
	}
	return nil
}

// A viewSource is what MapRecords needs of a Reader or a PartReader.
type viewSource interface {
	record.Source
	context() context.Context
	checkpointAfter(record.Chunk) *Checkpoint
	close()
}

func openViews(r any, delimiter string) viewSource {
	if part, ok := r.(*PartReader); ok {
		part.requireWhole(delimiter)
		return partViews{part}
	}
	whole := r.(*Reader)
	whole.pipeline.Load().Eager()
	return readerViews{whole}
}

type readerViews struct{ *Reader }

func (r readerViews) Take() (record.View, error) {
	if err := r.fill(); err != nil {
		return record.View{}, err
	}
	view := record.View{Data: r.rest, Offset: r.taken.Load(), Block: r.block, Release: r.pipeline.Load().Keep()}
	r.advance(len(r.rest))
	return view, nil
}

func (r readerViews) Starved() bool { return r.pipeline.Load().Starved() }

func (r readerViews) context() context.Context { return r.config.Context }

func (readerViews) checkpointAfter(c record.Chunk) *Checkpoint {
	end := c.Offset + int64(len(c.Data))
	return &Checkpoint{checkpoint.Place{Block: c.LastBlock, Skip: end - c.LastBlock.Output}}
}

// close does not wait for a pending read of the source, which on a pipe may never end.
func (r readerViews) close() {
	r.rest = nil
	r.pipeline.Load().Abort(decode.ErrClosed)
}

type partViews struct{ *PartReader }

func (r partViews) Take() (record.View, error) {
	data, err := r.peek()
	if err != nil {
		return record.View{}, err
	}
	view := record.View{Data: data, Offset: r.delivered, Release: r.decoder.Keep()}
	r.advance(len(data))
	return view, nil
}

func (partViews) Starved() bool { return false } // a file has all its bytes

func (r partViews) context() context.Context { return r.config.Context }

func (partViews) checkpointAfter(record.Chunk) *Checkpoint { return nil }

func (r partViews) close() { r.abort(decode.ErrClosed) }
