package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPeekHeaderLosesNothingAndKeepsAFileAFile(t *testing.T) {
	for text, want := range map[string]string{"": "", "BZ": "BZ", "Bring": "Br", "BZh91AY": "BZh9"} {
		name := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := os.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		for _, r := range []io.Reader{file, strings.NewReader(text)} {
			head, whole, err := PeekHeader(r)
			all, _ := io.ReadAll(whole)
			if string(head) != want || string(all) != text || err != nil || (whole == file) != (r == file) {
				t.Errorf("%q in a %T: got %q, %q in a %T, and the error %v", text, r, head, all, whole, err)
			}
		}
	}
}
