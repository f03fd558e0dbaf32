package gpu

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/blocksort/blocksort/kernels"
)

// A Source is what a program is built from.
type Source struct {
	Defines map[string]any // macros, each with its value as fmt prints it
	Text    string         // source that goes before the files
	Files   []string       // names in kernels.FS
	Options string         // for the compiler
}

// Join returns the source as one text. NVIDIA's build cache does not notice a change in an included file.
func (s Source) Join(class Class) (string, error) {
	var text strings.Builder
	if class == NVIDIA {
		text.WriteString("#define NVIDIA_PTX\n")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Defines)) {
		fmt.Fprintf(&text, "#define %s %v\n", name, s.Defines[name])
	}
	fmt.Fprintf(&text, "#line 1 \"source\"\n%s\n", s.Text)
	for _, name := range s.Files {
		file, err := kernels.FS.ReadFile(name)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&text, "#line 1 %q\n%s\n", name, file)
	}
	return text.String(), nil
}
