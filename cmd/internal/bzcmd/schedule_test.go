//go:build linux

package bzcmd

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

func scheduleOn(t *testing.T, choice cli.Choice, args ...string) *schedule {
	t.Helper()
	sc, err := newSchedule(mustParse(t, Clbunzip2, append([]string{"clbunzip2"}, args...)...), choice)
	if err != nil {
		t.Fatal(err)
	}
	return sc
}

// A smallDisk fails a write while the working directory has more temporary files than it has room for.
type smallDisk struct {
	room    int
	failure error

	mu       sync.Mutex
	writes   int
	together int            // how many of the first writes must overlap
	arrived  sync.WaitGroup // waits until all of those have begun
	looked   sync.WaitGroup // waits until all of those have counted the files
}

func (d *smallDisk) write(f *os.File, p []byte) (int, error) {
	d.mu.Lock()
	d.writes++
	early := d.writes <= d.together
	d.mu.Unlock()
	if early {
		d.arrived.Done()
		d.arrived.Wait()
	}
	temporary, _ := filepath.Glob(".blocksort-*")
	if early {
		d.looked.Done()
		d.looked.Wait()
	}
	if len(temporary) > d.room {
		return 0, &os.PathError{Op: "write", Path: f.Name(), Err: d.failure}
	}
	return f.Write(p)
}

func TestOnlyAFullDiskMakesFilesRunAgain(t *testing.T) {
	for name, test := range map[string]struct {
		script, args     string
		room, together   int
		failure          error
		writes, messages int
		files            string
	}{
		"room for one":     {"", "a.bz2 b.bz2", 1, 2, syscall.ENOSPC, 4, 0, "a=a b=b"},
		"a quota":          {"", "a.bz2 b.bz2", 1, 2, syscall.EDQUOT, 4, 0, "a=a b=b"},
		"no room":          {"", "a.bz2 b.bz2", 0, 2, syscall.ENOSPC, 4, 2, untouched},
		"another error":    {"", "a.bz2 b.bz2", 1, 2, syscall.EIO, 2, 2, untouched},
		"a file by itself": {"", "a.bz2", 0, 1, syscall.ENOSPC, 1, 1, untouched},
		"compressing":      {withPlainFiles, "-z a b", 1, 2, syscall.ENOSPC, 6, 0, untouched}, // a stream's end is a write of its own
		"a job that waits for its turn": {
			"bzip2 <b.bz2 >b.bz2.bz2; rm b.bz2", "a.bz2 b.bz2.bz2 b.bz2", 1, 2, syscall.ENOSPC, 5, 0, "a=a b=b"},
	} {
		t.Run(name, func(t *testing.T) {
			sh := newShell(t, true)
			sh.run(test.script)
			t.Chdir(sh.dir)
			disk := &smallDisk{room: test.room, failure: test.failure, together: test.together}
			disk.arrived.Add(test.together)
			disk.looked.Add(test.together)
			sc := scheduleOn(t, cli.Choice{Host: true}, strings.Fields(test.args)...)
			sc.writeToDisk = disk.write

			var messages strings.Builder
			status := sc.runJobs(&messages)
			if lines := strings.Count(messages.String(), "\n"); lines != test.messages || (status == cli.Done) != (lines == 0) {
				t.Errorf("status %d, with the messages %q", status, &messages)
			}
			if disk.writes != test.writes || sh.files() != test.files {
				t.Errorf("%d writes left %s; want %d and %s", disk.writes, sh.files(), test.writes, test.files)
			}
		})
	}
}

// writeCopies moves to a new directory, fills it with copies of a file, and returns their names.
func writeCopies(t *testing.T, file []byte, copies int, suffix string) (names []string) {
	t.Chdir(t.TempDir())
	for i := range copies {
		name := fmt.Sprint(i, suffix)
		if err := os.WriteFile(name, file, 0o600); err != nil {
			t.Fatal(err)
		}
		names = append(names, name)
	}
	return names
}

// The bound is the manual's. Each file has well under 2 kB.
func TestSmallFilesThatExpandShareOneBound(t *testing.T) {
	command := cmdtest.Build(t, string(Clbunzip2))
	largeBlock := synth.Blocks(make([]byte, 45e6))
	manyBlocks := bytes.Repeat(synth.Blocks(make([]byte, 2e6)), 24)
	for name, test := range map[string]struct {
		file           []byte
		files, threads int
		flag           string
	}{
		"a large block, to standard output": {largeBlock, 30, 2, "-c"},
		"a large block, to files":           {largeBlock, 12, 2, "-k"},
		"many blocks":                       {manyBlocks, 64, 8, "-c"},
	} {
		t.Run(name, func(t *testing.T) {
			args := append(writeCopies(t, test.file, test.files, ".bz2"), "--device=host", test.flag)
			cmdtest.WantPeak(t, int64(64+128*test.threads)<<20, test.threads, command, args...)
		})
	}
}

func TestTheDeviceLimitIsForAllFilesTogether(t *testing.T) {
	d := gputest.Twin(t)
	t.Chdir(t.TempDir())
	if err := os.WriteFile("a.bz2", synth.Blocks(make([]byte, 20e6)), 0o600); err != nil {
		t.Fatal(err)
	}
	choice := cli.Choice{Devices: []*ocl.Device{(*ocl.Device)(d)}, Memory: device.LeastMemory}
	var messages strings.Builder
	status := scheduleOn(t, choice, strings.Fields("-t "+strings.Repeat("a.bz2 ", 16))...).runJobs(&messages)
	if status != cli.Done || d.Peak() > choice.Memory {
		t.Errorf("status %d, with a peak of %d bytes under a limit of %d\n%s", status, d.Peak(), choice.Memory, &messages)
	}
}

func TestFewFilesGetManyThreads(t *testing.T) {
	sh := newShell(t, true)
	t.Chdir(sh.dir)
	for files, want := range map[int]int{1: 128, 16: 8, 1000: 2} {
		sc := scheduleOn(t, cli.Choice{Host: true}, strings.Fields(strings.Repeat("a.bz2 ", files))...)
		sc.slots.Total = 128
		if got := sc.threadsFor(sc.jobs[0]); got != want {
			t.Errorf("each of %d files may use %d threads, want %d", files, got, want)
		}
	}
}
