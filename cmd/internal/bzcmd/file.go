package bzcmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
)

var errDirectory = errors.New("is a directory")

var suffixes = []struct{ compressed, plain string }{
	{".bz2", ""}, {".bz", ""}, {".tbz2", ".tar"}, {".tbz", ".tar"},
}

// outputName returns the name that a file gets when it is decompressed, and whether its suffix is a known one.
func outputName(input string) (name string, known bool) {
	suffix := filepath.Ext(input)
	stem := strings.TrimSuffix(input, suffix)
	_, base := filepath.Split(stem)
	for _, s := range suffixes {
		if strings.EqualFold(suffix, s.compressed) && strings.Trim(base+s.plain, ".") != "" {
			return stem + s.plain, true
		}
	}
	return input + ".out", false
}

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

// replaceFile decodes the input into a file beside it. It removes the input only when that file is whole, on the
// disk and under its name.
func (j *job) replaceFile() error {
	input, err := j.openForReplacing()
	if err != nil {
		return err
	}
	defer input.Close()

	name, known := outputName(j.name)
	if !j.force {
		if err := atomicfile.CheckAbsent(name); err != nil {
			return j.outputError(name, err)
		}
	}
	trailing, err := j.writeFile(name, input)
	if err != nil {
		return err
	}
	if !known {
		j.warn("unknown suffix; the output is %s", cli.Name(name))
	}
	if j.keep {
		return nil
	}

	switch {
	case trailing != noTrailingData && !onlyZeros(io.NewSectionReader(input, trailing, input.info.Size())):
		j.warn("kept, because its trailing data may be a damaged stream")
	case input.changed():
		j.warn("kept, because it changed while it was read")
	default:
		input.Close() // Windows cannot remove an open file
		if err := os.Remove(j.name); err != nil {
			return fmt.Errorf("cannot remove it: %w", cli.Cause(err))
		}
	}
	return nil
}

// openForReplacing opens the input. Without -f it refuses links and special files, since removing those does not
// free the data.
func (j *job) openForReplacing() (*inputFile, error) {
	if info, err := os.Stat(j.name); err != nil {
		return nil, err
	} else if info.IsDir() {
		return nil, errDirectory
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

// writeFile decodes input into the file called name. It returns the offset of any trailing data, as decode does.
func (j *job) writeFile(name string, input *inputFile) (trailing int64, err error) {
	output, err := atomicfile.Create(name, 0o600)
	if err != nil {
		return 0, j.outputError(name, err)
	}
	defer output.Discard()

	trailing, err = j.decode(input.File, fileWriter{j, output.File, name})
	if err != nil {
		return 0, err
	}
	if err := input.copyMetadataTo(output.File); err != nil { // as on FAT, and some network drives
		j.warn("cannot give %s its mode and times: %v", cli.Name(name), cli.Cause(err))
	}
	// Sync often takes longer than decoding. It is needed only if a file will be lost: the input, or an old output.
	if !j.keep || atomicfile.CheckAbsent(name) != nil {
		err = output.Sync()
	}
	if err == nil {
		err = output.Commit(j.force)
	}
	if err != nil {
		return 0, j.outputError(name, err)
	}
	return trailing, nil
}

// A fileWriter writes a job's temporary file. Its errors speak of the output's real name.
type fileWriter struct {
	job  *job
	file *os.File
	name string
}

func (w fileWriter) Write(p []byte) (int, error) {
	n, err := w.job.writeToDisk(w.file, p)
	if err != nil {
		err = w.job.outputError(w.name, err)
	}
	return n, err
}

// outputError rewords an error of creating or writing the output, and notes whether the disk was full.
func (j *job) outputError(name string, err error) error {
	j.diskFull = isDiskFull(err)
	if err == fs.ErrExist {
		return fmt.Errorf("%s already exists; use -f to replace it", cli.Name(name))
	}
	return fmt.Errorf("cannot write %s: %w", cli.Name(name), cli.Cause(err))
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
