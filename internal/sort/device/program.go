package device

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
	"github.com/blocksort/blocksort/internal/sort/key"
)

type defines = map[string]any

// unsignedTypes names OpenCL's unsigned type of each size.
var unsignedTypes = map[int]string{1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}

// A keyKind is what key.cl must know about a job's keys.
type keyKind struct {
	order  key.Order
	stable bool
}

func (j Job) keyKind() keyKind { return keyKind{j.Order, j.stable()} }

// source returns a program of files that include key.cl. It adds that file's macros to the given ones.
func (k keyKind) source(macros defines, files ...string) gpu.Source {
	macros["KEY"] = unsignedTypes[k.order.Size]
	if k.order.Float {
		macros["MANTISSA_BITS"] = k.order.MantissaBits()
		if k.stable {
			macros["STABLE"] = 1
		}
	}
	return gpu.Source{Defines: macros, Files: files}
}

// defineValue adds the macros of value.cl, for values of a size.
func defineValue(macros defines, size int) {
	if size > 0 {
		word := min(size&-size, 8) // the widest type whose size divides the value's
		macros["VALUE_WORD"] = unsignedTypes[word]
		macros["VALUE_WORDS"] = size / word
	}
}

// withRegisterLimit limits the registers of each work-item, so that more work-groups run at once. Only NVIDIA's
// compiler has this option, and it applies to a whole program. A limit of 0 is none.
func withRegisterLimit(source gpu.Source, registers int) gpu.Source {
	if registers > 0 {
		source.Options = fmt.Sprint("-cl-nv-maxrregcount=", registers)
	}
	return source
}

// program returns the program of a source, which is built at its first use. So a call waits only for the programs that
// its input leads to. An error goes to the queue, which then launches nothing.
func (s sorter) program(q *gpu.Queue, source gpu.Source) *gpu.Program {
	return lookUpProgram(q, s.device.Program, source)
}

// programOf is like program, but finds a built program some microseconds sooner. That matters for the radix sort, which
// can take as little as a tenth of a millisecond.
func (s sorter) programOf(q *gpu.Queue, recipe gpu.Recipe) *gpu.Program {
	return lookUpProgram(q, s.device.ProgramOf, recipe)
}

func lookUpProgram[From any](q *gpu.Queue, lookUp func(From) (*gpu.Program, error), from From) *gpu.Program {
	if q.Err() != nil {
		return nil
	}
	program, err := lookUp(from)
	q.Fail(err)
	return program
}

// BuildRadix builds, ahead of time, every program that a job may need with Radix or Auto, and tries them on an untrusted device.
func (j Job) BuildRadix(d *gpu.Device) error {
	if err := j.PassKnownAnswer(d); err != nil {
		return err
	}
	s := j.on(d)
	if !s.Segments.Whole() && s.Algorithm == Auto {
		return build(d, segmentSources(s)...)
	}
	sources := []gpu.Source{
		surveyRecipe(s.keyKind()).Source(), newSweepSorter(s).recipe().Source(), positionSource, primitive.ScanSource,
	}
	if s.maySample() {
		sources = append(sources, newSampleSorter(s).wholeSources()...)
	}
	if msd, ok := newMSDSorter(s); ok {
		sources = append(sources, msd.sources()...)
	}
	return build(d, sources...)
}

// BuildComparison builds the programs for a job on structs, including those that only long input needs. A name in the
// caller's source may clash with one in those, and that error should not depend on the length.
func (j Job) BuildComparison(d *gpu.Device) error {
	e := newEntrySorter(j.on(d))
	if j.Algorithm == Bitonic {
		return build(d, e.bitonicTileSource(), e.bitonicSource())
	}
	return build(d, e.bitonicTileSource(), e.quickSource())
}

func build(d *gpu.Device, sources ...gpu.Source) error {
	for _, source := range sources {
		if _, err := d.Program(source); err != nil {
			return err
		}
	}
	return nil
}
