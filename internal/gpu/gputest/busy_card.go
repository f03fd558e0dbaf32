package gputest

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

//go:embed testdata/busy_card.c
var busyCard string

// OnBusyCard runs body as [InOwnProcess] does, with a driver that has only so many bytes free. It does so twice: the
// driver refuses a buffer when that is made, and then when it is first used.
func OnBusyCard(t *testing.T, free int64, body func()) {
	t.Helper()
	if isOwnProcess(t) {
		body()
		return
	}
	if Runtime() == "gpu" {
		t.Skip("it needs a loader with layers, and NVIDIA's driver is often opened without one")
	}
	for atFirstUse := range 2 {
		layer := filepath.Join(t.TempDir(), "busy_card.so")
		gcc := exec.CommandContext(t.Context(), "gcc", "-shared", "-fPIC", "-Wall", "-Werror", "-o", layer,
			fmt.Sprint("-DFREE_BYTES=", free), fmt.Sprint("-DAT_FIRST_USE=", atFirstUse), "-x", "c", "-")
		gcc.Stdin = strings.NewReader(busyCard)
		if output, err := gcc.CombinedOutput(); err != nil {
			t.Fatalf("gcc: %v\n%s", err, output)
		}
		InOwnProcess(t, body, "OPENCL_LAYERS="+layer)
	}
}
