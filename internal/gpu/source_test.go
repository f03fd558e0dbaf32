package gpu

import (
	"strings"
	"testing"
	"testing/fstest"
)

var kernelFiles = fstest.MapFS{
	"base.cl":   {Data: []byte("// Needs: A, B\n// Needs: C\nbase")},
	"left.cl":   {Data: []byte("#include \"base.cl\"\nleft")},
	"top.cl":    {Data: []byte("first\n#include \"left.cl\"\n#include \"base.cl\"\nfourth")},
	"broken.cl": {Data: []byte("#include \"missing.cl\"")},
}

func TestJoinAddsEachFileOnceAndKeepsLineNumbers(t *testing.T) {
	source := Source{Defines: map[string]any{"A": 1, "B": 2, "C": false}, Text: "text", Files: []string{"top.cl", "left.cl"}}
	const want = `#define A 1
#define B 2
#define C false
#line 1 "source"
text
#line 1 "base.cl"
// Needs: A, B
// Needs: C
base
#line 1 "left.cl"

left
#line 1 "top.cl"
first


fourth
`
	if got, err := source.join(kernelFiles, Traits{}); got != want || err != nil {
		t.Errorf("got the error %v and the text\n%s", err, got)
	}
}

func TestJoinNamesWhatIsMissing(t *testing.T) {
	for want, source := range map[string]Source{
		"base.cl needs the macro B":     {Defines: map[string]any{"A": 1, "C": 1}, Files: []string{"top.cl"}},
		"base.cl needs the macro C":     {Defines: map[string]any{"A": 1, "B": 1}, Files: []string{"base.cl"}},
		"broken.cl includes missing.cl": {Files: []string{"broken.cl"}},
	} {
		if _, err := source.join(kernelFiles, Traits{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
