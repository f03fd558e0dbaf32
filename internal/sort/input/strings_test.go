package input

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAwkwardStringsHaveEachHazard(t *testing.T) {
	const shared = 100
	keys := slices.Sorted(slices.Values(AwkwardStrings(500, shared, 1)))
	for hazard, found := range map[string]func(a, b string) bool{
		"empty":               func(_, b string) bool { return b == "" },
		"long and equal":      func(a, b string) bool { return a == b && len(a) >= shared },
		"extended by a zero":  func(a, b string) bool { return a+"\x00" == b },
		"parting after a lot": func(a, b string) bool { return len(a) > shared && a != b && strings.HasPrefix(b, a[:shared]) },
	} {
		count := 0
		for i := range keys[1:] {
			if found(keys[i], keys[i+1]) {
				count++
			}
		}
		if count == 0 {
			t.Errorf("no two strings are %s", hazard)
		}
	}
}

func TestStringSets(t *testing.T) {
	corpus := fstest.MapFS{"text": {Data: []byte(" to be\nor ")}, "linux": {Data: []byte("{\n\n\treturn;\n}")}}
	words, lines := StringSets[0], StringSets[1]
	if got, err := words.Make(50, corpus); len(got) != 50 || !slices.Equal(slices.Compact(slices.Sorted(slices.Values(got))), []string{"be", "or", "to"}) {
		t.Errorf("got the words %q, and the error %v", got, err)
	}
	if got, err := lines.Make(3, corpus); !slices.Equal(got, []string{"{", "", "\treturn;"}) {
		t.Errorf("got the lines %q, and the error %v", got, err)
	}
	if _, err := lines.Make(5, corpus); err == nil || !strings.Contains(err.Error(), "enough for 4") {
		t.Errorf("got the error %v", err)
	}
}
