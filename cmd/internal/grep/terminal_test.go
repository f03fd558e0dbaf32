//go:build linux

package grep

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestOutputForATerminal(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	const name = "a\x1b[2J\nb"
	t.Chdir(t.TempDir())
	t.Setenv("TERM", "xterm")
	t.Setenv("GREP_COLORS", "mt=1:fn=:se=:ne")
	if err := os.WriteFile(name, []byte("foo\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for behind, want := range map[*os.File]string{terminal: `"a\x1b[2J\nb":` + "\x1b[1mf\x1b[moo\n", nil: name + ":foo\n"} {
		s := AddFlags(pflag.NewFlagSet("grep", pflag.ContinueOnError))
		if err := s.Parse([]string{"--color", "--device=host", "-H", "f", name}); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if status, err := s.Run(&out, behind, &out); status != Selected || err != nil || out.String() != want {
			t.Errorf("printed %q with status %d and the error %v, want %q", &out, status, err, want)
		}
	}
}
