package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
)

// npyFile returns the file that NumPy writes for an array.
func npyFile[K any](descr, shape string, data ...K) []byte {
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr, shape)
	order := map[bool]binary.ByteOrder{false: binary.LittleEndian, true: binary.BigEndian}[descr[0] == '>']
	file, _ := binary.Append(fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n", text), order, data)
	return file
}

func inFortranOrder(file []byte) []byte {
	return []byte(strings.NewReplacer("False", "True", "\n", " \n").Replace(string(file[:128])) + string(file[128:]))
}

func TestSortArrays(t *testing.T) {
	t.Chdir(t.TempDir())
	nan, inf := math.NaN(), math.Inf(1)
	floats := npyFile(">f8", "(2, 4)", nan, 2, inf, -1, 0, nan, nan, -inf)
	long := input.Make[int32](input.Uniform, 600_000, 1)
	sortedHalves := slices.Concat(slices.Sorted(slices.Values(long[:300_000])), slices.Sorted(slices.Values(long[300_000:])))
	sortedThrees := slices.Clone(long)
	for row := range slices.Chunk(sortedThrees, 3) {
		slices.Sort(row)
	}
	for _, test := range []struct {
		flags    string
		in, want []byte
	}{
		{"", floats, npyFile(">f8", "(2, 4)", -1, 2, inf, nan, -inf, 0, nan, nan)},
		{"--device " + gputest.Number(gputest.Device(t)), floats, npyFile(">f8", "(2, 4)", -1, 2, inf, nan, -inf, 0, nan, nan)},
		{"-r --type float64", floats, npyFile(">f8", "(2, 4)", inf, 2, -1, nan, 0, -inf, nan, nan)},
		{"--top 2", floats, npyFile(">f8", "(2, 2)", -1, 2, -inf, 0)},
		{"--top 0", floats, npyFile[float64](">f8", "(2, 0)")},
		{"--top 9", npyFile[int8]("|i1", "(3,)", 1, -2, 0), npyFile[int8]("|i1", "(3,)", -2, 0, 1)},
		{"", npyFile[uint16]("<u2", "(3, 1)", 3, 2, 1), npyFile[uint16]("<u2", "(3, 1)", 3, 2, 1)},
		{"", npyFile[uint16]("<u2", "(0, 5)"), npyFile[uint16]("<u2", "(0, 5)")},
		{"", inFortranOrder(npyFile[int8]("|i1", "(1, 2)", 2, 1)), inFortranOrder(npyFile[int8]("|i1", "(1, 2)", 1, 2))},
		{"-S 1MB", npyFile(">i4", "(2, 300000)", long...), npyFile(">i4", "(2, 300000)", sortedHalves...)},
		{"-S 1MB --top 1", npyFile("<i4", "(2, 300000)", long...), npyFile("<i4", "(2, 1)", sortedHalves[0], sortedHalves[300_000])},
		{"-S 1MB", npyFile("<i4", "(2, 100000, 3)", long...), npyFile("<i4", "(2, 100000, 3)", sortedThrees...)},
	} {
		overwrite(t, "in", test.in)
		got, _ := blocksort(t, cli.Done, strings.Fields("sort --device host in "+test.flags)...)
		wantSame(t, fmt.Sprintf("%.70q %s", test.in, test.flags), []byte(got), test.want)
	}
}

func TestSortRefusesArrays(t *testing.T) {
	t.Chdir(t.TempDir())
	good := npyFile[int32]("<i4", "(2, 2)", 4, 3, 2, 1)
	for _, test := range []struct {
		flags  string
		in     []byte
		status cli.Status
		want   string
	}{
		{"--type uint32", good, cli.Trouble, "int32, not uint32"},
		{"--type int32 --record-size 8", good, cli.Trouble, "--record-size"},
		{"--lines", good, cli.Trouble, "leave out --lines"},
		{"in", good, cli.Trouble, "only input"},
		{"", inFortranOrder(good), cli.Trouble, "fortran_order"},
		{"", npyFile[uint16]("<f2", "(1,)", 1), cli.Trouble, "float16"},
		{"", npyFile[int32]("<i4", "()", 1), cli.Trouble, "no axis"},
		{"", slices.Concat(good, good), cli.Trouble, "more data after"},
		{"", good[:len(good)-3], cli.Damaged, "lacks 3 bytes"},
		{"", good[:50], cli.Damaged, "damaged .npy header"},
	} {
		overwrite(t, "in", test.in)
		_, stderr := blocksort(t, test.status, strings.Fields("sort --device host in --force -o in "+test.flags)...)
		wantText(t, stderr, test.want)
		wantFileToHold(t, "in", test.in)
		if stdout, _ := blocksort(t, test.status, strings.Fields("sort --device host in "+test.flags)...); stdout != "" {
			t.Errorf("%q was written before the refusal %q", stdout, test.want)
		}
	}
}

func TestNumPyAgrees(t *testing.T) {
	if !gputest.Full() {
		t.Skip("it needs NumPy; BLOCKSORT_TEST_FULL=1 runs it")
	}
	c := exec.CommandContext(t.Context(), "/usr/bin/python3", "testdata/numpy_agrees.py", cmdtest.Build(t, "blocksort"))
	if output, err := c.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
