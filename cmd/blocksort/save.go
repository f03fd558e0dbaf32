package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// checkSaveDir refuses a URL as the value of --save. It would be created as a local directory with an odd name.
func checkSaveDir(dir string) error {
	if cli.IsURL(dir) {
		return fmt.Errorf("--save %s: %w", cli.Name(dir), cli.ErrURL)
	}
	return nil
}

// save writes a new file, and creates its directory if need be. It never replaces a file, which might be the input.
func save(name string, data []byte, perm os.FileMode) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot save %w", cli.FileError(name, err))
		}
	}()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	f, err := atomicfile.Create(name, perm)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit(false)
}
