package filesort

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/filesort/npy"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A fileFormat is what a file's first bytes say about it.
type fileFormat int

const (
	noFormat fileFormat = iota
	npyFormat
	npzFormat
	bzip2Format
)

// headSize is how many bytes tell a file's format.
const headSize = 256

// formatOf looks at a file's head. Each signature is too long for other data to start with it by chance.
func formatOf(head []byte) fileFormat {
	const zipNameOffset = 30 // of the first member's name
	magic := format.Bits(head, 8*format.StreamHeaderBytes, format.MagicBits)
	switch {
	case bytes.HasPrefix(head, []byte(npy.Magic)):
		return npyFormat
	case bytes.HasPrefix(head, []byte("PK\x03\x04")) && len(head) > zipNameOffset && bytes.Contains(head[zipNameOffset:], []byte(".npy")):
		return npzFormat
	case format.StreamLevel(head) > 0 && (magic == format.BlockMagic || magic == format.EndMagic):
		return bzip2Format
	}
	return noFormat
}

// checkFormat refuses a file that the job would destroy by sorting its bytes.
func (j *Job) checkFormat(f fileFormat) error {
	switch {
	case f == npzFormat:
		return errors.New("is a NumPy .npz file; unzip it, and sort the .npy files in it")
	case f == npyFormat && j.Lines != nil:
		return errors.New("is a NumPy .npy file, and has no lines; leave out --lines")
	case f == npyFormat && len(j.Inputs) > 1:
		return errors.New("is a NumPy .npy file, which must be the only input")
	case f == bzip2Format && j.Lines == nil:
		return errors.New("is a bzip2 file, which is decoded only with --lines; pipe other data through clbunzip2 -c")
	case f == noFormat && j.Lines == nil && len(j.Keys) == 0:
		return errors.New("is not a .npy file, so say what it holds: --lines for text, or --type for binary keys")
	}
	return nil
}

// checkSize refuses a file of records that ends within one.
func (j *Job) checkSize(size int64) error {
	if rest := size % int64(j.RecordSize); rest != 0 {
		return fmt.Errorf("its %s are not a whole number of records of %d: %d would be left over", cli.Counted(size, "byte"), j.RecordSize, rest)
	}
	return nil
}
