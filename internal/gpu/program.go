package gpu

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/cl"
)

// A BuildError is source that the compiler refused. ocl.BuildError has the same fields.
type BuildError struct {
	Log string // all that the compiler said
}

func (e *BuildError) Error() string {
	const refusal = "the program does not build"
	for line := range strings.Lines(e.Log) {
		if strings.Contains(line, "error") {
			return refusal + ": " + strings.TrimSpace(line)
		}
	}
	return refusal
}

// buildError tells a refusal of the source from a failure of the driver. A compiler that said something has read the
// source, whatever status its driver gives.
func buildError(log string, err error) error {
	if log == "" && cl.Misuse(err) == nil {
		return err
	}
	return fmt.Errorf("%w (%w)", &BuildError{log}, err)
}

// A Program is built source. It is freed by Release, or when it is no longer reachable.
type Program struct {
	device  *Device
	program cl.Program
	cleanup runtime.Cleanup

	// launching is held from setting a kernel's arguments until its launch is queued.
	launching sync.Mutex
	kernels   map[string]cl.Kernel
}

// Build compiles a program, and does not keep it. An error in the source matches *BuildError.
func (d *Device) Build(source Source) (*Program, error) {
	text, err := source.Join(d.class)
	if err != nil {
		return nil, err
	}
	context, err := d.Open()
	if err != nil {
		return nil, err
	}
	program, log, err := context.Build(text, "-cl-std=CL1.2 "+source.Options)
	if err != nil {
		return nil, d.Fault(buildError(log, err))
	}
	kernels := map[string]cl.Kernel{}
	p := &Program{device: d, program: program, kernels: kernels}
	p.cleanup = runtime.AddCleanup(p, func(program cl.Program) { d.free(program, kernels) }, program)
	d.programs.out.Add(1)
	return p, nil
}

// Release frees a program from Build. It must be the program's last use.
func (p *Program) Release() {
	p.cleanup.Stop()
	p.device.free(p.program, p.kernels)
}

func (d *Device) free(program cl.Program, kernels map[string]cl.Kernel) {
	for _, kernel := range kernels {
		kernel.Release()
	}
	program.Release()
	d.programs.out.Add(-1)
}

type programCache struct {
	entries sync.Map     // from a printed Source to its *cachedProgram
	recipes sync.Map     // from a Recipe to its *Program
	out     atomic.Int32 // programs that are not freed, and are not in the cache
}

type cachedProgram struct {
	building sync.Mutex
	program  *Program
}

// Program is like Build, but builds each source once, and keeps it for good.
func (d *Device) Program(source Source) (*Program, error) {
	found, _ := d.programs.entries.LoadOrStore(fmt.Sprint(source), new(cachedProgram))
	entry := found.(*cachedProgram)
	entry.building.Lock()
	defer entry.building.Unlock()
	if entry.program != nil {
		return entry.program, nil
	}
	program, err := d.Build(source)
	if err == nil {
		entry.program = program
		program.cleanup.Stop()
		d.programs.out.Add(-1)
	}
	return program, err
}

// A Recipe is a comparable value that determines a Source.
type Recipe interface{ Source() Source }

// ProgramOf is Program for work so short that the microseconds of making and printing a Source would show.
func (d *Device) ProgramOf(recipe Recipe) (*Program, error) {
	if program, ok := d.programs.recipes.Load(recipe); ok {
		return program.(*Program), nil
	}
	program, err := d.Program(recipe.Source())
	if err == nil {
		d.programs.recipes.Store(recipe, program)
	}
	return program, err
}

// Check holds arguments against a kernel's parameters. A driver takes any eight bytes for a buffer's handle, and
// crashes. The program must have been built with the option -cl-kernel-arg-info.
func (p *Program) Check(name string, args []any) error {
	p.launching.Lock()
	defer p.launching.Unlock()
	kernel, err := p.kernel(name)
	if err != nil {
		return p.device.Fault(err)
	}
	if len(args) != kernel.Parameters {
		return fmt.Errorf("it takes %d arguments, not %d", kernel.Parameters, len(args))
	}
	for i, arg := range args {
		takesValue, err := kernel.TakesValue(i)
		if err != nil {
			return p.device.Fault(err)
		}
		if _, isBuffer := arg.(*Buffer); isBuffer == takesValue {
			return fmt.Errorf("argument %d: a pointer takes a buffer, and nothing else does", i)
		}
	}
	return nil
}

// kernel looks up an entry point. The caller holds p.launching.
func (p *Program) kernel(name string) (cl.Kernel, error) {
	if kernel, ok := p.kernels[name]; ok {
		return kernel, nil
	}
	kernel, err := p.program.Kernel(name)
	if err == nil {
		p.kernels[name] = kernel
	}
	return kernel, err
}
