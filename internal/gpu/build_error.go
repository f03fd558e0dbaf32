package gpu

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/blocksort/blocksort/internal/cl"
)

// A BuildError is source that the compiler refused. ocl.BuildError has the same fields.
type BuildError struct {
	Log string // the compiler's whole output
}

// complaints match the line of a log that says what is wrong. An earlier pattern is preferred to a later one.
var complaints = []*regexp.Regexp{
	// Clang's errors, with the place before or after the word, and those of NVIDIA's assembler.
	regexp.MustCompile(`(?m)^(\S+:\d+:\d+: )?(fatal )?error: .*|^ptxas .*(error|fatal) +: .*`),
	// A function that is declared and never defined, as PoCL's and Mesa's linkers report it.
	regexp.MustCompile(`.*(Cannot find symbol|Unresolved external).*`),
	// For other compilers: a line that mentions an error, or else the first that is not blank.
	regexp.MustCompile(`(?i).*\berror\b.*`),
	regexp.MustCompile(`\S.*`),
}

func (e *BuildError) Error() string {
	const refusal = "the program does not build"
	for _, complaint := range complaints {
		if line := complaint.FindString(e.Log); line != "" {
			return refusal + ": " + strings.TrimSpace(line)
		}
	}
	return refusal
}

// buildError wraps the error of a build in a BuildError if the source is to blame, and not the driver. Any log at all
// shows that the compiler ran, whatever status the driver returned.
func buildError(log string, err error) error {
	if log == "" && !cl.IsMisuse(err) {
		return err
	}
	return fmt.Errorf("%w (%w)", &BuildError{log}, err)
}
