package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestDevicesSaysWhyARuntimeOffersNone(t *testing.T) {
	if gputest.Runtime() != "pocl" {
		t.Skip("it uses a variable of PoCL's")
	}
	gputest.InOwnProcess(t, func() {
		stdout, _ := blocksort(t, cli.Done, "devices")
		wantText(t, stdout, "Portable Computing Language is installed, but offers no device", "POCL_CACHE_DIR")
		if strings.Contains(stdout, "install its driver") {
			t.Errorf("the driver is installed, but the advice is:\n%s", stdout)
		}
		_, stderr := blocksort(t, cli.Done, "devices", "--json")
		wantText(t, stderr, "offers no device")
	}, "POCL_CACHE_DIR=/dev/null/cache")
}

func TestDevicesSaysWhyADeviceIsTooSmall(t *testing.T) {
	if testing.Short() {
		t.Skip("one pass is enough")
	}
	if gputest.Runtime() != "pocl" {
		t.Skip("it uses a variable of PoCL's")
	}
	gputest.InOwnProcess(t, func() {
		const reason = "at most 128 work-items, and blocksort's kernels need 256"
		number := gputest.Number(gputest.Device(t))
		stdout, _ := blocksort(t, cli.Done, "devices")
		wantText(t, stdout, "not usable", "device "+number+": ", reason)
		stdout, _ = blocksort(t, cli.Fault, "selftest", "--device", number)
		wantText(t, stdout, reason)
	}, "POCL_MAX_WORK_GROUP_SIZE=128")
}

func TestDevicesNamesADriverThatCannotBeLoadedBesideOneThatCan(t *testing.T) {
	if gputest.Runtime() != "pocl" {
		t.Skip("it registers PoCL")
	}
	pocl, err := os.ReadFile("/etc/OpenCL/vendors/pocl.icd")
	if err != nil {
		t.Fatal(err)
	}
	vendors := t.TempDir()
	for name, library := range map[string][]byte{"pocl.icd": pocl, "removed.icd": []byte("libremoved.so\n")} {
		if err := os.WriteFile(filepath.Join(vendors, name), library, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	gputest.InOwnProcess(t, func() {
		stdout, _ := blocksort(t, cli.Done, "devices")
		wantText(t, stdout, "Portable Computing Language", "removed.icd", "libremoved.so")
		if strings.Contains(stdout, "pocl.icd") {
			t.Errorf("PoCL works, but the output is:\n%s", stdout)
		}
	}, "OCL_ICD_VENDORS="+vendors)
}
