package main

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestMain(m *testing.M) { cmdtest.Main(m) }

// blocksort runs a command line that must end with the status given, and returns what it printed.
func blocksort(t *testing.T, want cli.Status, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	defer out.Reset() // cobra's global table of completions keeps every command alive, and with it a large output
	if got := run(args, &out, &errs); got != want {
		t.Fatalf("%v: status %d, want %d\n%s", args, got, want, &errs)
	}
	return out.String(), errs.String()
}

// blocksortJSON runs a command line with --json, and returns its document.
func blocksortJSON[T any](t *testing.T, args ...string) (document T) {
	t.Helper()
	stdout, _ := blocksort(t, cli.Done, append(args, "--json")...)
	if err := json.Unmarshal([]byte(stdout), &document); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, stdout)
	}
	return document
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestMistakesPointToHelp(t *testing.T) {
	for _, line := range []string{"nonsense", "bench nonsense", "bench decode", "devices extra", "devices --nonsense",
		"help nonsense", "help bench nonsense", "completion nonsense"} {
		_, stderr := blocksort(t, cli.Trouble, strings.Fields(line)...)
		wantText(t, stderr, "--help")
	}
}

func TestHelpOnACommand(t *testing.T) {
	stdout, _ := blocksort(t, cli.Done, "help", "bench", "sort")
	wantText(t, stdout, "--distributions")
}

func TestOutputThatCannotBeWrittenIsTrouble(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	for _, line := range []string{"--help", "--version", "help sort", "bench", "devices", "completion bash"} {
		var stderr strings.Builder
		if status := run(strings.Fields(line), closed, &stderr); status != cli.Trouble {
			t.Errorf("%s: status %d", line, status)
		}
		wantText(t, stderr.String(), "cannot write the output")
	}
}

// amongSmallInputs changes to a directory with the files a.bz2 and keys.
func amongSmallInputs(t *testing.T) {
	t.Chdir(t.TempDir())
	overwrite(t, "a.bz2", threeBlocks())
	overwrite(t, "keys", []byte("keys"))
}

func TestAURLIsCalledOne(t *testing.T) {
	amongSmallInputs(t)
	for _, line := range []string{
		"index URL", "index a.bz2 -o URL", "extract --offset 0 URL", "extract --offset 0 --index URL a.bz2", "recover URL",
		"verify URL", "verify --save URL a.bz2", "sort --type uint8 URL -o out", "sort --type uint8 keys -o URL",
		"bench decode URL", "bench decode --size 1kB --save URL a.bz2", "bench encode URL",
	} {
		line = strings.Replace(line, "URL", "file:///data/a.bz2", 1)
		stdout, stderr := blocksort(t, cli.Trouble, strings.Fields(line+" --device host")...)
		wantText(t, stdout+stderr, "is a URL")
	}
}

func TestADeviceLimitDoesNotBindTheHost(t *testing.T) {
	amongSmallInputs(t)
	for _, line := range []string{
		"extract --offset 0 a.bz2", "index a.bz2", "extract --offset 0 a.bz2", "extract --part 1/2 a.bz2", "recover a.bz2",
		"verify a.bz2", "sort --type uint8 keys -o out", "bench decode --size 1kB a.bz2", "bench sort --lengths 1000",
		"bench encode --size 1kB keys",
	} {
		blocksort(t, cli.Done, strings.Fields(line+" --device host --memory 1")...)
	}
}

func TestCompletion(t *testing.T) {
	stdout, _ := blocksort(t, cli.Done, "completion", "bash")
	wantText(t, stdout, "__start_blocksort")
	stdout, _ = blocksort(t, cli.Done, "__complete", "bench", "decode", "--device", "")
	wantText(t, stdout, "gpu\n")
	stdout, _ = blocksort(t, cli.Done, "__complete", "grep", "--device", "")
	wantText(t, stdout, "gpu\n")
}

func TestDevices(t *testing.T) {
	d := gputest.Device(t)
	stdout, _ := blocksort(t, cli.Done, "devices")
	wantText(t, stdout, "\n"+gputest.Number(d)+" ", d.Info().Name, d.Info().Driver)
	for i, report := range blocksortJSON[[]deviceReport](t, "devices") {
		if report.Number != i || report.Memory <= 0 {
			t.Errorf("device %d is %+v", i, report)
		}
	}
}
