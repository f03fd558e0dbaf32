package main

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	encoding "github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// amongFilesToVerify changes to a directory with a file of each kind, and makes the test's device the best GPU.
func amongFilesToVerify(t *testing.T) *gpu.Device {
	t.Helper()
	d, best := gputest.Device(t), gpu.Best
	gpu.Best = func() *gpu.Device { return d }
	t.Cleanup(func() { gpu.Best = best })
	t.Chdir(t.TempDir())
	good := string(synth.Blocks(synth.Text(1, 1000), synth.Text(2, 1000)))
	for name, data := range map[string]string{
		"good.bz2":       good,
		"trailing.bz2":   good + "more",
		"cut.bz2":        good[:len(good)-20],
		"short.bz2":      good + good[:20],
		"damaged.bz2":    good[:10] + "crc!" + good[14:],
		"plain":          "text",
		"randomised.bz2": string(synth.NewStream(9).Add(synth.Randomised(synth.Text(1, 1000))).End().Bytes()),
	} {
		if err := os.WriteFile(name, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return d
}

func TestVerifyStatuses(t *testing.T) {
	d := amongFilesToVerify(t)
	twoBlocks := len(synth.Blocks(synth.Text(1, 1000), synth.Text(2, 1000)))
	for _, c := range []struct {
		args   []string
		status cli.Status
		want   []string
	}{
		{[]string{"--strict", "good.bz2"}, cli.Done, []string{"good.bz2: ok: 2 blocks verified\n", d.Info().Driver, "2.0 kB", "device rate", "dsnet rate"}},
		{[]string{"--strict", "--device", "host", "good.bz2"}, cli.Done, []string{"the host's decoder"}},
		{[]string{"--compress", "--strict", "plain"}, cli.Done, []string{"plain: ok: 1 block verified\n", "from 4 B", "device rate"}},
		{[]string{"-z", "--level=1", "--device=host", "plain"}, cli.Done, []string{"the host's encoder"}},
		{[]string{"trailing.bz2"}, cli.Done, []string{"warning: trailing data"}},
		{[]string{"randomised.bz2"}, cli.Done, []string{"0 blocks verified, 1 checked by CRC only; the host took 1"}},
		{[]string{"--strict", "randomised.bz2"}, cli.Fault, []string{"fails --strict"}},
		{[]string{"missing\x1b", "good.bz2"}, cli.Trouble, []string{`"missing\x1b": `, "good.bz2: ok"}},
		{[]string{"cut.bz2"}, cli.Damaged, []string{"ends unexpectedly: block 1"}},
		{[]string{"short.bz2"}, cli.Damaged, []string{fmt.Sprintf("block 2 at byte %d is", twoBlocks+len("BZh9"))}},
		{[]string{"damaged.bz2", "plain", "missing"}, cli.Damaged, []string{"damaged: block 0 at byte 4", "not a bzip2 file"}},
	} {
		stdout, _ := blocksort(t, c.status, append([]string{"verify"}, c.args...)...)
		wantText(t, stdout, c.want...)
	}
}

func TestVerifyStandardInputAsJSON(t *testing.T) {
	d := amongFilesToVerify(t)
	file, err := os.Open("good.bz2")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = file
	report := blocksortJSON[verifyReport](t, "verify")
	if report.Total.Verified != 2 || report.Files[0].OutputBytes != 2000 || report.Devices[0].Name != d.Info().Name {
		t.Errorf("got %+v", report)
	}
}

func TestVerifySavesAMismatch(t *testing.T) {
	undo := device.EngineFor(amongFilesToVerify(t), 0).PlantFault(device.Walk)
	defer undo()
	stdout, _ := blocksort(t, cli.Fault, "verify", "--json", "--save", "report", "good.bz2")
	var report verifyReport
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatal(err)
	}
	mismatch := report.Files[0].Mismatch
	if report.Status != cli.Fault || mismatch.Stage != "BWT walk" || mismatch.Offset != 4 || mismatch.Device == nil {
		t.Errorf("got %s", stdout)
	}
	stdout, _ = blocksort(t, cli.Fault, "verify", "--save", "report", "good.bz2")
	wantText(t, stdout, "mismatch: block 0 at byte 4", `"BWT walk"`, "byte 0 of its output", "cannot save")
	undo()
	stdout, _ = blocksort(t, cli.Done, "verify", mismatch.Saved)
	wantText(t, stdout, "good.block0.bz2: ok: 1 block verified")
}

func TestVerifySavesTheInputOfAWronglyCompressedBlock(t *testing.T) {
	defer encoding.EngineFor(amongFilesToVerify(t), 0).PlantFault(encoding.BWT)()
	stdout, _ := blocksort(t, cli.Fault, "verify", "--compress", "--level=3", "--json", "--save", "report", "plain")
	var report verifyReport
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatal(err)
	}
	mismatch := report.Files[0].Mismatch
	if report.Level != 3 || mismatch.Stage != "BWT" || mismatch.Device == nil {
		t.Errorf("got %s", stdout)
	}
	stdout, _ = blocksort(t, cli.Done, "verify", mismatch.Saved)
	wantText(t, stdout, "plain.block0.bz2: ok", "4 B from")
}

func TestVerifyRefusesABadLevel(t *testing.T) {
	for says, flags := range map[string][]string{"only with --compress": {"--level=9"}, "1 to 9": {"-z", "--level=0"}} {
		_, stderr := blocksort(t, cli.Trouble, append([]string{"verify", "--device=host", "file"}, flags...)...)
		wantText(t, stderr, says)
	}
}

func TestNoGPUIsNotAPass(t *testing.T) {
	amongFilesToVerify(t)
	gpu.Best = func() *gpu.Device { return nil }
	for _, args := range [][]string{{"verify", "good.bz2"}, {"verify", "--device", "auto", "good.bz2"}, {"verify", "-z", "plain"}, {"selftest"}} {
		_, stderr := blocksort(t, cli.Trouble, args...)
		wantText(t, stderr, "no GPU")
	}
}
