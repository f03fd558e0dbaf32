package bench

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/hostmem"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

const (
	// AutoAlgorithm stands for naming no algorithm.
	AutoAlgorithm = "auto"
	// StdAlgorithm stands for slices.Sort, with which the host's sort is compared.
	StdAlgorithm = "std"
	// HostStrategy stands for sorting on the host, where the name of a strategy is expected.
	HostStrategy = "host"
	// PowerLawSegments stands for segments of many lengths, where a width is expected.
	PowerLawSegments = "power-law"
)

var algorithms = map[string]sorting.Algorithm{
	AutoAlgorithm: 0, "radix": sorting.Radix, "bitonic": sorting.Bitonic, "quick": sorting.Quick, "bucket": sorting.Bucket,
}

// A keyType is what the benchmark needs of one type of key.
type keyType struct {
	order   key.Order
	measure func(b *Sort, inputName string, length int) ([]SortResult, error)
}

func typeOf[K sorting.Key]() keyType { return keyType{key.OrderOf[K](false), measureSorts[K]} }

var keyTypes = map[string]keyType{
	"uint8": typeOf[uint8](), "uint16": typeOf[uint16](), "uint32": typeOf[uint32](), "uint64": typeOf[uint64](),
	"int8": typeOf[int8](), "int16": typeOf[int16](), "int32": typeOf[int32](), "int64": typeOf[int64](),
	"float32": typeOf[float32](), "float64": typeOf[float64](),
}

// AlgorithmNames returns the names of the library's algorithms. StdAlgorithm is not among them.
func AlgorithmNames() []string { return slices.Sorted(maps.Keys(algorithms)) }

// TypeNames returns the names of the types of key.
func TypeNames() []string { return slices.Sorted(maps.Keys(keyTypes)) }

// Sort is the settings of the sorting benchmark, which times every combination of its lists.
type Sort struct {
	Algorithms, Types   []string
	Distributions, Sets []string // the inputs
	Segments            []string // widths, or PowerLawSegments; none to sort all keys together
	Lengths             []int
	Pairs               bool // each key has a uint32 value
	Argsort             bool // time Argsort; it needs Pairs, and no Device
	Runs                int

	Corpus string // the folder of the files that some sets are drawn from, or ""
	SaveTo string // a folder to write each input to, as NAME.TYPE, or ""

	// Device holds the data before, during and after each sort. If it is nil, Go slices are sorted.
	Device *ocl.Device
	// Strategies names the ways of sorting slices. An empty list stands for the one name "".
	Strategies []string
	// Options has the options for each of those names.
	Options map[string][]sorting.Option
}

// A SortResult is the speed of one algorithm on one input.
type SortResult struct {
	Algorithm    string    `json:"algorithm"`
	Type         string    `json:"type"`
	Pairs        bool      `json:"pairs"`
	Argsort      bool      `json:"argsort,omitempty"`
	Segments     string    `json:"segments,omitempty"`
	Slices       bool      `json:"slices"`
	Distribution string    `json:"distribution"` // or the name of a set
	Distinct     float64   `json:"distinct"`     // the share of the keys that equal none before them in their segment
	Length       int       `json:"length"`
	Rate         float64   `json:"gkeys_per_s"`
	Seconds      []float64 `json:"seconds"` // of each run
	WarmUp       float64   `json:"warm_up_seconds"`

	// The rest is set only when slices are sorted.
	Strategy string             `json:"strategy,omitempty"` // as it was asked for
	Took     string             `json:"took,omitempty"`     // HostStrategy, or the strategy that the last run used
	Chunks   int                `json:"chunks,omitempty"`
	Phases   map[string]float64 `json:"phase_seconds,omitempty"` // of the last run
}

// Run measures every combination. It writes a line to log as it starts on each input.
func (b *Sort) Run(log io.Writer) ([]SortResult, error) {
	if err := b.checkMemory(); err != nil {
		return nil, err
	}
	var all []SortResult
	for _, typeName := range b.Types {
		for _, length := range b.Lengths {
			for _, name := range b.InputsOf(typeName) {
				fmt.Fprintf(log, "measuring %d %s %s\n", length, name, typeName)
				results, err := keyTypes[typeName].measure(b, name, length)
				if err != nil {
					return nil, err
				}
				for _, r := range results {
					r.Type, r.Pairs, r.Argsort, r.Distribution, r.Length = typeName, b.Pairs, b.Argsort, name, length
					r.Rate = float64(length) / 1e9 / Median(r.Seconds)
					all = append(all, r)
				}
			}
		}
	}
	return all, nil
}

// cases returns a result to fill in for each way to sort one input.
func (b *Sort) cases() (cases []SortResult) {
	orEmpty := func(names []string) []string {
		if len(names) == 0 {
			return []string{""}
		}
		return names
	}
	for _, segments := range orEmpty(b.Segments) {
		for _, algorithm := range b.Algorithms {
			if algorithm == StdAlgorithm {
				cases = append(cases, SortResult{Algorithm: algorithm, Segments: segments, Slices: true})
				continue
			}
			for _, strategy := range orEmpty(b.Strategies) {
				cases = append(cases, SortResult{Algorithm: algorithm, Segments: segments, Strategy: strategy, Slices: b.Device == nil})
			}
		}
	}
	return cases
}

// SegmentWidth reads a word of Sort.Segments, as a width for input.Offsets.
func SegmentWidth(word string) (width int, ok bool) {
	if word == PowerLawSegments {
		return input.PowerLaw, true
	}
	width, err := strconv.Atoi(word)
	return width, err == nil && width > 0
}

// checkMemory refuses a benchmark whose largest input does not fit the host.
func (b *Sort) checkMemory() error {
	copies := 2 // the input and the result
	if b.Device == nil && !slices.Equal(b.Algorithms, []string{StdAlgorithm}) {
		copies++ // the scratch memory of the host's sort or merge
	}
	if b.Device != nil && !b.Device.Info().GPU {
		copies += 3 // the two buffers and the scratch memory of a CPU's device
	}
	length := slices.Max(b.Lengths)
	for _, name := range b.Types {
		entrySize := keyTypes[name].order.Size
		if b.Pairs {
			entrySize += gpu.SizeOf[uint32]()
		}
		if b.Argsort {
			entrySize += gpu.SizeOf[int]()
		}
		if err := hostmem.Check(float64(length) * float64(entrySize*copies)); err != nil {
			return fmt.Errorf("timing a sort of %d %s keys %w", length, name, err)
		}
	}
	return nil
}
