package gpu

import (
	"runtime"
	"sync"

	"github.com/blocksort/blocksort/internal/cl"
)

// A Program is source that has been built for a device.
type Program struct {
	device  *Device
	program cl.Program
	cleanup runtime.Cleanup // of a program from Build

	// launching is held from setting a kernel's arguments until its launch is queued. It also guards kernels.
	launching sync.Mutex
	kernels   map[string]cl.Kernel
}

// Build compiles a program, and does not cache it. The program is freed by Release, or when it is no longer reachable.
// The error for a mistake in the source matches *BuildError.
func (d *Device) Build(source Source) (*Program, error) {
	p, err := compile(d, source)
	if err != nil {
		return nil, err
	}
	kernels := p.kernels // the cleanup must not refer to p
	p.cleanup = runtime.AddCleanup(p, func(program cl.Program) { freeProgram(d, program, kernels) }, p.program)
	d.uncachedPrograms.Add(1)
	return p, nil
}

func compile(d *Device, source Source) (*Program, error) {
	text, err := source.Join(d.traits)
	if err != nil {
		return nil, err
	}
	if d.miscompile != nil {
		text = d.miscompile.Replace(text)
	}
	context, err := d.Open()
	if err != nil {
		return nil, err
	}
	program, log, err := context.Build(text, "-cl-std=CL1.2 "+source.Options)
	if err != nil {
		return nil, d.Fault(buildError(log, err))
	}
	return &Program{device: d, program: program, kernels: map[string]cl.Kernel{}}, nil
}

// Release frees a program from Build. It must be the program's last use.
func (p *Program) Release() {
	p.cleanup.Stop()
	freeProgram(p.device, p.program, p.kernels)
}

func freeProgram(d *Device, program cl.Program, kernels map[string]cl.Kernel) {
	for _, kernel := range kernels {
		kernel.Release()
	}
	program.Release()
	d.uncachedPrograms.Add(-1)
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
