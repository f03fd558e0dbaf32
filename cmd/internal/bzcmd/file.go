package bzcmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// inputChanged is a reason to keep the input.
const inputChanged = "it changed while it was read"

// An inputFile is an open file, with its metadata from before it was read.
type inputFile struct {
	*os.File
	info fs.FileInfo
	inode
}

// An inode holds what fs.FileInfo does not tell on every system.
type inode struct {
	linked     bool // it has other hard links
	uid, gid   int
	accessTime time.Time
}

// replaceFile converts the input into a file beside it. It removes the input only when that file is whole, on the
// disk and under its name.
func (j *job) replaceFile() error {
	input, err := j.openForReplacing()
	if err != nil {
		return err
	}
	defer input.Close()

	convert := j.decompressFile
	if j.compress {
		convert = j.compressFile
	}
	reasonToKeep, err := convert(input)
	if err != nil || j.keep {
		return err
	}
	if reasonToKeep == "" && input.changed() {
		reasonToKeep = inputChanged
	}
	if reasonToKeep != "" {
		j.warn("kept, because %s", reasonToKeep)
		return nil
	}
	input.Close() // Windows cannot remove an open file
	if err := os.Remove(j.name); err != nil {
		return fmt.Errorf("cannot remove it: %w", cli.Cause(err))
	}
	return nil
}

// openForReplacing opens the input. Without -f it refuses links and special files, since removing those does not
// free the data.
func (j *job) openForReplacing() (*inputFile, error) {
	if info, err := os.Stat(j.name); err != nil {
		return nil, err
	} else if info.IsDir() {
		return nil, cli.ErrDirectory
	}
	if info, err := os.Lstat(j.name); err == nil && !info.Mode().IsRegular() && !j.force {
		return nil, errors.New("is not a regular file; use -c or -f")
	}
	f, err := os.Open(j.name)
	if err != nil {
		return nil, err
	}
	input, err := describeInput(f)
	if err == nil && input.linked && !j.force {
		err = errors.New("has other hard links; use -c or -f")
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return input, nil
}

func describeInput(f *os.File) (*inputFile, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	inode, err := readInode(f)
	return &inputFile{f, info, inode}, err
}

// copyMetadataTo gives output the input's times and mode, and its owner as far as this user may.
func (in *inputFile) copyMetadataTo(output *os.File) error {
	timesErr := os.Chtimes(output.Name(), in.accessTime, in.info.ModTime())
	// The group and the owner are set separately, since a user who may not change the owner may still change the group.
	mode := in.info.Mode()
	if output.Chown(-1, in.gid) != nil {
		mode &^= fs.ModeSetgid
	}
	if output.Chown(in.uid, -1) != nil {
		mode &^= fs.ModeSetuid
	}
	return errors.Join(timesErr, output.Chmod(mode))
}

// changed reports whether the input has been replaced or modified since it was opened, for example by a download that
// was still running.
func (in *inputFile) changed() bool {
	now, err := os.Stat(in.Name())
	if err != nil || !os.SameFile(in.info, now) {
		return true
	}
	return now.Mode().IsRegular() && (now.Size() != in.info.Size() || !now.ModTime().Equal(in.info.ModTime()))
}
