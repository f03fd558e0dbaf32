package gputest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/gpu"
)

// HasMakersCompilers reports whether .ci/compilers has provided the tools that make code for real GPUs.
func HasMakersCompilers() bool { return os.Getenv("BLOCKSORT_TEST_COMPILERS") != "" }

// CompileForNVIDIA checks that a program compiles in the form that NVIDIA's cards get. Without a GPU it uses clang, and
// with the makers' compilers also NVIDIA's assembler.
func CompileForNVIDIA(t testing.TB, source gpu.Source) {
	t.Helper()
	var err error
	if Runtime() == "gpu" {
		_, err = Device(t).Program(source)
	} else {
		err = compileForNVIDIA(t.Context(), t.TempDir(), source)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// CompilePortable checks that a program compiles for AMD's and Intel's GPUs, and fits the least local memory that the
// library accepts. It needs the makers' compilers.
func CompilePortable(t testing.TB, source gpu.Source) {
	t.Helper()
	if err := compilePortable(t.Context(), t.TempDir(), source); err != nil {
		t.Fatal(err)
	}
}

// The cards that programs are compiled for. NVIDIA's are one of each generation that gets the inline PTX.
var (
	nvidiaTargets = []string{"sm_70", "sm_80", "sm_90", "sm_100", "sm_120"}
	amdTargets    = []string{"gfx1030", "gfx90a"}
	intelTargets  = []string{"tgllp"}
)

// Where Debian keeps the built-in functions of OpenCL C for clang.
const (
	nvidiaBuiltins = "/usr/lib/clc/nvptx64--nvidiacl.bc"
	amdBuiltins    = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
)

var clangFlags = []string{"-x", "cl", "-cl-std=CL1.2", "-Wall", "-Werror", "-Wno-unused-function", "-Wno-pass-failed", "-S"}

func compileForNVIDIA(ctx context.Context, folder string, source gpu.Source) error {
	file, err := writeSource(folder, source, gpu.NVIDIA)
	if err != nil {
		return err
	}
	ptx := filepath.Join(folder, "program.ptx")
	flags := slices.Concat(clangFlags, []string{"-target", "nvptx64-nvidia-nvcl", "-o", ptx, file})
	if !HasMakersCompilers() {
		return runTool(ctx, "clang", flags...)
	}
	// clang copies inline PTX unread, so only the assembler can find a mistake in it.
	flags = append(flags, "-O3", "-march=sm_70", "-Xclang", "-target-feature", "-Xclang", "+ptx64",
		"-Xclang", "-mlink-builtin-bitcode", "-Xclang", nvidiaBuiltins, "-Wno-linker-warnings")
	if err := runTool(ctx, "clang-19", flags...); err != nil {
		return err
	}
	return forEach(nvidiaTargets, func(target string) error { return runTool(ctx, "ptxas", "-arch="+target, "-o", os.DevNull, ptx) })
}

func compilePortable(ctx context.Context, folder string, source gpu.Source) error {
	file, err := writeSource(folder, source, gpu.GPU)
	if err != nil {
		return err
	}
	return errors.Join(
		forEach(amdTargets, func(target string) error { return compileForAMD(ctx, file, target) }),
		forEach(intelTargets, func(target string) error {
			return runTool(ctx, "ocloc", "compile", "-file", file, "-device", target, "-options", "-cl-std=CL1.2", "-out_dir", folder)
		}))
}

// localMemoryOfKernel matches the two lines of AMD's assembly that give a kernel's name and its bytes of local memory.
var localMemoryOfKernel = regexp.MustCompile(`\.amdhsa_kernel (\w+)\s+\.amdhsa_group_segment_fixed_size (\d+)`)

func compileForAMD(ctx context.Context, file, target string) error {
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
		if size, _ := strconv.Atoi(kernel[2]); size > gpu.LeastLocalMemory {
			return fmt.Errorf("%s takes %d bytes of local memory on %s, and a device may have only %d", kernel[1], size, target, gpu.LeastLocalMemory)
		}
	}
	return nil
}

func writeSource(folder string, source gpu.Source, class gpu.Class) (file string, err error) {
	text, err := source.Join(class)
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
