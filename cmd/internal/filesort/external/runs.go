package external

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// A run is sorted items in a runFile.
type run struct {
	start, end int64
	longest    int // the size of its longest item
}

// A runFile is a temporary file of runs, in the order of the input. It is created by the first write.
type runFile struct {
	directory string
	file      *atomicfile.File
	runs      []run
	size      int64
	ended     int64 // where the latest run ends
}

// Write adds to the run that has not ended yet.
func (f *runFile) Write(p []byte) (int, error) {
	if f.file == nil {
		file, err := atomicfile.Create(f.directory+string(filepath.Separator), 0o600) // it is never committed, so it needs no name
		if err != nil {
			return 0, f.explain(err)
		}
		// With no name the file cannot outlive the process, however that ends. Windows refuses, and Discard removes it there.
		_ = os.Remove(file.Name())
		f.file = file
	}
	n, err := f.file.Write(p)
	f.size += int64(n)
	return n, f.explain(err)
}

func (f *runFile) endRun(longest int) {
	f.runs = append(f.runs, run{f.ended, f.size, longest})
	f.ended = f.size
}

func (f *runFile) readAt(p []byte, offset int64) error {
	_, err := f.file.ReadAt(p, offset)
	return f.explain(err)
}

func (f *runFile) close() {
	if f.file != nil {
		f.file.Discard()
	}
}

func (f *runFile) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("a temporary file in %w; --temporary-directory names another place", cli.FileError(f.directory, err))
}
