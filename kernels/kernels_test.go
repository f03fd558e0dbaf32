package kernels_test

import (
	"io/fs"
	"maps"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	decoder "github.com/blocksort/blocksort/internal/bz/decode/device"
	encoder "github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/device/bwt"
	"github.com/blocksort/blocksort/internal/bz/encode/device/entropy"
	"github.com/blocksort/blocksort/internal/gpu"
	search "github.com/blocksort/blocksort/internal/search/device"
	"github.com/blocksort/blocksort/kernels"
)

// sortMacros has a value for each macro that a file of common or sorting needs.
var sortMacros = map[string]any{
	"DEVICE_SCAN_GROUP_SIZE": 256, "DEVICE_SCAN_PER_ITEM": 4,
	"TOP_GROUP_SIZE": 256, "TOP_PER_ITEM": 16, "TOP_FEW_LONGEST_TILE": 1024,
	"STRING_LENGTH_BITS": 4, "SHORT_TIE_GROUP_SIZE": 32, "MOST_TIE_ROUNDS": 8,
	"KEY": "uint", "SURVEY_GROUP_SIZE": 256,
	"SWEEP_GROUP_SIZE": 256, "SWEEP_PER_ITEM": 4, "SWEEP_PARTS": 2, "SWEEP_TILES_AHEAD": 1,
	"DIGIT_COUNT_PER_ITEM": 4, "DIGIT_COUNT_TABLES": 8,
	"MSD_DIGIT_BITS": 7, "MSD_COUNT_GROUP_SIZE": 256, "MSD_COUNT_PER_ITEM": 4,
	"MSD_PARTITION_GROUP_SIZE": 256, "MSD_PARTITION_PER_ITEM": 4,
	"MSD_FINISH_GROUP_SIZE": 256, "MSD_FINISH_PER_ITEM": 9, "MSD_BINS_PER_ITEM": 5, "MSD_BUCKETS_AHEAD": 1, "MSD_STORED": "ushort",
	"RUN_WORD": "ulong", "LOCAL_SORT_GROUP_SIZE": 256, "LOCAL_SORT_PER_ITEM": 9, "LOCAL_SORT_BINS_PER_ITEM": 3,
	"LEVEL_GROUP_SIZE": 256, "LEVEL_PER_ITEM": 9, "LEVEL_MOST_WAYS": 128, "LEVEL_TILES_AHEAD": 1,
	"SAMPLE_TILES_PER_BLOCK": 16, "FINISH_TILES_AHEAD": 1, "GUIDES": 32, "SAMPLE_LIST_GROUP_SIZE": 64, "GUIDED_FROM": 6, "MERGE_PER_ITEM": 4,
	"PACKED_GROUP_SIZE": 256, "SEGMENT_CLASSES": 5, "TINY_GROUP_SIZE": 32, "TINY_LENGTH": 4, "PACKED_PER_ITEM": 4,
	"SORT_ENTRY_BYTES": 8, "BITONIC_DEGREE": 3, "BITONIC_TILE": 1024, "ROUND_GROUP_SIZE": 256, "ROUND_PER_ITEM": 4,
	"BUCKET_SLICE_LENGTH": 256, "BUCKET_SLICES_PER_PACKER": 128, "BUCKET_CACHE_BITS": 9,
}

// allMacros adds the macros of the other programs. A name that had two values would mean two things.
func allMacros(t *testing.T) map[string]any {
	all := maps.Clone(sortMacros)
	for _, source := range []gpu.Source{
		decoder.TuningOf(gpu.H100).Source(),
		encoder.TuningOf(gpu.H100).Source(),
		bwt.Source(gpu.H100),
		entropy.Source(),
		search.Source,
	} {
		for name, value := range source.Defines {
			if other, taken := all[name]; taken && other != value {
				t.Errorf("one program defines %s as %v, and another as %v", name, other, value)
			}
			all[name] = value
		}
	}
	return all
}

// allFiles returns the name and the text of each kernel file.
func allFiles(t *testing.T) (names []string, texts map[string]string) {
	texts = map[string]string{}
	err := fs.WalkDir(kernels.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := kernels.FS.ReadFile(name)
		names = append(names, name)
		texts[name] = string(text)
		return err
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d files, and the error %v", len(names), err)
	}
	return names, texts
}

// checkSyntax compiles the portable and the NVIDIA form of a source. A macro that is redefined is an error, and so is
// one that an #if uses and nothing defines.
func checkSyntax(t *testing.T, source gpu.Source) {
	t.Helper()
	for device, target := range map[gpu.Traits]string{{}: "spir64", gpu.H100: "nvptx64-nvidia-nvcl"} {
		text, err := source.Join(device)
		if err != nil {
			t.Fatal(err)
		}
		clang := exec.CommandContext(t.Context(), "clang", "-target", target, "-cl-std=CL1.2", "-fsyntax-only",
			"-Wall", "-Wundef", "-Werror", "-Wno-unused-function", "-x", "cl", "-")
		clang.Stdin = strings.NewReader(text)
		if output, err := clang.CombinedOutput(); err != nil {
			t.Errorf("clang for %s: %v\n%s", target, err, output)
		}
	}
}

func TestEachFileBuildsWithWhatItDeclares(t *testing.T) {
	macros := allMacros(t)
	names, _ := allFiles(t)
	needs := regexp.MustCompile(`(?m)^// Needs: (.*)`)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			withIncludes, err := gpu.Source{Defines: macros, Files: []string{name}}.Join(gpu.Traits{})
			if err != nil {
				t.Fatal(err)
			}
			declared := map[string]any{}
			for _, line := range needs.FindAllStringSubmatch(withIncludes, -1) {
				for macro := range strings.SplitSeq(line[1], ", ") {
					declared[macro] = macros[macro]
				}
			}
			checkSyntax(t, gpu.Source{Defines: declared, Files: []string{name}})
		})
	}
}

func TestAllFilesBuildTogether(t *testing.T) {
	names, texts := allFiles(t)
	macros := allMacros(t)
	checkSyntax(t, gpu.Source{Defines: macros, Files: names})

	// These optional macros switch on the other halves of some files. The first is only for keys without values.
	macros["LEVEL_BANK_PER_LANE"] = 1
	checkSyntax(t, gpu.Source{Defines: macros, Files: names})
	delete(macros, "LEVEL_BANK_PER_LANE")
	maps.Copy(macros, map[string]any{"MANTISSA_BITS": 23, "STABLE": 1, "SWEEP_LOOK_BACK": 2, "VALUE_WORD": "uint", "VALUE_WORDS": 3})
	checkSyntax(t, gpu.Source{Defines: macros, Files: names})

	// The compiler accepts a second definition of a macro if its text is the same.
	definition, definedIn := regexp.MustCompile(`(?m)^#define (\w+)`), map[string]string{}
	for _, name := range names {
		for _, match := range definition.FindAllStringSubmatch(texts[name], -1) {
			if other, ok := definedIn[match[1]]; ok && other != name {
				t.Errorf("%s and %s both define %s", other, name, match[1])
			}
			definedIn[match[1]] = name
		}
	}
}

// Mesa 25.0 miscompiles s = f(s, ...) in an unrolled loop, where f builds a new struct from the one that it is given.
// The other runtimes do not show this, so the test looks for any function that takes and returns the same struct.
func TestNoFunctionTakesAndReturnsTheSameStruct(t *testing.T) {
	names, texts := allFiles(t)
	isStruct := map[string]bool{}
	for _, text := range texts {
		for _, match := range regexp.MustCompile(`(?m)^} (\w+);`).FindAllStringSubmatch(text, -1) {
			isStruct[match[1]] = true
		}
	}
	const onlyForNumbers = "midpoint" // it is not defined where an Entry is a struct
	function := regexp.MustCompile(`(?m)^INLINE (\w+)\s+(\w+)\(([^)]*)\)`)
	for _, name := range names {
		for _, match := range function.FindAllStringSubmatch(texts[name], -1) {
			result, function, parameters := match[1], match[2], match[3]
			if isStruct[result] && function != onlyForNumbers && regexp.MustCompile(`\b`+result+` \w`).MatchString(parameters) {
				t.Errorf("%s: %s takes and returns a %s; change it through a pointer", name, function, result)
			}
		}
	}
}

// Mesa 25.0 aborts the process on a loop hint before a do-while loop whose test has a branch.
func TestNoDoWhileLoopHasAPragma(t *testing.T) {
	names, texts := allFiles(t)
	hinted := regexp.MustCompile(`(#pragma unroll.*|UNROLL\w*)\s+do \{`)
	for _, name := range names {
		if hinted.MatchString(texts[name]) {
			t.Errorf("%s has a pragma before a do-while loop; use KEEP_ROLLED", name)
		}
	}
}
