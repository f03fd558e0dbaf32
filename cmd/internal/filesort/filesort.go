// Package filesort sorts a binary file of keys, or of records by a key in each, in memory.
package filesort

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"

	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/hostmem"
	"github.com/blocksort/blocksort/sorting"
)

// A Job says which file to sort, and how. The key must lie within the record.
type Job struct {
	Input, Output string // the names of the files, which may be the same
	Replace       bool   // whether an output that exists may be replaced

	KeyType               string // one of TypeNames; keys are little-endian
	RecordSize, KeyOffset int    // in bytes
	Descending            bool

	Options      []sorting.Option // where to sort
	ShowProgress bool
}

// Run sorts the file. Records with equal keys keep their order. The output appears whole or not at all.
func (j *Job) Run() error {
	input, info, err := j.openInput()
	if err != nil {
		return cli.FileError(j.Input, err)
	}
	defer input.Close()

	// Find out before the long work whether the output can be created. It is created again after the sort, so that no
	// temporary file is left if the system kills the process for lack of memory.
	trial, err := j.createOutput(info.Mode().Perm())
	if err != nil {
		return cli.FileError(j.Output, err)
	}
	trial.Discard()

	s := &sorter{Job: j, input: input, size: int(info.Size())}
	defer progress.Start(j.ShowProgress, info.Size(), s.position).Stop()
	sorted, err := keyTypes[j.KeyType].sort(s)
	if err != nil {
		return err
	}
	if err := s.write(sorted, info.Mode().Perm()); err != nil {
		return cli.FileError(j.Output, err)
	}
	return nil
}

// openInput opens the input, unless it is a file that cannot be sorted.
func (j *Job) openInput() (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(j.Input) // before opening it, since opening a named pipe waits for a writer
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, errors.New("is not a regular file")
	}
	input, err := os.Open(j.Input)
	if err != nil {
		return nil, nil, err
	}
	if err := j.checkInput(input, info.Size()); err != nil {
		input.Close()
		return nil, nil, err
	}
	return input, info, nil
}

func (j *Job) checkInput(input io.ReaderAt, size int64) error {
	if kind := formatOf(input); kind != "" {
		return fmt.Errorf("is %s, and only raw keys or records can be sorted", kind)
	}
	if rest := size % int64(j.RecordSize); rest != 0 {
		return fmt.Errorf("its %s are not a whole number of records of %d: %d would be left over", cli.Counted(size, "byte"), j.RecordSize, rest)
	}
	if err := hostmem.Check(j.memoryNeeded(size)); err != nil {
		return fmt.Errorf("sorting it %w", err)
	}
	return nil
}

// formatOf names the format of a file that a user might expect the sort to understand, and that sorting its bytes would
// destroy. For any other file it returns "". Each signature is too long for raw data to start with it by chance.
func formatOf(input io.ReaderAt) string {
	const zipNameOffset = 30 // of the first member's name
	head := make([]byte, 256)
	n, _ := input.ReadAt(head, 0) // a file that cannot be read fails later
	head = head[:n]
	switch {
	case bytes.HasPrefix(head, []byte("\x93NUMPY")):
		return "a NumPy .npy file"
	case bytes.HasPrefix(head, []byte("PK\x03\x04")) && n > zipNameOffset && bytes.Contains(head[zipNameOffset:], []byte(".npy")):
		return "a NumPy .npz file"
	case format.StreamLevel(head) > 0 && format.Bits(head, 8*format.StreamHeaderBytes, format.MagicBits) == format.BlockMagic:
		return "a bzip2 file"
	}
	return ""
}

// createOutput starts the output with the mode of the file that it replaces. If there is none, the mode is perm.
func (j *Job) createOutput(perm fs.FileMode) (*atomicfile.File, error) {
	old, err := os.Lstat(j.Output)
	switch {
	case err != nil:
		return atomicfile.Create(j.Output, perm)
	case !old.Mode().IsRegular():
		return nil, errors.New("exists, and is not a regular file")
	case !j.Replace:
		return nil, errors.New("exists; --force replaces it")
	}
	return atomicfile.Create(j.Output, old.Mode().Perm())
}

// read fills data with the whole input, and closes the input.
func (s *sorter) read(data []byte) error {
	changed := cli.FileError(s.Input, errors.New("its size changed while it was read"))
	for chunk := range slices.Chunk(data, chunkSize) {
		if _, err := io.ReadFull(s.input, chunk); err == io.EOF || err == io.ErrUnexpectedEOF {
			return changed
		} else if err != nil {
			return cli.FileError(s.Input, err)
		}
		s.readOrWritten.Add(int64(len(chunk)))
	}
	if more, _ := s.input.Read(make([]byte, 1)); more > 0 {
		return changed
	}
	return s.input.Close() // the output may replace it, and Windows cannot replace an open file
}

// write creates the output, writes the parts to it in order, and gives it its name.
func (s *sorter) write(parts iter.Seq[[]byte], perm fs.FileMode) error {
	s.sorted.Store(int64(s.size))
	output, err := s.createOutput(perm)
	if err != nil {
		return err
	}
	defer output.Discard()
	for part := range parts {
		for chunk := range slices.Chunk(part, chunkSize) {
			if _, err := output.Write(chunk); err != nil {
				return err
			}
			s.readOrWritten.Add(int64(len(chunk)))
		}
	}
	if s.Replace {
		if err := output.Sync(); err != nil {
			return err
		}
	}
	return output.Commit(s.Replace)
}
