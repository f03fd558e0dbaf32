package lines

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A Key is a part of a line and the way to compare it, as GNU sort's -k gives them.
type Key struct {
	start, end       position
	numeric, reverse bool
}

// A position is a place in a line.
type position struct {
	field      int // from 1
	character  int // from 1; in an end, 0 is the field's last
	skipBlanks bool
}

// wholeLine is the key -k 1.
var wholeLine = Key{start: position{field: 1, character: 1}, end: position{field: lastField}}

// lastField stands for any field or character that is too far on for a line to have it.
const lastField = math.MaxInt

var positionSyntax = regexp.MustCompile(`^(\d+)(?:\.(\d+))?([a-zA-Z]*)$`)

// lackingOrders are the letters that GNU sort has and we do not.
var lackingOrders = map[rune]string{
	'd': "dictionary order", 'f': "ignoring case", 'g': "general numeric order", 'h': "human numeric order",
	'i': "ignoring unprintable characters", 'M': "month order", 'R': "random order", 'V': "version order",
}

// ParseKey reads F[.C][OPTS][,F[.C][OPTS]].
func ParseKey(text string) (Key, error) {
	k := wholeLine
	start, end, hasEnd := strings.Cut(text, ",")
	if err := k.parsePosition(&k.start, start); err != nil {
		return k, err
	}
	if k.start.character == 0 {
		return k, errors.New("characters count from 1")
	}
	if !hasEnd {
		return k, nil
	}
	err := k.parsePosition(&k.end, end)
	return k, err
}

func (k *Key) parsePosition(p *position, text string) error {
	parts := positionSyntax.FindStringSubmatch(text)
	if parts == nil {
		return errors.New("want FIELD[.CHARACTER][bnr][,FIELD[.CHARACTER][bnr]], such as 2,2n")
	}
	// The only error is for a number that is too large, and then Atoi returns the greatest int.
	if p.field, _ = strconv.Atoi(parts[1]); p.field == 0 {
		return errors.New("fields count from 1")
	}
	if parts[2] != "" {
		p.character, _ = strconv.Atoi(parts[2])
	}
	for _, letter := range parts[3] {
		switch letter {
		case 'b':
			p.skipBlanks = true
		case 'n':
			k.numeric = true
		case 'r':
			k.reverse = true
		default:
			if name, known := lackingOrders[letter]; known {
				return fmt.Errorf("%c (%s) is not supported, only b, n and r", letter, name)
			}
			return fmt.Errorf("%c is no option of a key, which has b, n and r", letter)
		}
	}
	return nil
}

func (k *Key) hasOptions() bool {
	return k.numeric || k.reverse || k.start.skipBlanks || k.end.skipBlanks
}

// A value is what a key finds in one line: a number if the key is numeric, and else text.
type value struct {
	text   string
	number number
}

func (k *Key) valueIn(line, separator string) value {
	part := k.of(line, separator)
	if k.numeric {
		return value{number: parseNumber(part)}
	}
	return value{text: part}
}

func (k *Key) compare(a, b value) (result int) {
	if k.numeric {
		result = a.number.compare(b.number)
	} else {
		result = strings.Compare(a.text, b.text)
	}
	if k.reverse {
		return -result
	}
	return result
}

// of returns the key's part of a line. An empty separator means that a field is blanks and then other characters.
func (k *Key) of(line, separator string) string {
	fieldStart := skipFields(line, k.start.field-1, separator)
	fromStart := k.start.skip(fieldStart, k.start.character-1)
	if k.end.field == lastField {
		return fromStart
	}
	var fromEnd string
	if k.end.field >= k.start.field {
		fromEnd = skipFields(fieldStart, k.end.field-k.start.field, separator)
	} else {
		fromEnd = skipFields(line, k.end.field-1, separator)
	}
	if k.end.character == 0 {
		fromEnd = skipToFieldEnd(fromEnd, separator)
	} else {
		fromEnd = k.end.skip(fromEnd, k.end.character)
	}
	return fromStart[:max(0, len(fromStart)-len(fromEnd))]
}

// skip removes so many characters from the start of the position's field. They may reach into later fields.
func (p position) skip(text string, characters int) string {
	if p.skipBlanks {
		text = skipBlanks(text)
	}
	return text[min(characters, len(text)):]
}

func skipFields(text string, fields int, separator string) string {
	for ; fields > 0 && text != ""; fields-- {
		text = skipToFieldEnd(text, separator)
		text = text[min(len(separator), len(text)):]
	}
	return text
}

func skipToFieldEnd(text, separator string) string {
	if separator != "" {
		if end := strings.IndexByte(text, separator[0]); end >= 0 {
			return text[end:]
		}
		return ""
	}
	text = skipBlanks(text)
	end := 0
	for end < len(text) && !isBlank(text[end]) {
		end++
	}
	return text[end:]
}

func skipBlanks(text string) string {
	end := 0
	for end < len(text) && isBlank(text[end]) {
		end++
	}
	return text[end:]
}

// isBlank counts a newline too, as GNU sort does. A line can hold one only with -z.
func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }
