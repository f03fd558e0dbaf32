package bench

import (
	"bytes"
	"io"
	"slices"

	"github.com/blocksort/blocksort/bzip2"
)

const writeToMode = "writeto"

// BatchesMode leaves the output on a device, and so needs one.
const BatchesMode = "batches"

// RecordsMode counts lines on GOMAXPROCS workers. It is timed only if it is asked for, since a file may have no lines.
const RecordsMode = "records"

// DecodeModes are the ways in which the benchmark can take a Reader's output.
var DecodeModes = []string{writeToMode, "read", BatchesMode, RecordsMode}

// consumers has, for each mode, a function that reads a Reader to its end. It returns the output's size, and writes
// the output to check unless that is nil.
var consumers = map[string]func(r *bzip2.Reader, check io.Writer) (int64, error){
	RecordsMode: consumeRecords,
	writeToMode: func(r *bzip2.Reader, check io.Writer) (int64, error) {
		return io.Copy(orDiscard(check), r)
	},
	"read": func(r *bzip2.Reader, check io.Writer) (int64, error) {
		return io.CopyBuffer(orDiscard(check), struct{ io.Reader }{r}, make([]byte, 1<<20))
	},
	BatchesMode: consumeBatches,
	checkMode:   func(r *bzip2.Reader, _ io.Writer) (int64, error) { return r.Check() },
}

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return struct{ io.Writer }{io.Discard} // hides ReadFrom, which would read through a small buffer of its own
	}
	return w
}

func consumeBatches(r *bzip2.Reader, check io.Writer) (total int64, err error) {
	var data []byte
	for batch, err := range r.Batches() {
		if err != nil {
			return total, err
		}
		n := batch.Data.Len()
		total += int64(n)
		if check != nil {
			data = slices.Grow(data[:0], n)[:n]
			if err = batch.Data.Download(data); err == nil {
				_, err = check.Write(data)
			}
		}
		batch.Data.Close()
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// consumeRecords has workers count the lines of each chunk. With a check, it also counts them again itself.
func consumeRecords(r *bzip2.Reader, check io.Writer) (total int64, err error) {
	type counted struct {
		data  []byte
		lines int
	}
	const newline = "\n"
	count := func(c bzip2.Chunk) (counted, error) {
		return counted{c.Data, bytes.Count(c.Data, []byte(newline))}, nil
	}
	inLine := false // the last chunk ended inside a line
	for result, err := range bzip2.MapRecords(r, newline, 0, count) {
		if err != nil {
			return total, err
		}
		chunk := result.Value
		if check != nil {
			if inLine || chunk.lines != bytes.Count(chunk.data, []byte(newline)) {
				return total, faultf("the chunk at offset %d starts inside a line, or changed after its lines were counted", total)
			}
			if _, err := check.Write(chunk.data); err != nil {
				return total, err
			}
			inLine = !bytes.HasSuffix(chunk.data, []byte(newline))
		}
		total += int64(len(chunk.data))
	}
	return total, nil
}
