// Package npy reads and writes the header of NumPy's .npy files, as numpy.lib.format describes it:
//
//	file = Magic major:8 minor:8 length text data
//
// length is that of the text, in 2 little-endian bytes in version 1, and in 4 in versions 2 and 3. The text is a Python
// literal such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }, padded with spaces and a newline.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const (
	lastVersion = 3
	// longestText is far more than the text of any array of numbers needs.
	longestText = 1 << 20
	// alignment divides the size of a header that NumPy writes.
	alignment = 64
	// mostDimensions is NumPy's limit.
	mostDimensions = 64
)

// ErrDamaged matches the error for a header that is not valid.
var ErrDamaged = errors.New("damaged .npy header")

// A Header describes an array of numbers.
type Header struct {
	Version      byte
	Type         string // NumPy's name, which is also Go's: int8 to uint64, float32 or float64
	BigEndian    bool
	FortranOrder bool
	Shape        []int64
	Size         int64 // of the header that was read, in bytes
	DataSize     int64

	descr string
}

// Read reads a header, and no more.
func Read(r io.Reader) (*Header, error) {
	start, err := readBytes(r, len(Magic)+2)
	if err != nil {
		return nil, err
	}
	major, minor := start[len(Magic)], start[len(Magic)+1]
	if string(start[:len(Magic)]) != Magic {
		return nil, fmt.Errorf("%w: it lacks the magic number", ErrDamaged)
	}
	if major < 1 || major > lastVersion || minor != 0 {
		return nil, fmt.Errorf("has version %d.%d of the .npy format, and only 1.0 to 3.0 are known", major, minor)
	}
	h := &Header{Version: major}
	lengthBytes, err := readBytes(r, h.lengthSize())
	if err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(append(lengthBytes, 0, 0))
	if length > longestText {
		return nil, fmt.Errorf("%w: it claims to have %d bytes", ErrDamaged, length)
	}
	text, err := readBytes(r, int(length))
	if err != nil {
		return nil, err
	}
	h.Size = int64(len(start) + len(lengthBytes) + len(text))
	return h, h.parse(string(text))
}

func (h *Header) lengthSize() int {
	if h.Version == 1 {
		return 2
	}
	return 4
}

func readBytes(r io.Reader, n int) ([]byte, error) {
	data := make([]byte, n)
	_, err := io.ReadFull(r, data)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		err = fmt.Errorf("%w: the file ends within it", ErrDamaged)
	}
	return data, err
}

// entry matches one key of the dictionary, and its value.
func entry(key, value string) *regexp.Regexp {
	return regexp.MustCompile(`[{,]\s*['"]` + key + `['"]\s*:\s*` + value)
}

var (
	structuredEntry = entry("descr", `[\[(]`)
	descrEntry      = entry("descr", `['"]([^'"]*)['"]\s*[,}]`)
	orderEntry      = entry("fortran_order", `(True|False)\s*[,}]`)
	shapeEntry      = entry("shape", `\(((?:\s*\d+L?\s*,)*(?:\s*\d+L?)?)\s*\)\s*[,}]`) // Python 2 wrote 3L
	dimension       = regexp.MustCompile(`\d+`)
)

func (h *Header) parse(text string) error {
	if structuredEntry.MatchString(text) {
		return lackingType("a structured type")
	}
	descr, order, shape := descrEntry.FindStringSubmatch(text), orderEntry.FindStringSubmatch(text), shapeEntry.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return fmt.Errorf("%w: it does not give descr, fortran_order and shape", ErrDamaged)
	}
	h.FortranOrder = order[1] == "True"
	size, err := h.parseType(descr[1])
	if err != nil {
		return err
	}
	h.DataSize = size
	for _, digits := range dimension.FindAllString(shape[1], mostDimensions+1) {
		length, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || length > math.MaxInt64/size || len(h.Shape) == mostDimensions {
			return fmt.Errorf("%w: its shape is too large", ErrDamaged)
		}
		h.Shape = append(h.Shape, length)
		h.DataSize *= length
		size *= max(length, 1)
	}
	return nil
}

var (
	descrSyntax = regexp.MustCompile(`^([<>|=]?)(.?)(\d*)`)
	numberKinds = map[string]string{"i": "int", "u": "uint", "f": "float", "c": "complex"}
	otherKinds  = map[string]string{
		"b": "bool", "M": "datetime64", "m": "timedelta64", "O": "object", "S": "bytes", "U": "str", "V": "void",
	}
	sortable = regexp.MustCompile(`^(u?int(8|16|32|64)|float(32|64))$`)
)

// parseType reads a type such as <f8: a byte order, a kind and a size, which it returns.
func (h *Header) parseType(descr string) (size int64, err error) {
	parts := descrSyntax.FindStringSubmatch(descr)
	h.BigEndian, h.Type = parts[1] == ">", otherKinds[parts[2]]
	size, err = strconv.ParseInt(parts[3], 10, 16)
	if kind, isNumber := numberKinds[parts[2]]; isNumber && err == nil && parts[0] == descr {
		h.Type = fmt.Sprint(kind, 8*size)
	}
	switch {
	case h.Type == "":
		return 0, lackingType(fmt.Sprintf("the type %.40q", descr))
	case !sortable.MatchString(h.Type):
		return 0, lackingType(fmt.Sprintf("the type %s (%.40q)", h.Type, descr))
	}
	h.descr = fmt.Sprint(parts[1], parts[2], size)
	return size, nil
}

func lackingType(name string) error {
	return fmt.Errorf("the array has %s, and only int8 to int64, uint8 to uint64, float32 and float64 can be sorted", name)
}

// Bytes returns the header as a file has it.
func (h *Header) Bytes() []byte {
	var lengths []string
	for _, length := range h.Shape {
		lengths = append(lengths, fmt.Sprint(length))
	}
	shape := strings.Join(lengths, ", ")
	if len(h.Shape) == 1 {
		shape += ","
	}
	order := "False"
	if h.FortranOrder {
		order = "True"
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", h.descr, order, shape)
	header := append([]byte(Magic), h.Version, 0)
	text += strings.Repeat(" ", alignment-1-(len(header)+h.lengthSize()+len(text))%alignment) + "\n"
	header = append(header, binary.LittleEndian.AppendUint32(nil, uint32(len(text)))[:h.lengthSize()]...)
	return append(header, text...)
}
