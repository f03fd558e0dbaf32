//go:build linux

package bzcmd

import (
	"bytes"
	"cmp"
	stdbzip2 "compress/bzip2"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

// programNames are the programs that a script finds on its PATH: links to the test binary, or to bzip2's own.
var programNames = []string{"bzip2", "bunzip2", "bzcat"}

// asCommand is set in a script's environment, and makes the test binary run a command. That is clbzip2 under the name
// bzip2 and clbunzip2 under any other, unless the script sets PROGRAM to one of the two.
const asCommand = "BZCMD_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		program := Clbunzip2
		if filepath.Base(os.Args[0]) == "bzip2" {
			program = Clbzip2
		}
		Main(cmp.Or(Program(os.Getenv("PROGRAM")), program))
	}
	cmdtest.Main(m)
}

// fixtures are the files that a script finds in the directory $F.
var fixtures = sync.OnceValue(func() map[string][]byte {
	a, b := synth.Text(1, 3000), synth.DNA(2, 5000)
	first, second := synth.FromData(a), synth.FromData(b)
	second.CRC ^= 1
	two := synth.Blocks(a, b)
	long := bytes.Repeat([]byte("x"), 3<<20) // more than fits in a pipe, or in a job that waits for its turn
	return map[string][]byte{
		"a": a, "a.bz2": synth.Blocks(a),
		"b": b, "b.bz2": synth.Blocks(b),
		"long": long, "long.bz2": synth.Blocks(long[:1<<20], long[1<<20:]),
		"bad.bz2":     synth.NewStream(9).Add(first, second).End().Bytes(), // a, then damage
		"cut.bz2":     two[:len(two)-200],                                  // a, then the end
		"nothing.bz2": synth.NewStream(9).End().Bytes(),
	}
})

// fixtureTime is when every fixture was last changed.
var fixtureTime = time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)

// A shell runs scripts, in which bzip2, bunzip2 and bzcat are either ours or bzip2's own.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

// newShell returns a shell whose directory holds a.bz2 and b.bz2.
func newShell(t *testing.T, ours bool) *shell {
	t.Helper()
	sh := &shell{t: t, dir: t.TempDir()}
	tools := t.TempDir()
	for name, data := range fixtures() {
		path := filepath.Join(tools, name)
		sh.must(os.WriteFile(path, data, 0o644))
		sh.must(os.Chtimes(path, fixtureTime, fixtureTime))
	}
	for _, name := range programNames {
		target, err := os.Executable()
		if !ours {
			target, err = exec.LookPath(name)
		}
		sh.must(err)
		sh.must(os.Symlink(target, filepath.Join(tools, name)))
	}
	sh.env = append(os.Environ(), "F="+tools, "PATH="+tools+":"+os.Getenv("PATH"),
		asCommand+"=1", "PROGRAM=", "BZIP2=", "BZIP=", "BLOCKSORT_DEVICE=", "GORACE=atexit_sleep_ms=0")
	sh.must(sh.command(`cp -p $F/a.bz2 $F/b.bz2 .`).Run())
	return sh
}

func (sh *shell) must(err error) {
	sh.t.Helper()
	if err != nil {
		sh.t.Fatal(err)
	}
}

func (sh *shell) command(script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(sh.t.Context(), 2*time.Minute)
	sh.t.Cleanup(cancel)
	c := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", script)
	c.Dir, c.Env, c.WaitDelay = sh.dir, sh.env, time.Second
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.Cancel = func() error { return syscall.Kill(-c.Process.Pid, syscall.SIGKILL) } // the whole pipeline
	return c
}

// An outcome is how a script ended, and what it printed.
type outcome struct {
	status         int
	stdout, stderr string
}

func (sh *shell) run(script string) outcome {
	sh.t.Helper()
	var stdout, stderr strings.Builder
	c := sh.command(script)
	c.Stdout, c.Stderr = &stdout, &stderr
	if err := c.Run(); c.ProcessState == nil {
		sh.t.Fatal(err)
	}
	return outcome{c.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// files lists the directory as "name=content", with each content as identify names it.
func (sh *shell) files() string {
	return sh.list(func(name, content string, _ fs.FileInfo) string { return name + "=" + content })
}

// filesInDetail adds each file's mode and owner, and whether it has the fixtures' time.
func (sh *shell) filesInDetail() string {
	return sh.list(func(name, content string, info fs.FileInfo) string {
		stat := info.Sys().(*syscall.Stat_t)
		return fmt.Sprintln(name, content, info.Mode(), stat.Uid, stat.Gid, info.ModTime().Equal(fixtureTime))
	})
}

func (sh *shell) list(describe func(name, content string, info fs.FileInfo) string) string {
	var list []string
	sh.must(fs.WalkDir(os.DirFS(sh.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		sh.must(err)
		content := "special"
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(filepath.Join(sh.dir, name))
			sh.must(err)
			content = identify(string(data))
		}
		list = append(list, describe(name, content, info))
		return nil
	}))
	return strings.Join(list, " ")
}

// A content is data without the differences between two compressors: valid bzip2 is decoded, and only its level is kept.
type content struct{ data, level string }

func contentOf(data string) content {
	if plain, err := io.ReadAll(stdbzip2.NewReader(strings.NewReader(data))); err == nil {
		return content{string(plain), data[len("BZh"):][:1]}
	}
	return content{data: data}
}

// identify names data briefly: as a fixture, as itself if it is short, or by its size and hash. Valid bzip2 is named by
// its content: as a.bz2 at level 9, and as a.bz2-1 at level 1.
func identify(data string) string {
	if c := contentOf(data); c.level != "" {
		return strings.TrimSuffix(identify(c.data)+".bz2-"+c.level, "-9")
	}
	for name, fixture := range fixtures() {
		if data == string(fixture) {
			return name
		}
	}
	if len(data) < 20 {
		return strings.TrimSpace(data)
	}
	return fmt.Sprintf("(%d bytes, %.4x)", len(data), sha256.Sum256([]byte(data)))
}
