//go:build linux

package main

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/sort/input"
)

// sortScript returns a shell in which `ours` is blocksort sort on the host, with its temporary files in the working directory.
func sortScript(t *testing.T, program, script string) *exec.Cmd {
	c := exec.CommandContext(t.Context(), "bash", "-c", `ours() { "$0" sort "$@"; }; `+script, program)
	c.Env = append(os.Environ(), "BLOCKSORT_DEVICE=host", "GOMAXPROCS=2", "TMPDIR=.", "LC_ALL=C")
	return c
}

func TestSortAsAProcess(t *testing.T) {
	program := cmdtest.Build(t, "blocksort")
	for name, test := range map[string]func(*testing.T, string){
		"pipes": testSortPipes, "failures": testSortFailures, "signals": testSortSignals, "memory": testSortMemory,
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			test(t, program)
		})
	}
}

func testSortPipes(t *testing.T, program string) {
	overwrite(t, "text", oddText(1, 1_200_000))
	overwrite(t, "a.bz2", synth.Blocks([]byte("c\na")))
	overwrite(t, "a.npy", npyFile("|u1", "(300,)", bytes.Repeat([]byte("cab"), 100)...))
	for script, want := range map[string]string{
		`cat text | ours --lines -S 1MB | cmp - <(sort text)`:                    "",
		`{ read -r; ours --lines; } <text | cmp - <(tail -n +2 text | sort)`:     "",
		`cat a.bz2 | ours --lines <(printf b) - <(cat a.bz2) -o -`:               "a\na\nb\nc\nc\n",
		`printf bca | ours --type uint8 - <(printf da)`:                          "aabcd",
		`printf bca | ours --type uint16; echo $?`:                               "blocksort: standard input: its 3 bytes are not a whole number of records of 2: 1 would be left over\n1\n",
		`cat a.npy | ours -r --top 2 | tail -c 2`:                                "cc",
		`head -c -1 a.npy | ours -o out; echo $?`:                                "blocksort: standard input: ends unexpectedly: the array lacks 1 byte\n2\n",
		`cat a.npy a.npy | ours -o out; echo $?`:                                 "blocksort: standard input: has more data after its array, and only a file of one array can be sorted\n1\n",
		`ours --lines -S 1MB text | head -c 1; echo "${PIPESTATUS[0]}"`:          "\n141\n",
		`ours --lines /proc/filesystems | cmp - <(sort /proc/filesystems)`:       "",
		`ulimit -n 20; ours --lines $(yes a.bz2 | head -n 50) | uniq -c | xargs`: "50 a 50 c\n",
	} {
		if got, err := sortScript(t, program, script).CombinedOutput(); err != nil || string(got) != want {
			t.Errorf("%s: got %q and the error %v, want %q", script, got, err, want)
		}
		wantNoTemporaryFile(t)
	}
}

// A limit on the size of files stands in for a full disk.
func testSortFailures(t *testing.T, program string) {
	text := oddText(1, 500_000)
	overwrite(t, "in", text)
	for script, want := range map[string]string{
		`ulimit -f 100; ours --lines in --force -o in`:        "in: file too large",
		`ulimit -f 10; ours --lines in -o out.bz2`:            "out.bz2: file too large",
		`ulimit -f 100; ours --lines -S 1MB in --force -o in`: "a temporary file in .: file too large",
		`TMPDIR=nowhere ours --lines -S 1MB in --force -o in`: "a temporary file in nowhere: no such file",
		`ours --lines -S 1MB in >/dev/full`:                   "no space left",
	} {
		c := sortScript(t, program, script)
		if got, _ := c.CombinedOutput(); c.ProcessState.ExitCode() != 1 || !strings.Contains(string(got), want) {
			t.Errorf("%s: got %q and %v, want %q", script, got, c.ProcessState, want)
		}
		wantFileToHold(t, "in", text)
		wantNoTemporaryFile(t)
	}
}

func testSortSignals(t *testing.T, program string) {
	overwrite(t, "out", []byte("old"))
	// A header starts the output at once. SIGKILL would leave that, but not the runs.
	for signal, header := range map[syscall.Signal]string{syscall.SIGINT: "1", syscall.SIGQUIT: "1", syscall.SIGTERM: "1", syscall.SIGKILL: "0"} {
		c := sortScript(t, program, `exec env --default-signal "$0" sort --lines -S 1MB --force -o out --header `+header)
		pipe, _ := c.StdinPipe()
		if err := c.Start(); err != nil {
			t.Fatal(err)
		}
		// Once this much has gone through the pipe, there are runs.
		if _, err := pipe.Write(bytes.Repeat([]byte(strings.Repeat("x", 99)+"\n"), 40_000)); err != nil {
			t.Error(err)
		}
		_ = c.Process.Signal(signal)
		// Go answers SIGQUIT with a stack trace and a status.
		if err := c.Wait(); err == nil || signal != syscall.SIGQUIT && c.ProcessState.Sys().(syscall.WaitStatus).Signal() != signal {
			t.Errorf("%v: ended with %v", signal, err)
		}
		wantFileToHold(t, "out", []byte("old"))
		wantNoTemporaryFile(t)
	}
}

// In memory, each of these would take well over the bound.
func testSortMemory(t *testing.T, program string) {
	const size, buffer, beside = 100_000_000, 10_000_000, 64 << 20
	random := input.Make[byte](input.Uniform, size, 1)
	overwrite(t, "random", random)
	overwrite(t, "mixed", append(random[:size/5], bytes.Repeat([]byte("\n"), size/40)...)) // long lines, and then empty ones
	for _, flags := range []string{
		"-S 10MB --lines mixed", "-S 10MB --type float64 random", "-S 10MB --record-size 40 -k int8:0 -k float32:4 random",
		"--top 10 --lines random",
	} {
		cmdtest.WantPeak(t, buffer+beside, 2, program, strings.Fields("sort --device host -T . "+flags)...)
	}
	// By default the bound fits the limits of the process.
	zeroFile(t, "zeros", 3*size)
	if got, err := sortScript(t, program, `ulimit -d 300000; ours --type uint64 zeros | cmp - zeros`).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, got)
	}
}
