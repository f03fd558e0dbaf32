package bzip2_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	decoding "github.com/blocksort/blocksort/internal/bz/decode/device"
	encoding "github.com/blocksort/blocksort/internal/bz/encode/device"
)

// These figures follow from the sizes of the kernels' buffers, so tuning a kernel can change them.
func TestTheManualStatesTheLeastMemory(t *testing.T) {
	page, err := os.ReadFile("../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	toDecode, toEncode := decoding.LeastMemory>>20, encoding.LeastMemory>>20
	for _, want := range []string{
		fmt.Sprintf("Decoding needs %d MiB on a device, and compressing %d MiB", toDecode, toEncode),
		fmt.Sprintf("With under %d MiB on a device", toDecode+toEncode),
	} {
		if !strings.Contains(string(page), want) {
			t.Errorf("docs/limits.md does not say %q", want)
		}
	}
}
