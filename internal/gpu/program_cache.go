package gpu

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// A programCache keeps the library's own programs for as long as the process lasts.
type programCache struct {
	bySource sync.Map     // from a printed Source to its *cacheEntry
	byRecipe sync.Map     // from a Recipe to its *Program
	builds   atomic.Int64 // that have ended
}

type cacheEntry struct {
	building sync.Mutex
	program  *Program // nil until a build succeeds
}

// Program is like Build, but builds each source only once, and never frees the result.
func (d *Device) Program(source Source) (*Program, error) {
	found, _ := d.programs.bySource.LoadOrStore(fmt.Sprint(source), new(cacheEntry))
	entry := found.(*cacheEntry)
	entry.building.Lock()
	defer entry.building.Unlock()
	if entry.program != nil {
		return entry.program, nil
	}
	if err := d.CheckLimits(); err != nil {
		return nil, d.Fault(err)
	}
	program, err := compile(d, source)
	d.programs.builds.Add(1)
	entry.program = program
	return program, err
}

// Builds counts the builds of Program that have ended. Work during which it changes may have waited for the compiler.
func (d *Device) Builds() int64 { return d.programs.builds.Load() }

// A Recipe is a comparable value that determines a Source.
type Recipe interface{ Source() Source }

// ProgramOf is like Program, but finds a cached program without making and printing its Source. That saves some
// microseconds, which matter to a short sort.
func (d *Device) ProgramOf(recipe Recipe) (*Program, error) {
	if program, ok := d.programs.byRecipe.Load(recipe); ok {
		return program.(*Program), nil
	}
	program, err := d.Program(recipe.Source())
	if err == nil {
		d.programs.byRecipe.Store(recipe, program)
	}
	return program, err
}
