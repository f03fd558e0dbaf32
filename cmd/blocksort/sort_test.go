package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
)

// unsortedFile writes random bytes to the file "in", in a new working directory.
func unsortedFile(t *testing.T, size int) []byte {
	t.Chdir(t.TempDir())
	data := input.Make[byte](input.Uniform, size, 1)
	if err := os.WriteFile("in", data, 0o600); err != nil {
		t.Fatal(err)
	}
	return data
}

func wantFileToHold(t *testing.T, name string, want []byte) {
	t.Helper()
	if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s has the wrong bytes, or the error %v", name, err)
	}
}

func sortedRecords(data []byte, size int, key func(record []byte) int64) []byte {
	return slices.Concat(slices.SortedStableFunc(slices.Chunk(data, size), func(a, b []byte) int { return cmp.Compare(key(a), key(b)) })...)
}

func TestSortFiles(t *testing.T) {
	device := "--device " + gputest.Number(gputest.Device(t))
	for _, where := range []string{"--device host", device, device + " --memory 64KiB"} {
		for _, size := range []int{0, 280_000} {
			data := unsortedFile(t, size)
			blocksort(t, cli.Done, strings.Fields("sort --type int16 --record-size 7 --key-offset 5 -r in -o out "+where)...)
			wantFileToHold(t, "out", sortedRecords(data, 7, func(r []byte) int64 { return -int64(int16(binary.LittleEndian.Uint16(r[5:]))) }))
			wantFileToHold(t, "in", data)

			blocksort(t, cli.Done, strings.Fields("sort --type int64 in -fo in "+where)...)
			wantFileToHold(t, "in", sortedRecords(data, 8, func(r []byte) int64 { return int64(binary.LittleEndian.Uint64(r)) }))
		}
	}
}

func TestSortBySeveralKeys(t *testing.T) {
	data := unsortedFile(t, 1_200_000)
	key := func(r []byte) int64 { return -int64(int8(r[5]))<<16 + int64(binary.LittleEndian.Uint16(r[1:])) }
	const command = "sort --record-size 6 -k int8:5:desc --key uint16:1:asc "
	for _, flags := range []string{"--device host", "--device host -S 1MB", "--device " + gputest.Number(gputest.Device(t))} {
		stdout, _ := blocksort(t, cli.Done, strings.Fields(command+flags+" in")...)
		wantSame(t, flags, []byte(stdout), sortedRecords(data, 6, key))
	}
	stdout, _ := blocksort(t, cli.Done, strings.Fields(command+"--device host -r --top 1000 in in")...)
	wantSame(t, "--top", []byte(stdout), sortedRecords(slices.Concat(data, data), 6, func(r []byte) int64 { return -key(r) })[:6000])
}

func wantSame(t *testing.T, what string, got, want []byte) {
	t.Helper()
	if bytes.Equal(got, want) {
		return
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	from := max(0, same-20)
	t.Errorf("%s: %d bytes, want %d; from byte %d they are %.60q, want %.60q", what, len(got), len(want), from, got[from:], want[from:])
}

func TestSortKeepsTheOrderOfFloatsThatTie(t *testing.T) {
	sortTies(t, math.Float32frombits(0x7f800001))
	sortTies(t, math.Float64frombits(0x7ff0000000000001))
}

func sortTies[K float32 | float64](t *testing.T, signalling K) {
	kinds := []K{0, K(math.Copysign(0, -1)), K(math.NaN()), K(math.Copysign(math.NaN(), -1)), signalling, 1, -1}
	var keys []K
	for _, pick := range unsortedFile(t, 5000) {
		keys = append(keys, kinds[int(pick)%len(kinds)])
	}
	overwrite(t, "in", gpu.Bytes(keys))
	for flag, direction := range map[string]int{"": 1, "-r": -1} {
		want := slices.SortedStableFunc(slices.Values(keys), func(a, b K) int { return direction * cmp.Compare(a, b) })
		for _, device := range []string{"host", gputest.Number(gputest.Device(t))} {
			blocksort(t, cli.Done, strings.Fields(fmt.Sprintf("sort --type %T in -fo out --device %s %s", K(0), device, flag))...)
			wantFileToHold(t, "out", gpu.Bytes(want))
		}
	}
}

func TestSortRefusesFilesWithAFormat(t *testing.T) {
	var npz bytes.Buffer
	zipper := zip.NewWriter(&npz)
	if _, err := zipper.Create("arr_0.npy"); err != nil || zipper.Close() != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for kind, data := range map[string][]byte{".npz": npz.Bytes(), "bzip2": threeBlocks()} {
		overwrite(t, "in", data)
		_, stderr := blocksort(t, cli.Trouble, strings.Fields("sort --device host --type uint8 in -fo in")...)
		wantText(t, stderr, kind)
		wantFileToHold(t, "in", data)
	}
	for _, raw := range []string{"\x93NUM", "PK\x03\x04", "BZh9"} { // raw keys may start so by chance
		overwrite(t, "in", []byte(raw))
		blocksort(t, cli.Done, strings.Fields("sort --device host --type uint8 in -fo in")...)
	}
}

func TestSortTakesTheLastOfARepeatedFlag(t *testing.T) {
	data := unsortedFile(t, 100)
	blocksort(t, cli.Done, strings.Fields("sort --type int64 --type uint8 --record-size 3 --record-size 2 --key-offset 1 --key-offset 1 in -o x -o out")...)
	wantFileToHold(t, "out", sortedRecords(data, 2, func(r []byte) int64 { return int64(r[1]) }))
}

func TestSortHasHelp(t *testing.T) {
	for _, line := range []string{"sort -h", "sort --lines -th --help"} {
		stdout, _ := blocksort(t, cli.Done, strings.Fields(line)...)
		wantText(t, stdout, "no locales")
	}
}

func TestSortWarnsThatAnOutputIsNotCompressed(t *testing.T) {
	t.Chdir(t.TempDir())
	overwrite(t, "in", []byte("\n"))
	for out, kind := range map[string]string{"a.bz2": "--type=uint8", "a.zst": "--type=uint8", "a.gz": "--lines", "a.xz": "--lines"} {
		_, stderr := blocksort(t, cli.Done, "sort", "--device=host", kind, "in", "-o", out)
		wantText(t, stderr, out+": warning")
		wantFileToHold(t, out, []byte("\n"))
	}
}

func TestSortRefusesMistakes(t *testing.T) {
	data := unsortedFile(t, 100)
	for line, want := range map[string]string{
		"in -o out":                                                    "--type",
		"in --type uint32 --output=":                                   "--output",
		"in -o out --type uint64":                                      "4 would be left over",
		"in -o out --type uint8 --record-size 0":                       "does not fit",
		"in -o out --type uint32 --key-offset 1":                       "does not fit",
		"in -o out --type uint32 --strategy best":                      "--strategy",
		"in -o out --type uint32 --strategy p2p":                       "name one with --device",
		"in -o in --type uint32":                                       "--force",
		"in -fo . --type uint32":                                       "not a regular file",
		". -o out --type uint32":                                       "is a folder",
		"missing -o out --type uint32":                                 "missing",
		"in missing -o out --lines":                                    "missing",
		"in -o out --record-size 4":                                    "--type",
		"in -o out -k 2,2":                                             "need --lines",
		"in -o out -k int3:0":                                          "int32",
		"in -o out -k int8:0:down":                                     ":desc",
		"in -o out -k int8:0 -k int8:1":                                "--record-size",
		"in -o out -k int8:0 --type int8":                              "leave out --type",
		"in -o out -k int8:0 -k int16:3 --record-size 4":               "does not fit",
		"in -o out -k int8:0 -k int8:1 --record-size 2 --strategy p2p": "one key",
		"in -o out --type uint8 -u":                                    "needs --lines",
		"in -o out --lines --type uint8":                               "does not go with --lines",
		"in -o out --lines -f":                                         "--force",
		"in -rh --lines":                                               "sizes such as 2K",
		"in --lines -rfo out":                                          "--force",
		"in -o out --lines -k2,2f":                                     "ignoring case",
		"in -o out --lines -k2V":                                       "version order",
		"in -o out --lines -k2x":                                       "x is no option",
		"in -o out --lines -k0":                                        "count from 1",
		"in -o out --lines -k1.0":                                      "count from 1",
		"in -o out --lines -k1,2,3":                                    "FIELD",
		"in -o out --lines -t\\t":                                      "a tab is",
		"in -o out --lines --top -1":                                   "negative",
		"in -o out --lines -S 1024":                                    "at least 1.0 MB",
		"in -o out --lines -S 50%":                                     "want a size",
		"in -o out --lines -T nowhere":                                 "nowhere",
		"in -o out --lines -T in":                                      "not a folder",
		"in -o out --type uint8 --record-size 4 --key-offset 0 --key-offset 2": "several keys",
		"in -o nowhere/out --type uint32":                                      "nowhere/out",
	} {
		_, stderr := blocksort(t, cli.Trouble, strings.Fields("sort --device host "+line)...)
		wantText(t, stderr, want)
	}
	wantFileToHold(t, "in", data)
	if files, err := os.ReadDir("."); err != nil || len(files) != 1 {
		t.Errorf("the folder holds %v, or the error %v", files, err)
	}
}
