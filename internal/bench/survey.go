package bench

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

// A Survey is a short benchmark of each kind of job, on generated data, for a device that nothing is known about. A job's
// size grows until it takes long enough to be timed, so that the survey is short on a slow device too.
type Survey struct {
	LongEnough float64 // seconds
	Largest    int64   // bytes
}

// A SurveyResult is one job's speed on the device and on the host.
type SurveyResult struct {
	Job    string     `json:"job"`
	Device SurveyRate `json:"device"`
	Host   SurveyRate `json:"host"`
}

// A SurveyRate is the median of three runs from host memory to host memory, after one whose result was checked.
type SurveyRate struct {
	Rate  float64 `json:"gb_per_s"`
	Bytes int64   `json:"bytes"`
	Error string  `json:"error,omitempty"`
}

const (
	surveyRuns   = 3
	surveySample = 2 << 20 // bytes of text, and the smallest size of a job
	surveyGrowth = 4
)

// A surveyJob returns its rate in GB/s for about so many bytes, on a device, or with nil on the host.
type surveyJob func(d *ocl.Device, size int64) (float64, error)

// Run measures each job, and calls report with its result. A job that fails has its error there.
func (s Survey) Run(d *ocl.Device, report func(SurveyResult)) error {
	folder, err := os.MkdirTemp("", "blocksort")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	plain, compressed := filepath.Join(folder, "text"), filepath.Join(folder, "text.bz2")
	if err := writeSurveySample(plain, compressed); err != nil {
		return err
	}
	pattern := regexp.MustCompile(`[a-z]+ing [0-9]+`)
	for _, job := range []struct {
		name string
		run  surveyJob
	}{
		{"decode", fileJob(writeToMode, func(size int64) (Workload, error) { return NewDecodeWorkload(compressed, size) })},
		{"compress", fileJob(writeMode, func(size int64) (Workload, error) {
			w, err := NewEncodeWorkload(size, format.MaxLevel)
			if err != nil {
				return nil, err
			}
			return w, w.Load(plain)
		})},
		{"search", fileJob("pattern", func(size int64) (Workload, error) { return NewSearchWorkload(compressed, size, "", pattern) })},
		{"sort uint32", sortJob("uint32", 4)},
		{"sort uint64", sortJob("uint64", 8)},
	} {
		report(SurveyResult{Job: job.name, Device: s.measure(job.run, d), Host: s.measure(job.run, nil)})
	}
	return nil
}

func writeSurveySample(plain, compressed string) error {
	text := synth.Text(1, surveySample)
	var file bytes.Buffer
	w := bzip2.NewWriter(&file, bzip2.HostOnly())
	_, _ = w.Write(text) // Close returns the error again
	return cmp.Or(w.Close(), os.WriteFile(plain, text, 0o600), os.WriteFile(compressed, file.Bytes(), 0o600))
}

func (s Survey) measure(job surveyJob, d *ocl.Device) SurveyRate {
	for size := int64(surveySample); ; size *= surveyGrowth {
		rate, err := job(d, size)
		if err != nil {
			return SurveyRate{Bytes: size, Error: err.Error()}
		}
		if float64(size)/gigabyte/rate >= s.LongEnough || size*surveyGrowth > s.Largest {
			return SurveyRate{Rate: rate, Bytes: size}
		}
	}
}

func fileJob(mode string, newWorkload func(size int64) (Workload, error)) surveyJob {
	return func(d *ocl.Device, size int64) (float64, error) {
		w, err := newWorkload(size)
		if err != nil {
			return 0, err
		}
		where := bzip2.HostOnly()
		if d != nil {
			where = bzip2.WithDevices(d)
		}
		result, err := (&Files{Modes: []string{mode}, Runs: surveyRuns, Options: []bzip2.Option{where}}).Measure(w)
		if err != nil {
			return 0, err
		}
		return result.Modes[mode].Rate, nil
	}
}

func sortJob(keyType string, keySize int64) surveyJob {
	return func(d *ocl.Device, size int64) (float64, error) {
		where := sorting.HostOnly()
		if d != nil {
			where = sorting.WithDevices(d)
		}
		results, err := (&Sort{
			Algorithms: []string{"radix"}, Types: []string{keyType}, Distributions: []string{"uniform"},
			Lengths: []int{int(size / keySize)}, Runs: surveyRuns, Options: map[string][]sorting.Option{"": {where}},
		}).Run(io.Discard)
		if err != nil {
			return 0, err
		}
		return results[0].Rate * float64(keySize), nil
	}
}
