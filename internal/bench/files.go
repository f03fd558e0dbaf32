package bench

import (
	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

const gigabyte = 1e9

// A Workload is a file that has been grown for timing: a [DecodeWorkload], a [SearchWorkload] or an [EncodeWorkload].
type Workload interface {
	// Input returns the grown file.
	Input() []byte

	// warmUp does the work once, and checks every byte of the output.
	warmUp(mode string, options []bzip2.Option) error
	// run does it again, and checks only the output's size, since comparing takes longer than the work on a GPU.
	run(mode string, options []bzip2.Option) (bzip2.Stats, error)
	// sizes returns the data's size in both forms. A size that only the work reveals is 0 until the first warmUp.
	sizes() (compressed, decoded int64)
	// stageOf returns the stage under which to report a command of a device's profile.
	stageOf(command string) string
}

// A lineSelector is a Workload that searches.
type lineSelector interface {
	// selectedLines returns how many lines a mode selected in its warmUp, or nil if it is no search.
	selectedLines(mode string) *int64
}

// Files is the settings of the benchmarks that decode, search and encode files.
type Files struct {
	Modes   []string // from DecodeModes, SearchModes or EncodeModes; with none, nothing is timed
	Runs    int
	Stages  bool // whether to measure the devices' time by stage too
	Options []bzip2.Option
}

// Measure times a workload in each mode. The caller fills in the result's Name.
func (b *Files) Measure(w Workload) (*FileResult, error) {
	result := &FileResult{Modes: map[string]ModeResult{}}
	result.Compressed, result.Decoded = w.sizes()
	for _, mode := range b.Modes {
		if err := w.warmUp(mode, b.Options); err != nil {
			return nil, err
		}
		result.Compressed, result.Decoded = w.sizes()
		var stats bzip2.Stats
		seconds, err := timeRuns(b.Runs, func() (err error) {
			stats, err = w.run(mode, b.Options)
			return err
		})
		if err != nil {
			return nil, err
		}
		measured := ModeResult{
			Rate: float64(result.Decoded) / gigabyte / Median(seconds), Seconds: seconds,
			Blocks: stats.Blocks, HostBlocks: stats.HostBlocks,
		}
		if search, ok := w.(lineSelector); ok {
			measured.Lines = search.selectedLines(mode)
		}
		result.Modes[mode] = measured
		result.devices = union(result.devices, stats.Devices)
	}
	if b.Stages && len(result.devices) > 0 {
		return result, b.measureStages(w, result)
	}
	return result, nil
}

// measureStages does the work once more, in the first mode, and adds the devices' time in each stage to the result.
func (b *Files) measureStages(w Workload, result *FileResult) error {
	var stops []func() []gpu.Timing
	for _, d := range result.devices {
		stops = append(stops, (*gpu.Device)(d).Profile())
	}
	_, err := w.run(b.Modes[0], b.Options)
	for _, stop := range stops {
		for _, timing := range stop() {
			cost := 1000 * timing.Time.Seconds() / (float64(result.Decoded) / gigabyte)
			result.addKernel(w.stageOf(timing.Name), KernelResult{timing.Name, cost, timing.Calls})
		}
	}
	return err
}

// A FilesReport is the results for all files.
type FilesReport struct {
	Files []*FileResult      `json:"files"`
	Means map[string]float64 `json:"geometric_mean_gb_per_s"` // by mode
}

// Report gathers the results that Measure gave.
func (b *Files) Report(files []*FileResult) FilesReport {
	report := FilesReport{Files: files, Means: map[string]float64{}}
	for _, mode := range b.Modes {
		var rates []float64
		for _, f := range files {
			rates = append(rates, f.Modes[mode].Rate)
		}
		report.Means[mode] = geometricMean(rates)
	}
	return report
}

// DevicesUsed returns the devices that handled any block.
func (r FilesReport) DevicesUsed() (devices []*ocl.Device) {
	for _, f := range r.Files {
		devices = union(devices, f.devices)
	}
	return devices
}

// StageNames returns the stages that were measured for any file.
func (r FilesReport) StageNames() (names []string) {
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
	Compressed int64                 `json:"compressed_bytes"`
	Decoded    int64                 `json:"decoded_bytes"`
	Modes      map[string]ModeResult `json:"modes"`
	Stages     []*StageResult        `json:"stages,omitempty"`

	devices []*ocl.Device
}

// A ModeResult is the speed of the work on a file in one mode, in GB of decoded data a second.
type ModeResult struct {
	Rate       float64   `json:"gb_per_s"`
	Seconds    []float64 `json:"seconds"` // of each run
	Blocks     int64     `json:"blocks"`
	HostBlocks int64     `json:"host_blocks"`     // in the last run
	Lines      *int64    `json:"lines,omitempty"` // that a search selected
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
