package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
)

const extractHelp = `Writes some of FILE's decoded bytes to standard output: a range, or one part.

A range is given by --offset and --length. With an index, which 'blocksort index' makes, only its
blocks are decoded. Without one, decoding starts at the file's start, and FILE may be a pipe, or -
for standard input. An offset past the end is status 1.

A part needs no index, but FILE cannot be a pipe. If every part has status 0, parts 1/N to N/N in
order are exactly the whole output.`

// An extraction holds the flags of extract.
type extraction struct {
	offset, length byteCount
	index          string
	trust          bool
	part           bzip2.Part
}

func newExtractCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "extract [flags] FILE",
		Short: "Write a range, or one of N parts, of a bzip2 file's output",
		Long:  extractHelp,
		Example: "  blocksort extract --offset 10GiB --length 1MiB dump.xml.bz2\n" +
			"  blocksort extract --part 3/8 --lines dump.json.bz2\n" +
			"  blocksort extract --part 3/8 --delimiter '</page>' dump.xml.bz2",
	}
	var e extraction
	flags := c.Flags()
	flags.Var(&e.offset, "offset", "start at this byte of the output, counted from 0, such as 4096 or 10GiB")
	flags.Var(&e.length, "length", "write at most so many bytes (default: to the end)")
	flags.StringVar(&e.index, "index", "", "use the index at this `PATH` (default FILE"+cli.IndexSuffix+", if it is there)")
	flags.BoolVar(&e.trust, "trust-index", false, "do not compare the blocks before the range with the index")
	flags.Var((*cli.Part)(&e.part), "part", "write the K-th of N parts, with K from 1")
	flags.BoolVar(&e.part.Lines, "lines", false, "move each boundary between parts to a line's end")
	flags.Var((*delimiterFlag)(&e.part.Delimiter), "delimiter",
		`like --lines, for records that end with this text, which may hold \n, \r, \t, \0, \xHH or \\`)
	return runOnArchive(c, func(a archive) error {
		ranged := flags.Changed("offset") || flags.Changed("length")
		if !flags.Changed("length") {
			e.length = math.MaxInt64
		}
		parted := flags.Changed("part")
		switch {
		case parted && (ranged || e.index != "" || e.trust):
			return errors.New("--part goes with none of --offset, --length, --index and --trust-index")
		case e.part.Lines && e.part.Delimiter != "":
			return errors.New("give --lines or --delimiter, not both")
		case parted:
			return e.writePart(a)
		case e.part.Lines:
			return errors.New("--lines needs --part")
		case e.part.Delimiter != "":
			return errors.New("--delimiter needs --part")
		case !ranged:
			return errors.New("say what to extract: --offset and --length, or --part")
		}
		return e.writeRange(a)
	})
}

func (e extraction) writePart(a archive) error {
	size, err := a.size()
	if err != nil {
		return err
	}
	r, err := bzip2.NewPartReader(a, size, e.part, a.options...)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = r.WriteTo(a.stdout)
	if errors.As(err, new(*bzip2.DamageError)) {
		return cli.FileError(a.Name(), cli.PartError(err))
	} else if err == bzip2.ErrTrailingData {
		a.tell(cli.ErrTrailingData.Error())
		return nil
	}
	return a.failure(err)
}

func (e extraction) writeRange(a archive) error {
	defaultName, hasDefault := a.indexName()
	if !hasDefault && e.index == "" {
		return e.writeFromStart(a)
	}
	name := cmp.Or(e.index, defaultName)
	file, err := os.Open(name)
	if e.index == "" && (errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG)) {
		return e.writeFromStart(a)
	} else if err != nil {
		return cli.FileError(name, err)
	}
	defer file.Close()
	x, err := bzip2.ReadIndex(file)
	if err != nil {
		return indexError(name, err)
	}
	if _, err := a.size(); err != nil { // an index is of no use on a pipe
		return err
	}
	err = e.writeIndexed(a, x)
	if errors.Is(err, bzip2.ErrIndex) {
		return indexError(name, err)
	}
	return cmp.Or(a.failure(err), e.checkOffset(a, x.OutputSize()))
}

func (e extraction) writeIndexed(a archive, x *bzip2.Index) error {
	r, err := bzip2.NewSeekReader(a, x, a.options...)
	if err != nil {
		return err
	}
	if e.trust {
		r.TrustIndex()
	}
	_, err = r.WriteRange(a.stdout, int64(e.offset), int64(e.length))
	return err
}

func indexError(name string, err error) error {
	if errors.Is(err, bzip2.ErrIndex) {
		err = fmt.Errorf("%s; 'blocksort index' makes a new one", strings.TrimPrefix(err.Error(), "bzip2: "))
	}
	return cli.FileError(name, err)
}

// writeFromStart writes the range without an index, by decoding from the file's start to the range's end.
func (e extraction) writeFromStart(a archive) error {
	end := int64(e.offset + min(e.length, math.MaxInt64-e.offset))
	r := bzip2.NewReader(a.File, append(a.options, bzip2.WithMaxOutput(end))...)
	defer r.Close()
	size, err := r.WriteTo(&cli.SkipWriter{Writer: a.stdout, Skip: int64(e.offset)})
	if err == bzip2.ErrTrailingData && size < end {
		a.tell(cli.ErrTrailingData.Error())
	} else if err != nil && size < end { // an error after the range does not matter
		return a.failureAt(err, r.Stats())
	}
	return e.checkOffset(a, size)
}

func (e extraction) checkOffset(a archive, size int64) error {
	if int64(e.offset) > size {
		return cli.FileError(a.Name(), fmt.Errorf("the offset %d is past the end: it decodes to %s", e.offset, cli.Counted(size, "byte")))
	}
	return nil
}
