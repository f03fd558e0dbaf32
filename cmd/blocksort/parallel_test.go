//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
)

// The script is the manual's own.
func TestPartsUnderGNUParallel(t *testing.T) {
	manual, err := os.ReadFile("../../docs/seeking.md")
	script := regexp.MustCompile("(?s)### GNU parallel\n.*?```sh\n(.*?)```").FindSubmatch(manual)
	if script == nil {
		t.Fatalf("the manual has no script for GNU parallel: %v", err)
	}
	file, text := textArchive(1)
	path := writeFile(t, "dump.bz2", file)
	dir := filepath.Dir(path)
	programDir := filepath.Dir(cmdtest.Build(t, "blocksort"))
	runScript := func() (string, error) {
		shell := exec.CommandContext(t.Context(), "bash", "-c", string(script[1]))
		shell.Dir, shell.Env = dir, append(os.Environ(), "HOME="+dir, "PATH="+programDir+":"+os.Getenv("PATH"))
		output, err := shell.Output()
		return string(output), err
	}

	output, err := runScript()
	counts, lines := strings.Fields(output), 0
	for _, count := range counts {
		n, _ := strconv.Atoi(count)
		lines += n
	}
	if want := strings.Count(text, "\n"); err != nil || len(counts) != 8 || lines != want {
		t.Errorf("the parts have %v lines, want %d in all: %v", counts, want, err)
	}

	file[len(file)/2] ^= 1
	overwrite(t, path, file)
	if _, err := runScript(); err == nil {
		t.Error("a part's failure goes unnoticed")
	}
}
