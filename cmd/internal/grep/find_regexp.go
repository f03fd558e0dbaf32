package grep

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/blocksort/blocksort/cmd/internal/grep/posix"
)

// A regexpFinder finds the matches of some branches. It runs their program itself (scan.go), because package regexp cannot
// look at a match's neighbours, and takes quadratic time over all the matches of a pattern such as a|a.*z.
type regexpFinder struct {
	// In the program, group number i is a match of groups[i], and there are no other groups.
	program *syntax.Prog
	groups  []posix.Branch
	// lazy is set if a repeat is, as in .*? under -P. The longest match would make that pointless, so Perl's is found.
	lazy bool

	prefix    []byte    // of every match; it may be empty
	mayStart  [256]bool // a match may start with this byte
	idleScans sync.Pool
}

// newRegexpFinder returns the finder of one or more branches.
func newRegexpFinder(branches []posix.Branch, ignoreCase bool) (*regexpFinder, error) {
	f, flags := &regexpFinder{groups: mergeByNeighbours(branches)}, syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	union := &syntax.Regexp{Op: syntax.OpAlternate}
	for i, group := range f.groups {
		tree, err := syntax.Parse(group.Body, flags)
		if err != nil {
			return nil, err
		}
		eachNode(tree, func(re *syntax.Regexp) {
			f.lazy = f.lazy || re.Flags&syntax.NonGreedy != 0
			if re.Op == syntax.OpCapture {
				re.Op = syntax.OpConcat
			}
		})
		union.Sub = append(union.Sub, &syntax.Regexp{Op: syntax.OpCapture, Cap: i, Sub: []*syntax.Regexp{tree}})
	}
	var err error
	if f.program, err = syntax.Compile(union.Simplify()); err != nil {
		return nil, err
	}
	prefix, _ := f.program.Prefix()
	f.prefix = []byte(prefix)
	f.noteFirstBytes(uint32(f.program.Start), map[uint32]bool{})
	f.idleScans.New = func() any { return newScan(f) }
	return f, nil
}

// mergeByNeighbours joins the branches that allow the same neighbours.
func mergeByNeighbours(branches []posix.Branch) (merged []posix.Branch) {
	bodies := map[posix.Branch][]string{}
	for _, b := range branches {
		key := posix.Branch{Before: b.Before, After: b.After}
		if bodies[key] == nil {
			merged = append(merged, key)
		}
		bodies[key] = append(bodies[key], "(?:"+b.Body+")")
	}
	for i, key := range merged {
		merged[i].Body = strings.Join(bodies[key], "|")
	}
	return merged
}

func eachNode(re *syntax.Regexp, visit func(*syntax.Regexp)) {
	visit(re)
	for _, sub := range re.Sub {
		eachNode(sub, visit)
	}
}

// noteFirstBytes sets mayStart for what can be read first from an instruction on. It takes every assertion to hold, and
// every character outside ASCII to be read.
func (f *regexpFinder) noteFirstBytes(pc uint32, seen map[uint32]bool) {
	if seen[pc] {
		return
	}
	seen[pc] = true
	switch in := &f.program.Inst[pc]; in.Op {
	case syntax.InstMatch, syntax.InstFail:
	case syntax.InstAlt, syntax.InstAltMatch:
		f.noteFirstBytes(in.Out, seen)
		f.noteFirstBytes(in.Arg, seen)
	case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
		f.noteFirstBytes(in.Out, seen)
	default:
		for b := range f.mayStart {
			f.mayStart[b] = f.mayStart[b] || b >= utf8.RuneSelf || in.MatchRune(rune(b))
		}
	}
}

// nextStart returns the first offset, from one on, at which a match may start, or the line's length.
func (f *regexpFinder) nextStart(line []byte, from int) int {
	var distance int
	if len(f.prefix) > 0 {
		distance = bytes.Index(line[from:], f.prefix)
	} else {
		distance = slices.IndexFunc(line[from:], func(b byte) bool { return f.mayStart[b] })
	}
	if distance < 0 {
		return len(line)
	}
	return from + distance
}

func (f *regexpFinder) eachMatch(line []byte, visit func(start, end int)) {
	s := f.idleScans.Get().(*scan)
	defer f.idleScans.Put(s)
	s.run(line, visit)
}
