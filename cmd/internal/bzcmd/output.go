package bzcmd

import (
	"fmt"
	"io/fs"

	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// An outputFile is a file that a job is writing under a temporary name. Its errors speak of the real name.
type outputFile struct {
	job       *job
	temporary *atomicfile.File
	name      string
	replace   bool // a file that has the name already may be replaced
}

// createOutput starts the file that will be called name. The caller should defer discard.
func (j *job) createOutput(name string, replace bool) (*outputFile, error) {
	out := &outputFile{job: j, name: name, replace: replace}
	var err error
	if !replace {
		err = atomicfile.CheckAbsent(name)
	}
	if err == nil {
		out.temporary, err = atomicfile.Create(name, 0o600)
	}
	if err != nil {
		return nil, out.failure(err)
	}
	return out, nil
}

func (out *outputFile) Write(p []byte) (int, error) {
	n, err := out.job.writeToDisk(out.temporary.File, p)
	return n, out.failure(err)
}

// finish gives the file the input's metadata, and waits for the disk if that is needed.
func (out *outputFile) finish(input *inputFile) error {
	if err := input.copyMetadataTo(out.temporary.File); err != nil { // as on FAT, and some network drives
		out.job.warn("cannot give %s its mode and times: %v", cli.Name(out.name), cli.Cause(err))
	}
	// Sync often takes longer than all the rest. It is needed only if a file will be lost: the input, or an old output.
	if out.job.keep && atomicfile.CheckAbsent(out.name) == nil {
		return nil
	}
	return out.failure(out.temporary.Sync())
}

// discard removes the file, unless it has been committed.
func (out *outputFile) discard() { out.temporary.Discard() }

// failure rewords an error of creating or writing the file, and notes whether the disk was full. It leaves nil as it is.
func (out *outputFile) failure(err error) error {
	if err == nil {
		return nil
	}
	out.job.diskFull = isDiskFull(err)
	if err == fs.ErrExist {
		return fmt.Errorf("%s already exists; use -f to replace it", cli.Name(out.name))
	}
	return fmt.Errorf("cannot write %s: %w", cli.Name(out.name), cli.Cause(err))
}

// commit gives the outputs of one input their names. It finishes all of them first, so that a full disk changes no file.
func commit(input *inputFile, outputs ...*outputFile) error {
	for _, out := range outputs {
		if err := out.finish(input); err != nil {
			return err
		}
	}
	for _, out := range outputs {
		if err := out.temporary.Commit(out.replace); err != nil {
			return out.failure(err)
		}
	}
	return nil
}
