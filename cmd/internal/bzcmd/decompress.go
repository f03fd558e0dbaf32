package bzcmd

import (
	"io"
	"slices"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// decompressFile decodes the input into a file beside it.
func (j *job) decompressFile(input *inputFile) (reasonToKeep string, err error) {
	name, known := decompressedName(j.name)
	output, err := j.createOutput(name, j.force)
	if err != nil {
		return "", err
	}
	defer output.discard()

	trailing, err := j.decode(input.File, output)
	if err != nil {
		return "", err
	}
	if err := commit(input, output); err != nil {
		return "", err
	}
	if !known {
		j.warn("unknown suffix; the output is %s", cli.Name(name))
	}
	if !j.keep && trailing != noTrailingData && !onlyZeros(io.NewSectionReader(input, trailing, input.info.Size())) {
		return "its trailing data may be a damaged stream", nil
	}
	return "", nil
}

// onlyZeros reports whether r can be read, and holds one or more zeros and nothing else.
func onlyZeros(r io.Reader) bool {
	buffer := make([]byte, 32<<10)
	for total := 0; ; {
		n, err := r.Read(buffer)
		total += n
		if slices.ContainsFunc(buffer[:n], func(b byte) bool { return b != 0 }) {
			return false
		}
		if err != nil {
			return err == io.EOF && total > 0
		}
	}
}
