package bzcmd

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// compressedSuffix is added to the name of a file that is compressed.
const compressedSuffix = ".bz2"

// decompressedName returns the name that a file gets when it is decompressed, and whether its suffix is a known one.
func decompressedName(input string) (name string, known bool) {
	suffix := filepath.Ext(input)
	stem := strings.TrimSuffix(input, suffix)
	_, base := filepath.Split(stem)
	for _, s := range cli.Suffixes {
		if strings.EqualFold(suffix, s.Compressed) && strings.Trim(base+s.Plain, ".") != "" {
			return stem + s.Plain, true
		}
	}
	return input + ".out", false
}

// outputNames returns the names of the files that a job makes of its input.
func (s *settings) outputNames(input string) []string {
	switch {
	case s.index:
		return []string{input + compressedSuffix, input + compressedSuffix + cli.IndexSuffix}
	case s.compress:
		return []string{input + compressedSuffix}
	default:
		name, _ := decompressedName(input)
		return []string{name}
	}
}

// fileNames are the names that the jobs started so far create or remove.
type fileNames struct {
	taken map[string]bool
	dirs  map[string]string // from a directory as the user spelt it to its real path
}

func newFileNames() fileNames {
	return fileNames{taken: map[string]bool{}, dirs: map[string]string{}}
}

// add records a job's input and outputs, and reports whether an earlier job uses any of those names. Letter case is
// ignored, as some file systems ignore it.
func (n fileNames) add(input string, outputs []string) (clash bool) {
	for _, name := range append(outputs, input) {
		name = strings.ToLower(n.resolve(name))
		clash = clash || n.taken[name]
		n.taken[name] = true
	}
	return clash
}

// resolve returns the same name for a file, whatever path leads to its directory.
func (n fileNames) resolve(name string) string {
	dir, base := filepath.Split(name)
	if _, ok := n.dirs[dir]; !ok {
		path := dir
		if here, err := os.Getwd(); err == nil && !filepath.IsAbs(dir) {
			path = here + string(filepath.Separator) + dir // Join would drop "link/.." without following the link
		}
		// After an error the path is "". That can only cause a false clash, which makes a job wait for its turn.
		n.dirs[dir], _ = filepath.EvalSymlinks(path)
	}
	return filepath.Join(n.dirs[dir], base)
}
