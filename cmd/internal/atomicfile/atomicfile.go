// Package atomicfile writes files that appear whole or not at all, even when a signal ends the process.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
)

// A File is an output that is still under a temporary name, beside its target.
type File struct {
	*os.File
	target string
}

var (
	// mu is held while a temporary file is created, renamed or removed. Abandon locks it and never unlocks it.
	mu          sync.Mutex
	uncommitted = map[*File]bool{}
)

// Create starts the file that will be named target, with the mode perm less the umask.
// The caller should defer Discard.
func Create(target string, perm fs.FileMode) (*File, error) {
	watchSignals()
	// filepath.Dir would drop "link/.." without following the link, and so could choose another file system.
	dir, _ := filepath.Split(target)
	name := fmt.Sprintf("%s.blocksort-%016x.tmp", dir, rand.Uint64())
	mu.Lock()
	defer mu.Unlock()
	temporary, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, err
	}
	f := &File{temporary, target}
	uncommitted[f] = true
	return f, nil
}

// Commit closes the file and gives it its name. Unless replace is set, it fails with fs.ErrExist if that name
// is taken. A caller that replaces or removes another file because this one exists must call Sync first.
func (f *File) Commit(replace bool) error {
	if err := f.Close(); err != nil {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	if !replace {
		if err := CheckAbsent(f.target); err != nil {
			return err
		}
	}
	if err := os.Rename(f.Name(), f.target); err != nil {
		return err
	}
	delete(uncommitted, f)
	return nil
}

// Discard removes the file, unless it was committed.
func (f *File) Discard() {
	mu.Lock()
	defer mu.Unlock()
	if uncommitted[f] {
		f.remove()
	}
}

func (f *File) remove() {
	f.Close() // Windows cannot remove an open file
	os.Remove(f.Name())
	delete(uncommitted, f)
}

// CheckAbsent returns fs.ErrExist if anything has this name, even a dangling link.
func CheckAbsent(name string) error {
	_, err := os.Lstat(name)
	switch {
	case err == nil:
		return fs.ErrExist
	case errors.Is(err, fs.ErrNotExist):
		return nil
	default:
		return err
	}
}
