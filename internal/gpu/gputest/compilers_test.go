package gputest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
)

func TestMakersCompilersFindPlantedFaults(t *testing.T) {
	if !hasMakersCompilers() {
		t.Skip(".ci/compilers runs this")
	}
	withInstruction := func(instruction string) string {
		return `kernel void f(global uint *x) { uint y; __asm__("` + instruction + ` %0, %1;" : "=r"(y) : "r"(*x)); *x = y; }`
	}
	withLocal := func(bytes int) string {
		return fmt.Sprintf(`kernel void f(global uint *x) {
			local uchar a[%d]; a[x[1]] = x[2]; barrier(CLK_LOCAL_MEM_FENCE); *x = a[x[3]]; }`, bytes)
	}
	onlyIntelRefuses := withLocal(4) + "\n#ifndef __AMDGCN__\n#error planted\n#endif"
	for _, c := range []struct {
		compile          func(context.Context, string, gpu.Source, gpu.Traits) error
		device           gpu.Traits
		good, bad, error string
	}{
		{compileForNVIDIA, gpu.H100, withInstruction("brev.b32"), withInstruction("invented.b32"), "invented"},
		{compileForNVIDIA, gpu.H100, withLocal(48 << 10), withLocal(48<<10 + 4), "too much shared data"},
		{compileForOthers, SmallGPU, withLocal(32 << 10), withLocal(32<<10 + 4), "32772 bytes of local memory"},
		{compileForOthers, SmallGPU, withLocal(4), onlyIntelRefuses, "ocloc"},
	} {
		if err := c.compile(t.Context(), t.TempDir(), gpu.Source{Text: c.good}, c.device); err != nil {
			t.Error(err)
		}
		if err := c.compile(t.Context(), t.TempDir(), gpu.Source{Text: c.bad}, c.device); err == nil || !strings.Contains(err.Error(), c.error) {
			t.Errorf("got the error %v, want one with %q", err, c.error)
		}
	}
}
