package bench

import (
	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

const gigabyte = 1e9

// Decode is the settings of the decoding benchmark.
type Decode struct {
	Modes   []string // from DecodeModes; with none, nothing is timed
	Runs    int
	Stages  bool // whether to measure the devices' time by stage too
	Options []bzip2.Option
}

// Measure times the decoding of a workload in each mode. The caller fills in the result's Name.
func (b *Decode) Measure(w *DecodeWorkload) (*FileResult, error) {
	result := &FileResult{Compressed: len(w.Stream), Decoded: w.outputSize, Modes: map[string]ModeResult{}}
	for _, mode := range b.Modes {
		// Only the warm-up's bytes are compared, since comparing takes longer than decoding on a GPU.
		if _, err := w.decode(mode, w.checker(), b.Options); err != nil {
			return nil, err
		}
		var stats bzip2.Stats
		seconds, err := timeRuns(b.Runs, func() (err error) {
			stats, err = w.decode(mode, nil, b.Options)
			return err
		})
		if err != nil {
			return nil, err
		}
		result.Modes[mode] = ModeResult{
			Rate: float64(w.outputSize) / gigabyte / Median(seconds), Seconds: seconds,
			Blocks: stats.Blocks, HostBlocks: stats.HostBlocks,
		}
		result.devices = union(result.devices, stats.Devices)
	}
	if b.Stages && len(result.devices) > 0 {
		return result, b.measureStages(w, result)
	}
	return result, nil
}

// measureStages decodes once more, in the first mode, and adds the devices' time in each stage to the result.
func (b *Decode) measureStages(w *DecodeWorkload, result *FileResult) error {
	var stops []func() []gpu.Timing
	for _, d := range result.devices {
		stops = append(stops, (*gpu.Device)(d).Profile())
	}
	_, err := w.decode(b.Modes[0], nil, b.Options)
	for _, stop := range stops {
		for _, timing := range stop() {
			cost := 1000 * timing.Time.Seconds() / (float64(w.outputSize) / gigabyte)
			result.addKernel(device.StageOf(timing.Name), KernelResult{timing.Name, cost, timing.Calls})
		}
	}
	return err
}

// A DecodeReport is the results for all files.
type DecodeReport struct {
	Files []*FileResult      `json:"files"`
	Means map[string]float64 `json:"geometric_mean_gb_per_s"` // by mode
}

// Report gathers the results that Measure gave.
func (b *Decode) Report(files []*FileResult) DecodeReport {
	report := DecodeReport{Files: files, Means: map[string]float64{}}
	for _, mode := range b.Modes {
		var rates []float64
		for _, f := range files {
			rates = append(rates, f.Modes[mode].Rate)
		}
		report.Means[mode] = geometricMean(rates)
	}
	return report
}

// DevicesUsed returns the devices that decoded any block.
func (r DecodeReport) DevicesUsed() (devices []*ocl.Device) {
	for _, f := range r.Files {
		devices = union(devices, f.devices)
	}
	return devices
}

// StageNames returns the stages that were measured for any file.
func (r DecodeReport) StageNames() (names []string) {
	for _, f := range r.Files {
		for _, stage := range f.Stages {
			names = union(names, []string{stage.Name})
		}
	}
	return names
}

// A FileResult is the measurements of one grown file.
type FileResult struct {
	Name       string                `json:"name"`
	Compressed int                   `json:"compressed_bytes"`
	Decoded    int64                 `json:"decoded_bytes"`
	Modes      map[string]ModeResult `json:"modes"`
	Stages     []*StageResult        `json:"stages,omitempty"`

	devices []*ocl.Device
}

// A ModeResult is the speed of decoding a file in one mode.
type ModeResult struct {
	Rate       float64   `json:"gb_per_s"`
	Seconds    []float64 `json:"seconds"` // of each run
	Blocks     int64     `json:"blocks"`
	HostBlocks int64     `json:"host_blocks"` // in the last run
}

// A StageResult is the devices' time in one stage, which is the sum of its kernels' times.
type StageResult struct {
	Name    string         `json:"name"`
	Cost    float64        `json:"ms_per_gb"`
	Kernels []KernelResult `json:"kernels"`
}

// A KernelResult is one device's time in one kernel, or in one kind of transfer.
type KernelResult struct {
	Name  string  `json:"name"`
	Cost  float64 `json:"ms_per_gb"`
	Calls int     `json:"calls"`
}

// Stage returns the result of the stage with this name, or nil.
func (f *FileResult) Stage(name string) *StageResult {
	for _, stage := range f.Stages {
		if stage.Name == name {
			return stage
		}
	}
	return nil
}

func (f *FileResult) addKernel(stageName string, kernel KernelResult) {
	stage := f.Stage(stageName)
	if stage == nil {
		stage = &StageResult{Name: stageName}
		f.Stages = append(f.Stages, stage)
	}
	stage.Cost += kernel.Cost
	stage.Kernels = append(stage.Kernels, kernel)
}
