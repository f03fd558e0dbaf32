package npy

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func version1(text string) string {
	return Magic + "\x01\x00" + string([]byte{byte(len(text)), byte(len(text) >> 8)}) + text
}

func withType(descr string) string {
	return version1("{'descr': " + descr + ", 'fortran_order': False, 'shape': (1,), }")
}

func withShape(shape string) string {
	return version1("{'descr': '<i2', 'fortran_order': False, 'shape': " + shape + ", }")
}

func TestRead(t *testing.T) {
	const text = `{"shape":(2L,3L),"fortran_order":True,"descr":">f8"}`
	for file, want := range map[string]string{
		withType("'|u1'"):   "1 uint8 false false [1] 1",
		withShape("()"):     "1 int16 false false [] 2",
		withShape("(5, 0)"): "1 int16 false false [5 0] 0",
		version1(text):      "1 float64 true true [2 3] 48",
		Magic + "\x02\x00\x34\x00\x00\x00" + text: "2 float64 true true [2 3] 48",
		Magic + "\x03\x00\x34\x00\x00\x00" + text: "3 float64 true true [2 3] 48",
	} {
		r := strings.NewReader(file + "data")
		h, err := Read(r)
		if err != nil {
			t.Fatalf("%q: %v", file, err)
		}
		if got := fmt.Sprintln(h.Version, h.Type, h.BigEndian, h.FortranOrder, h.Shape, h.DataSize); got != want+"\n" || r.Len() != 4 {
			t.Errorf("%q: got %s and left %d bytes, want %s", file, got, r.Len(), want)
		}
		wantRoundTrip(t, h)
	}
}

func TestRefusals(t *testing.T) {
	for file, want := range map[string]string{
		withType("'<f2'"):                     "float16",
		withType("'<c16'"):                    "complex128",
		withType("'|b1'"):                     "bool",
		withType("'<M8[ns]'"):                 "datetime64",
		withType("'<U8'"):                     "str",
		withType("'|O'"):                      "object",
		withType("'<i4x'"):                    "<i4x",
		withType("[('descr', '<i4')]"):        "structured",
		withShape("(-1,)"):                    "damaged",
		withShape("(4294967296, 4294967296)"): "too large",
		withShape("(1,)")[:30]:                "ends within",
		Magic + "\x02\x00\xff\xff\xff\xff":    "claims",
		Magic + "\x04\x00":                    "version 4.0",
	} {
		_, err := Read(strings.NewReader(file))
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrDamaged) != strings.Contains(err.Error(), "damaged") {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func wantRoundTrip(t *testing.T, h *Header) {
	t.Helper()
	written := h.Bytes()
	again, err := Read(bytes.NewReader(written))
	h.Size = int64(len(written))
	if err != nil || !reflect.DeepEqual(again, h) || len(written)%alignment != 0 {
		t.Errorf("%+v is written as %q, which reads as %+v with the error %v", h, written, again, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(withShape("(3, 4)")))
	f.Fuzz(func(t *testing.T, file []byte) {
		if h, err := Read(bytes.NewReader(file)); err == nil {
			wantRoundTrip(t, h)
		}
	})
}
