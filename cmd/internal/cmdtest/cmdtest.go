// Package cmdtest holds what the tests of the commands have in common.
package cmdtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/pflag"
)

// programs is the directory in which Build keeps what it has built.
var programs struct {
	sync.Mutex
	dir string
}

// Main is the TestMain of a package that calls Build. It runs the tests, removes the programs, and exits.
func Main(m *testing.M) {
	status := m.Run()
	os.RemoveAll(programs.dir)
	os.Exit(status)
}

// Build builds a command, such as "blocksort", once for all tests, and returns the program's path. It is built as it is
// released, without cgo or the race detector. The working directory must be within the module.
//
// With -short it skips the test. That is the race detector's pass, in which the very same program would run again.
func Build(t *testing.T, command string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("one pass is enough")
	}
	programs.Lock()
	defer programs.Unlock()
	if programs.dir == "" {
		var err error
		if programs.dir, err = os.MkdirTemp("", "cmdtest"); err != nil { //nolint:usetesting // it outlives the test
			t.Fatal(err)
		}
	}
	program := filepath.Join(programs.dir, command)
	if _, err := os.Stat(program); err == nil {
		return program
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", program,
		"github.com/blocksort/blocksort/cmd/"+command)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// WantPeak runs a program on so many threads, and fails the test if the program fails or its resident memory ever
// exceeds bound bytes. It needs GNU time, because Linux's own count for a child of the test includes the test's memory.
func WantPeak(t *testing.T, bound int64, threads int, program string, args ...string) {
	t.Helper()
	report := filepath.Join(t.TempDir(), "peak")
	c := exec.CommandContext(t.Context(), "/usr/bin/time", append([]string{"-o", report, "-f", "%M", program}, args...)...)
	c.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(threads))
	var stderr strings.Builder
	c.Stderr = &stderr
	if err := c.Run(); err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	text, _ := os.ReadFile(report)
	kibibytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("the peak is %d MiB, and the bound is %d MiB", kibibytes>>10, bound>>20)
	if kibibytes<<10 > bound {
		t.Fail()
	}
}

// FlagLines returns a line for each spelling of each flag of a command, such as "blocksort sort --force" and
// "blocksort sort -f --force".
func FlagLines(command string, set *pflag.FlagSet) (lines []string) {
	set.VisitAll(func(f *pflag.Flag) {
		lines = append(lines, command+" --"+f.Name)
		if f.Shorthand != "" {
			lines = append(lines, command+" -"+f.Shorthand+" --"+f.Name)
		}
	})
	return lines
}

// WantReleasedFlags fails the test for each line of testdata/released-flags.txt that is not among today's lines.
//
// At a release, run the tests with BLOCKSORT_TEST_RELEASE=1. If no flag is missing, today's lines replace the file's.
func WantReleasedFlags(t *testing.T, today []string) {
	t.Helper()
	const path = "testdata/released-flags.txt"
	released, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(released)) {
		if flag := strings.TrimSpace(line); !slices.Contains(today, flag) {
			t.Errorf("%s was released, and must keep working", flag)
		}
	}
	if os.Getenv("BLOCKSORT_TEST_RELEASE") != "" && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(today, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
