// Package filesort is the work of `blocksort sort`: it opens the inputs, finds out what they hold, and writes them in order.
//
// Packages lines and records have the orders, and package external sorts by any of them within a bound on memory.
package filesort

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/filesort/external"
	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/cmd/internal/filesort/lines"
	"github.com/blocksort/blocksort/cmd/internal/filesort/records"
	"github.com/blocksort/blocksort/cmd/internal/progress"
	"github.com/blocksort/blocksort/sorting"
)

// All is the Top of a Job that writes everything.
const All = external.All

// A Job says which files to sort, and how.
type Job struct {
	Inputs  []string // one or more
	Output  string   // which may be an input
	Replace bool     // whether an output that exists may be replaced

	Lines  *lines.Options // nil for binary input
	Header int64          // how many lines stay first

	// Keys must lie within RecordSize. With none, the input must be a .npy file.
	Keys       []records.Key
	RecordSize int
	Descending bool // reverses the direction of every key

	Top                int64 // how many of the first lines or records to write, or All
	BufferSize         int64 // the bound on the host's memory, or 0 for one that fits the machine
	TemporaryDirectory string
	Choice             cli.Choice
	Strategy           sorting.Strategy

	Stdin      *os.File
	Stdout     io.Writer
	StdoutFile *os.File // what Stdout writes to, if that is a file
	Stderr     io.Writer
	Quiet      bool
}

// A sorter is a Job that is running.
type sorter struct {
	*Job
	in     *inputs
	out    *output
	memory memoryPlan
	meter  *external.Meter
}

// Run sorts the inputs. An output that is a file appears whole or not at all.
func (j *Job) Run() error {
	in, err := surveyInputs(j)
	if err != nil {
		return err
	}
	defer in.close()
	s := &sorter{Job: j, in: in, out: &output{Job: j, perm: in.perm}, meter: external.NewMeter(in.size)}
	s.memory = planMemory(j.BufferSize, in.mayDecode || s.out.isCompressed())
	if err := s.chooseCodecs(); err != nil {
		return err
	}
	if err := s.out.check(); err != nil {
		return err
	}
	defer s.out.discard()

	bar := progress.Start(j.Stderr, !j.Quiet && !in.hasTerminal, in.size, s.meter.Position)
	defer bar.Stop()
	s.out.bar = bar
	if !j.Quiet {
		in.warnings = bar
	}
	if s.out.hasMisleadingName() {
		fmt.Fprintf(in.warnings, "blocksort: %s: warning: this is written uncompressed; only lines are compressed, and only as .bz2\n",
			cli.Name(j.Output))
	}
	if err := s.sort(); err != nil {
		return err
	}
	in.close() // the output may replace an input, and Windows cannot replace an open file
	return s.out.commit()
}

// chooseCodecs finds the options for decoding and compressing, if either may be needed.
func (s *sorter) chooseCodecs() (err error) {
	if s.in.mayDecode {
		s.in.decodeOptions, err = s.Choice.DecodeOptions()
		s.in.decodeOptions = append(s.in.decodeOptions, s.memory.codecLimit())
	}
	if s.out.isCompressed() && err == nil {
		s.out.encodeOptions, err = s.Choice.EncodeOptions(compressionLevel)
		s.out.encodeOptions = append(s.out.encodeOptions, s.memory.codecLimit())
	}
	return err
}

func (s *sorter) sort() error {
	if s.Lines != nil {
		return s.sortLines()
	}
	first, err := s.in.current()
	if err != nil {
		return err
	}
	if first.format == npyFormat {
		return s.sortArray(first)
	}
	return s.sortItems(records.NewOrder(s.RecordSize, s.directedKeys()...), s.in, s.in.size)
}

// directedKeys returns the keys, with Descending applied to each.
func (j *Job) directedKeys() (keys []records.Key) {
	for _, k := range j.Keys {
		k.Descending = k.Descending != j.Descending
		keys = append(keys, k)
	}
	return keys
}

func (s *sorter) sortLines() error {
	order := lines.NewOrder(*s.Lines)
	rest, err := copyHead(s.out, s.in, order.Framing().Head(s.Header))
	if err != nil {
		return err
	}
	return s.sortItems(order, rest, s.in.size)
}

func (s *sorter) place() item.Place {
	return item.OnAllThreads(append(s.Choice.SortOptions(), sorting.WithStrategy(s.Strategy))...)
}

// sortItems sorts a stream, whose size may be progress.Unknown, and adds it to the output.
func (s *sorter) sortItems(order item.Order, in io.Reader, size int64) error {
	if size > int64(s.memory.sorting) && s.Top == All && !order.Unique() {
		if err := s.checkTemporarySpace(size); err != nil {
			return err
		}
	}
	return external.Sorter{
		Order: order, Place: s.place(), Top: s.Top, Memory: s.memory.sorting, LongestItem: s.memory.longestItem,
		Directory: s.TemporaryDirectory, Meter: s.meter,
	}.Sort(s.out, in)
}

// checkTemporarySpace refuses at once what would otherwise fail when it has filled the disk.
func (s *sorter) checkTemporarySpace(size int64) error {
	if free, known := freeSpace(s.TemporaryDirectory); known && free < size {
		return fmt.Errorf("the input's %s do not fit in %s of memory, and %s has only %s free; --temporary-directory names another place",
			cli.Bytes(size), cli.Bytes(int64(s.memory.sorting)), cli.Name(s.TemporaryDirectory), cli.Bytes(free))
	}
	return nil
}

// copyHead copies the head of a stream, and returns the rest.
func copyHead(out io.Writer, in io.Reader, head *item.Head) (io.Reader, error) {
	buffer := make([]byte, 64<<10)
	var after []byte
	for !head.Complete() {
		n, err := in.Read(buffer)
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		taken := head.Take(buffer[:n])
		if _, err := out.Write(buffer[:taken]); err != nil {
			return nil, err
		}
		after = buffer[taken:n]
	}
	return io.MultiReader(bytes.NewReader(after), in), nil
}
