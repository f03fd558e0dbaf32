package format

import (
	"io"
	"reflect"
	"strings"
	"testing"
)

// fromBits packs the 0s and 1s of s, and ignores the rest.
func fromBits(s string) (data []byte, n int) {
	var w BitWriter
	for _, c := range s {
		if c == '0' || c == '1' {
			w.WriteBits(uint64(c-'0'), 1)
		}
	}
	return w.Bytes(), w.Len()
}

var sampleHeader = strings.Repeat("0", MagicBits) + `
	crc 10000000 00000000 00000000 00000011  randomised 1  origin 00000000 00000001 00000010
	rows 0000001000000001  sixth 0110000000000000  last 0000000000000001
	tables 011  selectors 000000000000100: 110 0 10 110
	first  00010: 0 0 0 100 0
	second 00001: 0 100 100 100 0
	third  10100: 0 110 10110 0 0`

func TestParse(t *testing.T) {
	data, n := fromBits("101" + sampleHeader)
	want := Header{
		CRC: 0x80000003, Randomised: true, Origin: 258, Alphabet: []byte("ab\xff"), Selectors: []byte{2, 2, 0, 1},
		Lengths: [][]byte{{2, 2, 2, 3, 3}, {1, 2, 3, 4, 4}, {20, 19, 19, 19, 19}}, DataBit: n,
	}
	var h Header
	for cut := range data {
		if err := h.Parse(data[:cut], 3); err != io.ErrUnexpectedEOF {
			t.Errorf("%d bytes: got %v", cut, err)
		}
	}
	if err := h.Parse(data, 3); err != nil || !reflect.DeepEqual(h, want) {
		t.Errorf("got %+v, %v; want %+v", h, err, want)
	}
}

func TestParseDamage(t *testing.T) {
	for _, test := range []struct {
		good, bad string
		want      error
	}{
		{"origin 00000000", "00001110", errOrigin},
		{"rows 0000001000000001", "0000000000000000", errEmptyMap},
		{"sixth 0110000000000000  last 0000000000000001", strings.Repeat("0", 32), errEmptyMap},
		{"tables 011", "001", errTableCount},
		{"tables 011", "111", errTableCount},
		{"selectors 000000000000100", "000000000000000", errNoSelectors},
		{": 110 0 10", "110 0 1110", errSelectorTable},
		{"first  00010", "00000", errCodeLength},
		{"second 00001: 0", "00001: 11 10 0", errCodeLength},
		{"third  10100: 0", "10100: 10 11 0", errCodeLength},
	} {
		data, _ := fromBits(strings.Replace(sampleHeader, test.good, test.bad, 1))
		if err := new(Header).Parse(data, 0); err != test.want {
			t.Errorf("%s for %s: got %v, want %v", test.bad, test.good, err, test.want)
		}
	}
}

func TestCode(t *testing.T) {
	for _, test := range []struct {
		lengths  []byte
		matches  string // the symbol for each value of the first three bits
		overfull bool
	}{
		{[]byte{3, 1, 3, 2}, "11113302", false},
		{[]byte{3, 2, 2}, "11220---", false},
		{[]byte{2, 3, 1, 2, 2}, "22220033", true},
	} {
		var c Code
		c.Init(test.lengths)
		got := []byte("--------")
		for top := range got {
			if symbol, n := c.Match(uint32(top) << (MaxCodeLength - 3)); n == int(test.lengths[symbol]) {
				got[top] = '0' + byte(symbol)
			}
		}
		if string(got) != test.matches || c.Overfull != test.overfull {
			t.Errorf("%v: got %s, over-full %v", test.lengths, got, c.Overfull)
		}
	}
}
