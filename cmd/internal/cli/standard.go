package cli

import (
	"os"

	"golang.org/x/term"
)

// In the place of a file's name, "-" stands for one of these.
const (
	StandardInput  = "-"
	StandardOutput = "-"
)

// IsTerminal reports whether f is a terminal. It may be nil.
func IsTerminal(f *os.File) bool { return f != nil && term.IsTerminal(int(f.Fd())) }
