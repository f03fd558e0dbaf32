package gpu

import (
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/blocksort/blocksort/kernels"
)

// A Source is what a program is built from.
type Source struct {
	Defines map[string]any // macros, each with its value as fmt prints it
	Text    string         // source that goes before the files
	Files   []string       // names in kernels.FS; the files that they include need not be listed
	Options string         // for the compiler
}

// Join returns the source as one text, with each file once and after the files that it includes. It fails if a file
// needs a macro that Defines lacks. Package kernels says how a file declares both.
//
// The compiler is not left to resolve the includes: the files are not on disk, and NVIDIA's build cache does not
// notice a change in an included file.
func (s Source) Join(t Traits) (string, error) { return s.join(kernels.FS, t) }

func (s Source) join(files fs.FS, t Traits) (string, error) {
	j := joiner{files: files, defines: s.Defines, added: map[string]bool{}}
	if t.PTX {
		j.text.WriteString("#define NVIDIA_PTX\n")
	}
	if t.HopperPTX {
		j.text.WriteString("#define NVIDIA_HOPPER_PTX\n")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Defines)) {
		fmt.Fprintf(&j.text, "#define %s %v\n", name, s.Defines[name])
	}
	fmt.Fprintf(&j.text, "#line 1 \"source\"\n%s\n", s.Text)
	for _, name := range s.Files {
		if err := j.add(name); err != nil {
			return "", err
		}
	}
	return j.text.String(), nil
}

var (
	includeLine = regexp.MustCompile(`(?m)^#include "([^"\n]+)"`)
	needsLine   = regexp.MustCompile(`(?m)^// Needs:(.*)`)
	macroName   = regexp.MustCompile(`\w+`)
)

// A joiner collects kernel files into one text.
type joiner struct {
	files   fs.FS
	defines map[string]any
	added   map[string]bool
	text    strings.Builder
}

// add appends the files that a file includes and then the file itself, leaving out those that the text already has.
func (j *joiner) add(name string) error {
	if j.added[name] {
		return nil
	}
	j.added[name] = true
	file, err := fs.ReadFile(j.files, name)
	if err != nil {
		return err
	}
	for _, line := range needsLine.FindAllSubmatch(file, -1) {
		for _, macro := range macroName.FindAllString(string(line[1]), -1) {
			if _, defined := j.defines[macro]; !defined {
				return fmt.Errorf("%s needs the macro %s", name, macro)
			}
		}
	}
	for _, line := range includeLine.FindAllSubmatch(file, -1) {
		if err := j.add(string(line[1])); err != nil {
			return fmt.Errorf("%s includes %s: %w", name, line[1], err)
		}
	}
	// An include leaves an empty line, so that the compiler's messages have the file's own line numbers.
	fmt.Fprintf(&j.text, "#line 1 %q\n%s\n", name, includeLine.ReplaceAll(file, nil))
	return nil
}
