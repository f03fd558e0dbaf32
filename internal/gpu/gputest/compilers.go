package gputest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/gpu"
)

// hasMakersCompilers reports whether .ci/compilers has provided the tools that make code for real GPUs.
func hasMakersCompilers() bool { return os.Getenv("BLOCKSORT_TEST_COMPILERS") != "" }

// The other makers' GPUs that get the smallest and the largest tunings.
var (
	SmallGPU = gpu.Traits{GPU: true, ComputeUnits: 1, GroupSize: gpu.LeastGroupSize, LocalMemory: gpu.LeastLocalMemory}
	LargeGPU = gpu.Traits{GPU: true, ComputeUnits: 1, GroupSize: gpu.H100.GroupSize, LocalMemory: gpu.H100.LocalMemory}
)

// CompileForGPUs checks that the programs which `programs` returns for a device compile for it. On a GPU that is the
// GPU itself. Elsewhere it is an H100, with clang. With the makers' compilers it also assembles that program for other
// cards of NVIDIA's, and compiles for AMD's and Intel's GPUs, within their local memory.
//
// .ci/compilers runs the tests whose names end in ForGPUs.
func CompileForGPUs(t *testing.T, programs func(gpu.Traits) []gpu.Source) {
	t.Helper()
	if !strings.HasSuffix(t.Name(), "ForGPUs") {
		t.Fatal("the test's name must end in ForGPUs")
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Error(err)
		}
	}
	if Runtime() == "gpu" {
		d := Device(t)
		for _, source := range programs(d.Traits()) {
			_, err := d.Program(source)
			check(err)
		}
		return
	}
	for _, source := range programs(gpu.H100) {
		check(compileForNVIDIA(t.Context(), t.TempDir(), source, gpu.H100))
	}
	if !hasMakersCompilers() {
		return
	}
	beforeHopper := gpu.H100
	beforeHopper.HopperPTX = false
	for _, source := range programs(beforeHopper) {
		check(compileForNVIDIA(t.Context(), t.TempDir(), source, beforeHopper))
	}
	small := programs(SmallGPU)
	for _, source := range small {
		check(compileForOthers(t.Context(), t.TempDir(), source, SmallGPU))
	}
	for _, source := range programs(LargeGPU) {
		if !slices.ContainsFunc(small, func(done gpu.Source) bool { return reflect.DeepEqual(done, source) }) {
			check(compileForOthers(t.Context(), t.TempDir(), source, LargeGPU))
		}
	}
}

// The cards that programs are compiled for. NVIDIA's are one of each generation that gets the inline PTX.
var (
	voltaTargets  = []string{"sm_70", "sm_80"}
	hopperTargets = []string{"sm_90", "sm_100", "sm_120"}
	amdTargets    = []string{"gfx1030", "gfx90a"}
	intelTargets  = []string{"tgllp"}
)

// Where Debian keeps the built-in functions of OpenCL C for clang.
const (
	nvidiaBuiltins = "/usr/lib/clc/nvptx64--nvidiacl.bc"
	amdBuiltins    = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
)

var clangFlags = []string{"-x", "cl", "-cl-std=CL1.2", "-Wall", "-Werror", "-Wno-unused-function", "-Wno-pass-failed", "-S"}

func compileForNVIDIA(ctx context.Context, folder string, source gpu.Source, device gpu.Traits) error {
	file, err := writeSource(folder, source, device)
	if err != nil {
		return err
	}
	ptx := filepath.Join(folder, "program.ptx")
	flags := slices.Concat(clangFlags, []string{"-target", "nvptx64-nvidia-nvcl", "-o", ptx, file})
	if !hasMakersCompilers() {
		return runTool(ctx, "clang", flags...)
	}
	// clang copies inline PTX unread, so only the assembler can find a mistake in it.
	targets, version := voltaTargets, "+ptx64"
	if device.HopperPTX {
		targets, version = hopperTargets, "+ptx78"
	}
	flags = append(flags, "-O3", "-march="+targets[0], "-Xclang", "-target-feature", "-Xclang", version,
		"-Xclang", "-mlink-builtin-bitcode", "-Xclang", nvidiaBuiltins, "-Wno-linker-warnings")
	if err := runTool(ctx, "clang-19", flags...); err != nil {
		return err
	}
	return forEach(targets, func(target string) error { return runTool(ctx, "ptxas", "-arch="+target, "-o", os.DevNull, ptx) })
}

func compileForOthers(ctx context.Context, folder string, source gpu.Source, device gpu.Traits) error {
	file, err := writeSource(folder, source, device)
	if err != nil {
		return err
	}
	return errors.Join(
		forEach(amdTargets, func(target string) error { return compileForAMD(ctx, file, target, device.LocalMemory) }),
		forEach(intelTargets, func(target string) error {
			return runTool(ctx, "ocloc", "compile", "-file", file, "-device", target, "-options", "-cl-std=CL1.2", "-out_dir", folder)
		}))
}

// localMemoryOfKernel matches the two lines of AMD's assembly that give a kernel's name and its bytes of local memory.
var localMemoryOfKernel = regexp.MustCompile(`\.amdhsa_kernel (\w+)\s+\.amdhsa_group_segment_fixed_size (\d+)`)

func compileForAMD(ctx context.Context, file, target string, localMemory int) error {
	output := file + "." + target
	err := runTool(ctx, "clang-19", slices.Concat(clangFlags, []string{
		"-O3", "-target", "amdgcn-amd-amdhsa", "-mcpu=" + target, "-mcode-object-version=4",
		"--rocm-device-lib-path=" + amdBuiltins, "-o", output, file,
	})...)
	if err != nil {
		return err
	}
	assembly, err := os.ReadFile(output)
	kernels := localMemoryOfKernel.FindAllStringSubmatch(string(assembly), -1)
	if len(kernels) == 0 {
		return errors.Join(errors.New("the assembly for "+target+" has no kernel"), err)
	}
	for _, kernel := range kernels {
		if size, _ := strconv.Atoi(kernel[2]); size > localMemory {
			return fmt.Errorf("%s takes %d bytes of local memory on %s, and its tuning is for %d", kernel[1], size, target, localMemory)
		}
	}
	return nil
}

func writeSource(folder string, source gpu.Source, device gpu.Traits) (file string, err error) {
	text, err := source.Join(device)
	if err != nil {
		return "", err
	}
	file = filepath.Join(folder, "program.cl")
	return file, os.WriteFile(file, []byte(text), 0o600)
}

func forEach(targets []string, compile func(target string) error) error {
	var group errgroup.Group
	for _, target := range targets {
		group.Go(func() error { return compile(target) })
	}
	return group.Wait()
}

func runTool(ctx context.Context, tool string, args ...string) error {
	if output, err := exec.CommandContext(ctx, tool, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", tool, strings.Join(args, " "), err, output)
	}
	return nil
}
