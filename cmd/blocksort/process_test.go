//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
)

// zeroFile makes a file of zeros that takes no room on the disk.
func zeroFile(t *testing.T, name string, size int64) {
	t.Helper()
	overwrite(t, name, nil)
	if err := os.Truncate(name, size); err != nil {
		t.Fatal(err)
	}
}

func wantNoTemporaryFile(t *testing.T) {
	t.Helper()
	if left, _ := filepath.Glob(".blocksort-*"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestWorkThatDoesNotFitGetsOneLine(t *testing.T) {
	program := cmdtest.Build(t, "blocksort")
	device := gputest.Number(gputest.Device(t))
	t.Chdir(t.TempDir())
	zeroFile(t, "8TB", 8e12)
	overwrite(t, "a.bz2", threeBlocks())
	for _, script := range []string{
		`"$0" sort --type uint64 8TB -o out`,
		`"$0" sort --type uint8 --record-size 2 8TB -o out`,
		`"$0" bench decode 8TB`,
		`"$0" bench decode --size 8EB a.bz2`,
		`"$0" bench sort --types uint8,uint64 --lengths 1,2^36`,
		`"$0" bench transfer --size 8EB --device ` + device,
		`ulimit -v 4000000; "$0" bench sort --lengths 2^29`,
		`ulimit -v 4000000; "$0" bench decode --size 20GB a.bz2`,
		`ulimit -d 600000; "$0" bench decode /dev/zero`,
	} {
		c := exec.CommandContext(t.Context(), "bash", "-c", script, program)
		c.Env = append(os.Environ(), "BLOCKSORT_DEVICE=host", "GOMAXPROCS=2")
		output, _ := c.CombinedOutput()
		if status := c.ProcessState.ExitCode(); status != int(cli.Trouble) ||
			bytes.Count(output, []byte("\n")) != 1 || !bytes.Contains(output, []byte(" of memory, and ")) {
			t.Errorf("%s: status %d, with %.300q", script, status, output)
		}
		wantNoTemporaryFile(t)
	}
}

// The bounds are the manual's. Each input is large enough for one more copy of it to exceed them.
func TestMemoryStaysInItsBounds(t *testing.T) {
	const size, overhead = 64_000_000, 32 << 20
	program := cmdtest.Build(t, "blocksort")
	device := gputest.Number(gputest.Device(t))
	t.Chdir(t.TempDir())
	overwrite(t, "random", input.Make[byte](input.Uniform, size, 1))
	zeroFile(t, "zeros", size)
	overwrite(t, "nans", bytes.Repeat([]byte{0xff}, size))
	overwrite(t, "random.bz2", synth.Blocks(input.Make[byte](input.Uniform, 100_000, 1)))
	overwrite(t, "zeros.bz2", bytes.Repeat(synth.Blocks(make([]byte, 1e6)), 2*size/1e6))

	const records = size + 40*size/16 + 16<<20
	const decoder = 32<<20 + 2*24<<20 // a Reader on two threads
	driver := int64(200 << 20)        // PoCL and its compiler; its buffers are in the host's memory too
	if gputest.Runtime() == "mesa" {
		driver = 260 << 20 // its compiler is larger
	}
	for line, bound := range map[string]int64{
		"sort -fo out --type uint64 random":                                   2 * size,
		"sort -fo out --type float32 random":                                  2 * size,
		"sort -fo out --type float32 zeros":                                   2 * size,
		"sort -fo out --type float64 nans":                                    2 * size,
		"sort -fo out --type float64 --record-size 16 random":                 records,
		"sort -fo out --type float64 --record-size 16 zeros":                  records,
		"bench sort --runs 2 --lengths 16000000 --distributions uniform,zipf": 3 * size,
		"bench decode --runs 0 --save a --size 128MB random.bz2":              2*size + decoder,
		"bench decode --runs 0 --save b --size 1 zeros.bz2":                   2*size + decoder,
		"bench transfer --runs 1 --size 128MB --device " + device:             4*2*size + driver,
	} {
		t.Run(line, func(t *testing.T) {
			t.Setenv("BLOCKSORT_DEVICE", "host")
			cmdtest.WantPeak(t, bound+overhead, 2, program, strings.Fields(line)...)
		})
	}
}

// The warning of trailing data is printed while the index still has its temporary name.
func TestAClosedStandardErrorLeavesNoTemporaryFile(t *testing.T) {
	program := cmdtest.Build(t, "blocksort")
	t.Chdir(t.TempDir())
	overwrite(t, "a.bz2", fmt.Append(threeBlocks(), "trailing"))
	reader, closed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer closed.Close()
	c := exec.CommandContext(t.Context(), program, "index", "a.bz2")
	c.Stdout, c.Stderr = closed, closed
	if err := c.Run(); err != nil || !cli.IsIndex("a.bz2"+cli.IndexSuffix) {
		t.Errorf("ended with %v, or wrote no index", err)
	}
	wantNoTemporaryFile(t)
}
