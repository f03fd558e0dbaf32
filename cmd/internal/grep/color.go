package grep

import "strings"

// A color is the parameters of a terminal's SGR sequence, such as "01;31". The empty color leaves text as it is.
type color string

// A palette has the color of each part of the output. The zero palette has none.
type palette struct {
	selectedMatch, contextMatch, selectedLine, contextLine color
	name, number, offset, separator                        color

	reverse bool   // under -v the two kinds of line swap their colors
	erase   string // follows each change of color, so that a background does not run on to the screen's edge
}

// parsePalette applies the value of GREP_COLORS to grep's defaults. Like grep, it stops quietly at anything malformed.
func parsePalette(settings string) palette {
	p := palette{selectedMatch: "01;31", contextMatch: "01;31", name: "35", number: "32", offset: "32", separator: "36", erase: "\x1b[K"}
	colors := map[string][]*color{
		"mt": {&p.selectedMatch, &p.contextMatch}, "ms": {&p.selectedMatch}, "mc": {&p.contextMatch},
		"sl": {&p.selectedLine}, "cx": {&p.contextLine}, "fn": {&p.name}, "ln": {&p.number}, "bn": {&p.offset}, "se": {&p.separator},
	}
	for setting := range strings.SplitSeq(settings, ":") {
		name, value, hasValue := strings.Cut(setting, "=")
		switch {
		case strings.Trim(value, "0123456789;") != "":
			return p
		case name == "rv":
			p.reverse = true
		case name == "ne":
			p.erase = ""
		case hasValue:
			for _, c := range colors[name] {
				*c = color(value)
			}
		}
	}
	return p
}
