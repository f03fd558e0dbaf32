package grep

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
)

var (
	errIsOutput = errors.New("input file is also the output")
	errLoop     = errors.New("warning: recursive directory loop")
)

// A file is something to search, or a name about which there is only an error to report.
type file struct {
	name            string // its path, or the label of standard input
	isStandardInput bool
	showName        bool
	size            int64 // progress.Unknown unless it is a regular file
	err             error
}

// A rule is one --include, --exclude or --exclude-dir.
type rule struct {
	glob    string
	include bool
}

func newRule(glob string, include bool) rule {
	return rule{strings.ReplaceAll(strings.TrimRight(glob, "/"), "[!", "[^"), include}
}

// matches reports whether the glob matches a path, or what follows any slash in it.
func (r rule) matches(path string) bool {
	for more := true; more; _, path, more = strings.Cut(path, "/") {
		if matched, _ := filepath.Match(r.glob, path); matched { // the flag has checked the glob
			return true
		}
	}
	return false
}

// allows follows the last rule that matches. With none, a file is searched unless the first rule is an --include.
func allows(rules []rule, path string) bool {
	for _, r := range slices.Backward(rules) {
		if r.matches(path) {
			return r.include
		}
	}
	return len(rules) == 0 || !rules[0].include
}

// A lister turns operands into files.
type lister struct {
	*Settings
	output  fs.FileInfo   // of standard output, if searching that file could feed on its own results
	folders []fs.FileInfo // that are being listed, outermost first
	files   []file
}

// listFiles returns the files to search, in order. stdout may be nil.
func (s *Settings) listFiles(stdout *os.File) []file {
	l := lister{Settings: s}
	if info, err := stdout.Stat(); err == nil && info.Mode().IsRegular() && s.report() == lines && s.maxCount != 1 {
		l.output = info
	}
	switch {
	case len(s.operands) > 0:
		for _, operand := range s.operands {
			l.addOperand(operand)
		}
	case s.recursive:
		info, _ := os.Stat(".") // listing the folder reports any error
		l.addFolder("", info)
	default:
		l.addOperand(cli.StandardInput)
	}
	return l.files
}

func (l *lister) addOperand(path string) {
	if path == cli.StandardInput {
		info, err := os.Stdin.Stat()
		l.add(file{name: l.label, isStandardInput: true, err: err}, info)
		return
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir() && !allows(l.folderRules, path):
	case err == nil && info.IsDir() && l.recursive:
		l.addFolder(strings.TrimRight(path, "/")+"/", info)
	case err != nil || info.IsDir() || allows(l.fileRules, path):
		l.add(file{name: path, err: err}, info)
	}
}

// addFolder adds what a folder holds, in the order of the names. prefix is its path and a slash, or empty for ".".
func (l *lister) addFolder(prefix string, info fs.FileInfo) {
	folder := file{name: cmp.Or(strings.TrimSuffix(prefix, "/"), prefix, "."), err: errLoop}
	if slices.ContainsFunc(l.folders, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }) {
		l.add(folder, nil)
		return
	}
	entries, err := os.ReadDir(prefix + ".")
	if folder.err = err; err != nil {
		l.add(folder, nil)
	}
	l.folders = append(l.folders, info)
	for _, entry := range entries {
		l.addEntry(prefix+entry.Name(), entry)
	}
	l.folders = l.folders[:len(l.folders)-1]
}

// addEntry skips devices, pipes and sockets, and without -R symbolic links.
func (l *lister) addEntry(path string, entry fs.DirEntry) {
	if entry.Type() == fs.ModeSymlink && !l.followLinks {
		return
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		if allows(l.folderRules, entry.Name()) {
			l.addFolder(path+"/", info)
		}
	} else if (err != nil || info.Mode().IsRegular()) && allows(l.fileRules, entry.Name()) {
		l.add(file{name: path, err: err}, info)
	}
}

// add completes a file and adds it. It needs info only for a file with no error.
func (l *lister) add(f file, info fs.FileInfo) {
	f.showName = l.showNames == always || l.showNames == auto && (len(l.operands) > 1 || len(l.folders) > 0)
	switch {
	case f.err != nil:
	case os.SameFile(info, l.output):
		f.err = errIsOutput
	default:
		f.size = progress.SizeOf(info)
	}
	l.files = append(l.files, f)
}

// totalSize returns about how many bytes of the files will be read, or progress.Unknown.
func (s *Settings) totalSize(files []file) (total int64) {
	for _, f := range files {
		total = progress.Sum(total, f.size)
	}
	if s.isPart() && total != progress.Unknown {
		total /= int64(s.part.Count)
	}
	return total
}
