package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bench"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
	"github.com/blocksort/blocksort/ocl"
)

// datedName stands for the default name, when --report is given without one.
const datedName = "blocksort-report-DATE.json"

// survey is a variable so that tests can shorten it.
var survey = bench.Survey{LongEnough: 0.2, Largest: 512 << 20}

// A hostReport is what --report adds about the host. Like the rest of the report, it names no user, host or file.
type hostReport struct {
	System   string   `json:"system"`
	CPU      string   `json:"cpu"`
	Threads  int      `json:"threads"`
	Problems []string `json:"unusable,omitempty"`
}

func describeHost() *hostReport {
	all, _ := ocl.Devices() // a device has been chosen from this list already
	return &hostReport{
		System: runtime.GOOS + "/" + runtime.GOARCH, CPU: bench.CPUName(), Threads: runtime.GOMAXPROCS(0),
		Problems: problemsOf(describeDevices(all)),
	}
}

// A deviceSurvey is what --report adds about a device.
type deviceSurvey struct {
	Trusted     bool                 `json:"trusted"`
	Integrated  bool                 `json:"integrated"`
	GroupSize   int                  `json:"max_group_size"`
	LocalMemory int                  `json:"local_memory_bytes"`
	Cache       int64                `json:"cache_bytes"`
	ScanRate    float64              `json:"scanned_words_per_s"`
	Benchmark   []bench.SurveyResult `json:"benchmark"`
}

// surveyDevice describes a device. If it has passed the self-test, it also times it, and prints a line for each job.
func surveyDevice(text io.Writer, device *ocl.Device, passed bool) (*deviceSurvey, error) {
	d := (*gpu.Device)(device)
	info := d.Info()
	s := &deviceSurvey{
		Trusted: d.Trusted(), Integrated: info.Integrated, GroupSize: info.MaxGroupSize, LocalMemory: info.LocalMemory, Cache: info.Cache,
	}
	if !passed {
		return s, nil // a faulty kernel could end the process, and the report with it
	}
	s.ScanRate, _ = place.ScanRate(d) // with an error it is 0
	fmt.Fprintf(text, "  %-12s  %-10s  %s\n", "GB/s", "device", "host")
	return s, survey.Run(device, func(r bench.SurveyResult) {
		s.Benchmark = append(s.Benchmark, r)
		fmt.Fprintf(text, "  %-12s  %-10s  %s\n", r.Job, rateOrError(r.Device), rateOrError(r.Host))
	})
}

func rateOrError(r bench.SurveyRate) string { return cmp.Or(r.Error, fmt.Sprintf("%.3g", r.Rate)) }

// createReport starts the report's file before the tests, so that a name that will not do is refused at once.
func createReport(name string) (file *atomicfile.File, finalName string, err error) {
	if name == datedName {
		name = time.Now().Format("blocksort-report-20060102-150405.json")
	}
	if err = atomicfile.CheckAbsent(name); err == nil {
		file, err = atomicfile.Create(name, 0o666)
	}
	if err != nil {
		return nil, "", reportError(name, err)
	}
	return file, name, nil
}

func saveReport(file *atomicfile.File, report selftestReport) error {
	if err := printJSON(file, report); err != nil {
		return err
	}
	return file.Commit(false)
}

func reportError(name string, err error) error {
	return fmt.Errorf("--report %w", cli.FileError(name, err))
}
