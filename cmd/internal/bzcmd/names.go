package bzcmd

import (
	"os"
	"path/filepath"
	"strings"
)

// fileNames are the names that the jobs started so far create or remove.
type fileNames struct {
	taken map[string]bool
	dirs  map[string]string // from a directory as the user spelt it to its real path
}

func newFileNames() fileNames {
	return fileNames{taken: map[string]bool{}, dirs: map[string]string{}}
}

// add records a job's input and output, and reports whether an earlier job uses either name. Letter case is ignored, as
// some file systems ignore it.
func (n fileNames) add(input string) (clash bool) {
	input = strings.ToLower(n.resolve(input))
	output, _ := outputName(input)
	clash = n.taken[input] || n.taken[output]
	n.taken[input] = true
	n.taken[output] = true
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
