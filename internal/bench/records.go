package bench

import (
	"bytes"
	"io"

	"github.com/blocksort/blocksort/bzip2"
)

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
