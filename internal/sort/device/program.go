package device

import (
	"fmt"
	"maps"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
	"github.com/blocksort/blocksort/internal/sort/key"
)

type defines = map[string]any

// unsignedTypes names OpenCL's type of each size.
var unsignedTypes = map[int]string{1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}

// source lists files of kernels/sorting, after the common ones.
func source(macros defines, files ...string) gpu.Source {
	s := gpu.Source{Defines: macros, Files: []string{"common/warp.cl", "common/scan.cl", "common/tile.cl"}}
	for _, name := range files {
		s.Files = append(s.Files, "sorting/"+name+".cl")
	}
	return s
}

// A keyKind is what kernels are told of a job's keys when they are compiled.
type keyKind struct {
	order  key.Order
	stable bool
}

func (j Job) keyKind() keyKind { return keyKind{j.Order, j.stable()} }

// source lists files that work on such keys.
func (k keyKind) source(macros defines, files ...string) gpu.Source {
	all := defines{"KEY": unsignedTypes[k.order.Size]}
	if k.order.Float {
		all["MANTISSA_BITS"] = k.order.MantissaBits()
		if k.stable {
			all["STABLE"] = 1
		}
	}
	maps.Copy(all, macros)
	return source(all, append([]string{"key"}, files...)...)
}

// capped limits the registers of a program's kernels, so that more groups run at once. Zero is no limit.
func capped(source gpu.Source, registers int) gpu.Source {
	if registers > 0 {
		source.Options = fmt.Sprint("-cl-nv-maxrregcount=", registers)
	}
	return source
}

// program builds source at its first use, so a call waits only for the programs that its input leads to. An error
// goes to the queue, which then launches nothing.
func (s sorter) program(q *gpu.Queue, source gpu.Source) *gpu.Program {
	return fetch(q, s.device.Program, source)
}

// programOf is program for the radix sort, which can take as little as a tenth of a millisecond.
func (s sorter) programOf(q *gpu.Queue, recipe gpu.Recipe) *gpu.Program {
	return fetch(q, s.device.ProgramOf, recipe)
}

func fetch[From any](q *gpu.Queue, get func(From) (*gpu.Program, error), from From) *gpu.Program {
	if q.Err() != nil {
		return nil
	}
	program, err := get(from)
	q.Fail(err)
	return program
}

// BuildRadix builds, ahead of time, all that the radix sort may need for a job without segments.
func (j Job) BuildRadix(d *gpu.Device) error {
	s := j.on(d)
	sources := []gpu.Source{surveyRecipe(s.keyKind()).Source(), s.sweepRecipe().Source(), positionSource, primitive.ScanSource}
	if least, most := s.bucketBits(); least <= most {
		count, partition, finish := s.msdRecipes()
		sources = append(sources, count.Source(), partition.Source(), finish.Source())
	}
	return build(d, sources...)
}

// BuildComparison builds the programs that a job's algorithm needs for structs at any length. A name in the
// comparison may clash with one that only the kernels for long input use.
func (j Job) BuildComparison(d *gpu.Device) error {
	e := j.on(d).entries()
	if j.Algorithm == Bitonic {
		return build(d, e.tileSource(), e.bitonicSource())
	}
	return build(d, e.tileSource(), e.quickSource())
}

func build(d *gpu.Device, sources ...gpu.Source) error {
	for _, source := range sources {
		if _, err := d.Program(source); err != nil {
			return err
		}
	}
	return nil
}
