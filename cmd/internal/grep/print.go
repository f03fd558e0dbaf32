package grep

import (
	"bufio"
	"bytes"
	"strconv"

	"github.com/blocksort/blocksort/bzip2"
)

// What follows a name or a number says which kind of line it belongs to.
const (
	afterSelected = ":"
	afterContext  = "-"
)

// A printer writes what a search has found in one file. It leaves errors to out, which keeps the first.
type printer struct {
	*search
	out      *bufio.Writer
	name     string
	showName bool
	lastLine int64 // the number of the last line that was printed, or 0

	digits [20]byte
}

// separatorLine returns what stands between two groups of lines.
func (s *search) separatorLine() []byte {
	if !s.hasContext() || s.noGroupSeparator || s.report() != lines {
		return nil
	}
	var line bytes.Buffer
	p := printer{search: s, out: bufio.NewWriter(&line)}
	p.paintString(s.colors.separator, s.groupSeparator)
	_ = p.endLine('\n') // even under -z; a bytes.Buffer does not fail
	_ = p.out.Flush()
	return line.Bytes()
}

// line prints a line, or under -o its matches. Every group of lines gets a separator before it, even a file's first.
func (p *printer) line(line bzip2.Line) error {
	if p.lastLine == 0 || line.Number > p.lastLine+1 {
		_, _ = p.out.Write(p.separator)
	}
	p.lastLine = line.Number
	if p.onlyMatching {
		return p.matches(line)
	}
	p.head(line, line.Offset)
	lineColor, matchColor := p.colorsOf(line)
	printed := 0
	if matchColor != "" && p.hasMatches(line) {
		p.finder.eachMatch(line.Text, func(start, end int) {
			p.startColor(lineColor)
			_, _ = p.out.Write(line.Text[printed:start])
			p.paint(matchColor, line.Text[start:end])
			printed = end
		})
	}
	if tail := bytes.TrimSuffix(line.Text[printed:], []byte("\r")); len(tail) > 0 { // erasing after a CR would erase the line
		p.paint(lineColor, tail)
		printed += len(tail)
	}
	_, _ = p.out.Write(line.Text[printed:])
	return p.endLine(p.terminator())
}

func (p *printer) matches(line bzip2.Line) (err error) {
	if _, matchColor := p.colorsOf(line); p.hasMatches(line) {
		p.finder.eachMatch(line.Text, func(start, end int) {
			p.head(line, line.Offset+int64(start))
			p.paint(matchColor, line.Text[start:end])
			err = p.endLine(p.terminator())
		})
	}
	return err
}

// hasMatches reports whether a line is of the kind that matches. Under -v that is the context.
func (p *printer) hasMatches(line bzip2.Line) bool { return line.Context == p.invert }

func (p *printer) colorsOf(line bzip2.Line) (lineColor, matchColor color) {
	lineColor, matchColor = p.colors.selectedLine, p.colors.selectedMatch
	if line.Context {
		matchColor = p.colors.contextMatch
	}
	if line.Context != (p.invert && p.colors.reverse) {
		lineColor = p.colors.contextLine
	}
	return lineColor, matchColor
}

// head prints what comes before a line or a match: the file's name, the line's number and an offset.
func (p *printer) head(line bzip2.Line, offset int64) {
	after := afterSelected
	if line.Context {
		after = afterContext
	}
	p.nameIfShown(after)
	if p.showNumbers {
		p.paint(p.colors.number, strconv.AppendInt(p.digits[:0], line.Number, 10))
		p.paintString(p.colors.separator, after)
	}
	if p.showOffsets {
		p.paint(p.colors.offset, strconv.AppendInt(p.digits[:0], offset, 10))
		p.paintString(p.colors.separator, after)
	}
}

func (p *printer) nameIfShown(after string) {
	if !p.showName {
		return
	}
	p.paintString(p.colors.name, p.name)
	if p.nullAfterName {
		_ = p.out.WriteByte(0)
	} else {
		p.paintString(p.colors.separator, after)
	}
}

// summary prints what -c, -l or -L says about a file with so many selected lines.
func (p *printer) summary(selected int64) error {
	switch report := p.report(); {
	case report == count:
		p.nameIfShown(afterSelected)
		_, _ = p.out.WriteString(strconv.FormatInt(selected, 10))
	case report == namesWithMatch && selected > 0, report == namesWithoutMatch && selected == 0:
		p.paintString(p.colors.name, p.name)
		if p.nullAfterName {
			return p.endLine(0)
		}
	default:
		return nil
	}
	return p.endLine('\n')
}

// endLine returns the error of any write so far.
func (p *printer) endLine(terminator byte) error {
	err := p.out.WriteByte(terminator)
	if p.lineBuffered {
		return p.out.Flush()
	}
	return err
}

func (p *printer) paint(c color, text []byte) {
	p.startColor(c)
	_, _ = p.out.Write(text)
	p.endColor(c)
}

func (p *printer) paintString(c color, text string) {
	p.startColor(c)
	_, _ = p.out.WriteString(text)
	p.endColor(c)
}

func (p *printer) startColor(c color) {
	if c != "" {
		_, _ = p.out.WriteString("\x1b[" + string(c) + "m" + p.colors.erase)
	}
}

func (p *printer) endColor(c color) {
	if c != "" {
		_, _ = p.out.WriteString("\x1b[m" + p.colors.erase)
	}
}
