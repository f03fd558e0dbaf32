//go:build linux

package main

import (
	"bytes"
	"compress/bzip2"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// gnuFlags has one set of GNU sort's flags on each line. An underscore stands for a space.
const gnuFlags = `
-r
-u
-s
-z
-n
-b
-ru
-rn
-nu
-ns
-nrs
-bu
-zu -k2
-z -k2,2n
-k2
-k2,2
-k2,2 -r
-k2,2 -s
-k2,2 -u
-k2,2 -ru
-k2b,2 -r
-k2,2n -r
-k2,2 -nr
-k2,2r -k1,1 -n
-k1r -s
-k1.2,1.3
-k2.2,3.1b -s
-k2.2b,2.0 -s
-b -k2.2,2.4 -s
-k3,2 -s
-k2.9,1.20 -s
-k1.2,1.3n -s
-k99999999999999999999,99999999999999999999.99999999999999999999 -r
-t, -k2
-t, -k2,2 -s
-t, -k2,3 -u
-t, -k3,3nr -k1,1
-t, -k2.2,2.5 -s
-t; -k2,2n -s
-t_ -k2,2 -s
-t. -k1,1n -k2,2n
-t- -k2,2n -u
-t\0 -k2,2 -s
--field-separator=, --key=2,2 --numeric-sort --reverse --stable --ignore-leading-blanks
--unique --zero-terminated`

// oddText returns seeded text with empty lines, zero bytes, CRLF, odd numbers and no final newline.
func oddText(seed uint64, size int, extra ...string) []byte {
	words := append([]string{"\n", "\n", "\n", "\n", "\r\n", " ", " ", " ", "  ", "\t", ",", ",", ";", "\x00", "a", "A", "ab", "é", "\xff",
		"-", "+", ".", "0", "1", "9", "10", "-1", "2.50", "1e3"}, extra...)
	random := rand.New(rand.NewPCG(seed, 0))
	var text []byte
	for len(text) < size {
		text = append(text, words[random.IntN(len(words))]...)
	}
	return append(text, 'z')
}

// shortNumbers returns lines whose numbers all fit a float.
func shortNumbers() (text []byte) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		text = fmt.Appendf(text, "%d %.*f,%03d,%g\n", random.IntN(20)-5, random.IntN(3), random.NormFloat64(), random.IntN(50), float32(random.IntN(99))/8)
	}
	return text
}

// spreadsheets returns one table in the ways in which Windows and spreadsheets save it.
func spreadsheets() map[string][]byte {
	const table = "name,city,price\nZoë,\"Oslo, NO\",12.50\n\nal,Köln,\"1,200.00\"\nAl,\"two\nlines\",-3\n,,\nbo,Rome,7\nal,Köln,€5\nbo,Rome,7"
	crlf := strings.ReplaceAll(table, "\n", "\r\n")
	return map[string][]byte{
		"crlf": []byte(crlf + "\r\n"), "crlf-open": []byte(crlf), "cr": []byte(strings.ReplaceAll(table, "\n", "\r")),
		"bom": []byte("\ufeff" + crlf), "utf16": gpu.Bytes(utf16.Encode([]rune("\ufeff" + crlf + "\r\n"))), "ctrl-z": []byte(crlf + "\r\n\x1a"),
		"semicolons": []byte(strings.NewReplacer(",", ";", ".", ",", "ë", "\xeb", "ö", "\xf6").Replace("sep=,\r\n" + crlf)),
		"tabs":       []byte(strings.ReplaceAll(crlf, ",", "\t")),
	}
}

func flagSets(sets string) (all [][]string) {
	for line := range strings.SplitSeq(sets, "\n") {
		flags := strings.Fields(line)
		for i := range flags {
			flags[i] = strings.ReplaceAll(flags[i], "_", " ")
		}
		all = append(all, flags)
	}
	return all
}

func gnuSort(t *testing.T, args ...string) []byte {
	t.Helper()
	c := exec.CommandContext(t.Context(), "sort", args...)
	c.Env = append(os.Environ(), "LC_ALL=C")
	out, err := c.Output()
	if err != nil {
		t.Fatalf("sort %q: %v", args, err)
	}
	return out
}

// wantSameAsGNUSort runs GNU sort, and then ours with each of some sets of further flags.
func wantSameAsGNUSort(t *testing.T, args []string, ours ...string) {
	t.Helper()
	want := gnuSort(t, args...)
	for _, more := range ours {
		all := slices.Concat([]string{"sort", "--lines"}, strings.Fields(more), args)
		got, _ := blocksort(t, cli.Done, all...)
		wantSame(t, fmt.Sprintf("%q", all), []byte(got), want)
	}
}

func TestLinesFlagByFlag(t *testing.T) {
	t.Chdir(t.TempDir())
	texts := spreadsheets()
	texts["odd"], texts["short"], texts["empty"] = oddText(1, 20_000, "12345678901234567890"), shortNumbers(), nil
	for name, text := range texts {
		overwrite(t, name, text)
	}
	for _, flags := range flagSets(gnuFlags) {
		for _, files := range []string{"odd", "short", "crlf-open empty cr bom utf16 ctrl-z semicolons tabs crlf"} {
			wantSameAsGNUSort(t, slices.Concat(flags, strings.Fields(files)), "--device host")
		}
	}
	wantSameAsGNUSort(t, []string{"empty"}, "--device host")
}

func TestLinesBeyondMemoryAndOnADevice(t *testing.T) {
	t.Chdir(t.TempDir())
	overwrite(t, "odd", oddText(2, 300_000, "12345678901234567890"))
	overwrite(t, "long", slices.Concat(bytes.Repeat([]byte("a 1,"), 400_000), []byte("\n"), oddText(3, 1000)))
	for _, flags := range flagSets("\n-u -k2,2\n-t, -k2,2nr -s") {
		wantSameAsGNUSort(t, append(flags, "odd", "long"), "--device host -S 1MB", "--device "+gputest.Number(gputest.Device(t)))
	}
}

// The corpus is in the folder $BLOCKSORT_CORPUS, if that is set.
func TestLinesFlagByFlagOnLargeFiles(t *testing.T) {
	if !gputest.Full() {
		t.Skip("it takes minutes; BLOCKSORT_TEST_FULL=1 runs it")
	}
	texts := map[string][]byte{
		"long": slices.Concat(oddText(4, 2_000_000), bytes.Repeat([]byte("x 12"), 25_000_000), oddText(5, 2_000_000)),
	}
	if corpus := os.Getenv("BLOCKSORT_CORPUS"); corpus != "" {
		for _, name := range []string{"text", "tables", "dna", "source", "binary"} {
			var err error
			if texts[name], err = os.ReadFile(filepath.Join(corpus, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	gnuHasFault := string(gnuSort(t, "-n", writeFile(t, "euro", []byte(euroInANumber)))) != euroInANumber
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			if gnuHasFault {
				text = bytes.ReplaceAll(text, []byte{0x80}, []byte{0x81})
			}
			file := writeFile(t, name, text)
			for _, flags := range flagSets(gnuFlags) {
				wantSameAsGNUSort(t, append(flags, file), "--device host", "--device host -S 10MB")
			}
		})
	}
}

// euroInANumber is in numeric order. GNU sort 9.1 takes the byte 0x80 for a separator of thousands, which 9.11 no longer does.
const euroInANumber = "1\x809\n5\n"

func TestTheByte0x80EndsANumber(t *testing.T) {
	got, _ := blocksort(t, cli.Done, "sort", "--lines", "--device=host", "-n", writeFile(t, "euro", []byte(euroInANumber)))
	wantSame(t, "-n", []byte(got), []byte(euroInANumber))
}

func TestHeaderAndTop(t *testing.T) {
	t.Chdir(t.TempDir())
	overwrite(t, "a", []byte("title\nname\nc\na\nc"))
	overwrite(t, "b", []byte("b\n"))
	for flags, want := range map[string]string{
		"--header 2 a b":                "title name a b c c ",
		"--header 1 -ru --top 2 a b":    "title name c ",
		"--header 9 a b":                "title name c a c b ",
		"--header 5 a b b":              "title name c a c b b ",
		"--header 1 --top 0 a":          "title ",
		"--header 08 --top 09 a":        "title name c a c ",
		"--top 010 a a":                 "a a c c c c name name title title ",
		"--top 3 -u a b":                "a b c ",
		"--top 99 b b":                  "b b ",
		"--header 1 -z a":               "title name c a c\x00",
		"-tf -k1,1 --force --top=1 a b": "a ",
	} {
		got, _ := blocksort(t, cli.Done, strings.Fields("sort --lines --device host "+flags)...)
		wantSame(t, flags, []byte(strings.ReplaceAll(got, "\n", " ")), []byte(want))
	}
}

func TestCompressedLines(t *testing.T) {
	t.Chdir(t.TempDir())
	text := oddText(6, 30_000)
	compressed := synth.Blocks(text[:10_000], text[10_000:])
	overwrite(t, "plain", text)
	overwrite(t, "a.bz2", compressed)
	overwrite(t, "unnamed", append(slices.Clone(compressed), "trailing"...))
	overwrite(t, "empty", nil)
	sort := func(status cli.Status, line string) (stderr string) {
		_, stderr = blocksort(t, status, strings.Fields("sort --lines --device host "+line)...)
		return stderr
	}
	sort(cli.Done, "empty -o empty.bz2")
	overwrite(t, "a.gz", []byte("\x1f\x8b\x08\x00"))
	wantText(t, sort(cli.Done, "a.gz"), "a.gz: warning: gzip")
	wantText(t, sort(cli.Done, "a.bz2 plain empty.bz2 unnamed --force -o a.bz2"), "unnamed: trailing data")
	written, _ := os.ReadFile("a.bz2")
	got, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(written)))
	wantSame(t, fmt.Sprint("decoded with the error ", err), got, gnuSort(t, "plain", "plain", "plain"))

	damaged := slices.Clone(compressed)
	damaged[len(damaged)/2] ^= 1
	for want, file := range map[string][]byte{"damaged": damaged, "ends unexpectedly": compressed[:len(compressed)-20], "not a bzip2 file": text} {
		overwrite(t, "bad.bz2", file)
		wantText(t, sort(cli.Damaged, "--header 1 plain bad.bz2 --force -o a.bz2"), "bad.bz2: "+want)
		wantFileToHold(t, "a.bz2", written)
		wantNoTemporaryFile(t)
	}
}
