package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestSelftestPasses(t *testing.T) {
	if testing.Short() {
		t.Skip("one pass is enough")
	}
	usual, name := survey, filepath.Join(t.TempDir(), "report.json")
	defer func() { survey = usual }()
	survey.LongEnough = 0
	report := blocksortJSON[selftestReport](t, "selftest", "--seed", "7", "--device", gputest.Number(gputest.Device(t)), "--report", name)
	if !report.Passed || report.Seed != 7 || len(report.Devices) != 1 || len(report.Devices[0].Results) == 0 {
		t.Fatalf("got %+v", report)
	}
	for _, r := range report.Devices[0].Results {
		if r.Cases == 0 {
			t.Errorf("%s passed with no case", r.Name)
		}
	}
	if saved := readReport(t, name); !reflect.DeepEqual(saved, report) || saved.Host.CPU == "" || len(saved.Devices[0].Survey.Benchmark) != 5 {
		t.Errorf("the file has %+v", saved)
	}
	for _, r := range report.Devices[0].Survey.Benchmark {
		if r.Device.Rate <= 0 || r.Host.Rate <= 0 {
			t.Errorf("the benchmark gave %+v", r)
		}
	}
}

func readReport(t *testing.T, name string) (report selftestReport) {
	t.Helper()
	file, err := os.ReadFile(name)
	if err := errors.Join(err, json.Unmarshal(file, &report)); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestAFailedSelftestWritesItsReportAndOverwritesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("one pass is enough")
	}
	number := gputest.Number(gputest.Device(t))
	t.Chdir(t.TempDir())
	defer cl.PlantFaults(func(call string) bool { return call == "clEnqueueNDRangeKernel" })()
	stdout, _ := blocksort(t, cli.Fault, "selftest", "--report", "--device", number)
	names, _ := filepath.Glob("*")
	if len(names) != 1 || readReport(t, names[0]).Passed {
		t.Fatalf("it left the files %q", names)
	}
	wantText(t, stdout, "failed", "find_magic", "unreached", "FAILED", names[0])
	_, stderr := blocksort(t, cli.Trouble, "selftest", "--report="+names[0], "--device", number)
	wantText(t, stderr, names[0], "exists")
}

func TestSelftestRefuses(t *testing.T) {
	number := gputest.Number(gputest.Device(t))
	t.Chdir(t.TempDir())
	for flag, want := range map[string]string{
		"--device=host":           "no kernels",
		"--report=nowhere/report": "--report nowhere/report: no such file",
		"--report=file:///report": "is a URL",
	} {
		_, stderr := blocksort(t, cli.Trouble, "selftest", "--device", number, flag)
		wantText(t, stderr, want)
	}
}
