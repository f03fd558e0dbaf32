//go:build linux

package main

import (
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

func TestAPipeHasNoIndexBesideIt(t *testing.T) {
	file, text := textArchive(1)
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	throughPipe := func(want cli.Status, args ...string) (stdout, stderr string) {
		t.Helper()
		var feeder sync.WaitGroup
		feeder.Go(func() { _ = os.WriteFile(pipe, append(file, "trailing"...), 0) }) // the command may close the pipe early
		stdout, stderr = blocksort(t, want, append(args, pipe)...)
		feeder.Wait()
		return stdout, stderr
	}
	_, stderr := throughPipe(cli.Trouble, "index")
	wantText(t, stderr, "--output")
	_, stderr = throughPipe(cli.Done, "index", "-o", pipe+cli.IndexSuffix)
	wantText(t, stderr, "trailing data", "12 blocks")
	if got, _ := throughPipe(cli.Done, "extract", "--offset", "9000"); got != text[9000:] {
		t.Error("wrong bytes")
	}
}
