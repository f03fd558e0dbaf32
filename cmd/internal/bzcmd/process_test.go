//go:build linux

package bzcmd

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// A limit on the size of files makes a write fail part way, as a full disk does, and needs no mount.
func TestAFullDiskLosesNothing(t *testing.T) {
	expectation{
		script: `cp $F/long.bz2 .; echo old >long; ulimit -f 1500; bunzip2 -f long.bz2 a.bz2`,
		status: 1,
		stderr: "clbunzip2: long.bz2: cannot write long: file too large\n",
		files:  "a=a b.bz2=b.bz2 long=old long.bz2=long.bz2",
	}.check(t)
}

// startPartWay starts a script that decodes the named pipe slow.bz2, and returns when some output has been written.
// The command then waits for more input, until the pipe is closed.
func startPartWay(sh *shell, script string) (c *exec.Cmd, pipe *os.File) {
	name := filepath.Join(sh.dir, "slow.bz2")
	sh.must(syscall.Mkfifo(name, 0o644))
	pipe, err := os.OpenFile(name, os.O_RDWR, 0)
	sh.must(err)
	sh.t.Cleanup(func() { pipe.Close() })
	_, err = pipe.Write(fixtures()["long.bz2"])
	sh.must(err)

	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	sh.must(err)
	writes := os.NewFile(uintptr(fd), "inotify")
	defer writes.Close()
	_, err = unix.InotifyAddWatch(fd, sh.dir, unix.IN_MODIFY)
	sh.must(err)
	sh.must(writes.SetReadDeadline(time.Now().Add(time.Minute)))

	c = sh.command(script)
	sh.must(c.Start())
	for {
		_, err := writes.Read(make([]byte, 4096)) // waits until a file in the directory is written
		sh.must(err)
		partial, _ := filepath.Glob(filepath.Join(sh.dir, ".*"))
		for _, name := range partial {
			if info, err := os.Stat(name); err == nil && info.Size() > 0 {
				if info.Mode() != 0o600 {
					sh.t.Errorf("the temporary file has mode %v", info.Mode())
				}
				return c, pipe
			}
		}
	}
}

func TestASignalLosesNothing(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP} {
		t.Run(name, func(t *testing.T) {
			sh := newShell(t, true)
			// The tests themselves may run with signals ignored, under nohup or in a script's background.
			c, _ := startPartWay(sh, "echo old >slow; exec env --default-signal bunzip2 -f slow.bz2 a.bz2")
			sh.must(c.Process.Signal(signal))
			if err := c.Wait(); c.ProcessState.Sys().(syscall.WaitStatus).Signal() != signal {
				t.Errorf("ended with %v", err)
			}
			if got, want := sh.files(), untouched+" slow=old slow.bz2=special"; got != want {
				t.Errorf("left %s, want %s", got, want)
			}
		})
	}
}

func TestAnIgnoredSignalStaysIgnored(t *testing.T) {
	sh := newShell(t, true)
	c, pipe := startPartWay(sh, "trap '' HUP; exec bunzip2 -f slow.bz2")
	sh.must(c.Process.Signal(syscall.SIGHUP))
	pipe.Close()
	sh.must(c.Wait())
	if got, want := sh.files(), untouched+" slow=long"; got != want {
		t.Errorf("left %s, want %s", got, want)
	}
}

func TestFilesThatAppearMeanwhileAreKept(t *testing.T) {
	sh := newShell(t, true)
	c, pipe := startPartWay(sh, "bunzip2 -f slow.bz2")
	sh.run("mv b.bz2 slow.bz2")
	pipe.Close()
	sh.must(c.Wait())
	if got, want := sh.files(), "a.bz2=a.bz2 slow=long slow.bz2=b.bz2"; got != want {
		t.Errorf("left %s, want %s", got, want)
	}
}

// The first message is printed while the later files are still being written.
func TestAClosedStandardErrorStopsNothing(t *testing.T) {
	sh := newShell(t, true)
	reader, closed, err := os.Pipe()
	sh.must(err)
	reader.Close()
	defer closed.Close()
	c := sh.command(`cp $F/long.bz2 .; bunzip2 missing a.bz2 long.bz2 - <b.bz2 >b`)
	c.Stderr = closed
	if err := c.Run(); c.ProcessState.ExitCode() != 1 {
		t.Errorf("ended with %v", err)
	}
	if got, want := sh.files(), "a=a b=b b.bz2=b.bz2 long=long"; got != want {
		t.Errorf("left %s, want %s", got, want)
	}
}

func TestATerminalIsRefusedAsInput(t *testing.T) {
	expectation{script: "bunzip2 <>/dev/ptmx", status: 1, stderr: ".*not read from a terminal.*", files: untouched}.check(t)
}

func TestANamedDevice(t *testing.T) {
	d := gputest.Device(t)
	number, name := gputest.Number(d), regexp.QuoteMeta(d.Info().Name)
	checkAll(t, map[string]expectation{
		"decodes": {
			script: fmt.Sprintf(`BLOCKSORT_DEVICE=host bunzip2 -v --device %s a.bz2 b.bz2`, number),
			stderr: fmt.Sprintf("(.* on %s; the host took 0 of 1 blocks\n){2}", name), files: "a=a b=b"},
		"with too little memory": {
			script: fmt.Sprintf(`BLOCKSORT_DEVICE=%s bunzip2 --memory 1KiB a.bz2 b.bz2`, number),
			status: 1, stderr: "[^\n]*\n", files: untouched},
	})
}

// With LD_DEBUG=files, the dynamic loader prints each library that it opens.
func TestSmallInputDoesNotLoadOpenCL(t *testing.T) {
	sh := newShell(t, true)
	loads := func(flags string) bool {
		return strings.Contains(sh.run("LD_DEBUG=files bunzip2 -t a.bz2 b.bz2 "+flags).stderr, "libOpenCL")
	}
	if loads("") || !loads("--device gpu") {
		t.Errorf("loads OpenCL: %v with no flag, %v with --device gpu", loads(""), loads("--device gpu"))
	}
}

func TestTheManualHasEveryFlag(t *testing.T) {
	for _, path := range []string{"../../../docs/commands.md", "../../../docs/clbzip2.1"} {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text := strings.ReplaceAll(string(data), `\-`, "-")
		new(settings).flags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && !strings.Contains(text, "--"+f.Name) {
				t.Errorf("%s lacks --%s", path, f.Name)
			}
		})
	}
}
