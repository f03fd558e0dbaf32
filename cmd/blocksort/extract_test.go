package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// textArchive returns a file of 12 blocks in two streams, and its 24,000 bytes of output.
func textArchive(seed uint64) (file []byte, text string) {
	data := synth.Text(seed, 24_000)
	chunks := slices.Collect(slices.Chunk(data, 2000))
	return slices.Concat(synth.Blocks(chunks[:7]...), synth.Blocks(chunks[7:]...)), string(data)
}

func overwrite(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestExtractARange(t *testing.T) {
	file, text := textArchive(1)
	for _, device := range []string{"host", gputest.Number(gputest.Device(t))} {
		path := writeFile(t, "a b.bz2", append(file, "trailing"...))
		for _, indexed := range []bool{false, true} {
			if indexed {
				_, stderr := blocksort(t, cli.Done, "index", "--device", device, path)
				wantText(t, stderr, "trailing data", "24000 bytes", "12 blocks")
			}
			for flags, want := range map[string]string{
				"--offset 0 --length 1": text[:1], "--offset 10KiB --length 5kB": text[10240:15240], "--offset 23990": text[23990:],
				"--length 2000": text[:2000], "--offset 23990 --length 10GiB": text[23990:], "--offset 5 --length 0": "",
				"--offset 24000": "", "--length 0": "", "--offset 9 --length 9 --trust-index": text[9:18],
			} {
				if got, _ := blocksort(t, cli.Done, append(strings.Fields("extract "+flags), "--device", device, path)...); got != want {
					t.Errorf("%s, indexed %v: got %d bytes, want %d others", flags, indexed, len(got), len(want))
				}
			}
			_, stderr := blocksort(t, cli.Trouble, "extract", "--offset", "24001", path)
			wantText(t, stderr, "past the end", "24000 bytes")
		}
	}
}

func TestExtractUsesTheIndex(t *testing.T) {
	file, text := textArchive(1)
	path := writeFile(t, "a.bz2", file)
	elsewhere := filepath.Join(t.TempDir(), "index")
	blocksort(t, cli.Done, "index", "-o", elsewhere, path)
	file[500] ^= 1 // in the first block, which only decoding from the start needs
	overwrite(t, path, file)
	blocksort(t, cli.Damaged, "extract", "--offset", "20000", path)
	if got, _ := blocksort(t, cli.Done, "extract", "--offset", "20000", "--index", elsewhere, path); got != text[20000:] {
		t.Error("wrong bytes")
	}
	_, stderr := blocksort(t, cli.Damaged, "extract", "--offset", "0", "--index", elsewhere, path)
	wantText(t, stderr, "damaged: block 0")
}

func TestABadIndexIsAnErrorUntilRebuilt(t *testing.T) {
	file, _ := textArchive(1)
	other, text := textArchive(2)
	path := writeFile(t, "a.bz2", file)
	for words, spoil := range map[string]func(){
		"another file": func() { overwrite(t, path, other) },
		"cut short":    func() { overwrite(t, path+cli.IndexSuffix, nil) },
		"newer":        func() { overwrite(t, path+cli.IndexSuffix, []byte("BSORTIDX\x02\x00\x00\x00")) },
	} {
		overwrite(t, path, file)
		blocksort(t, cli.Done, "index", path)
		spoil()
		stdout, stderr := blocksort(t, cli.Trouble, "extract", "--offset", "9000", path)
		wantText(t, stderr, "a.bz2"+cli.IndexSuffix, words, "blocksort index")
		overwrite(t, path, other)
		blocksort(t, cli.Done, "index", path)
		if rebuilt, _ := blocksort(t, cli.Done, "extract", "--offset", "9000", path); stdout != "" || rebuilt != text[9000:] {
			t.Errorf("%s: wrong bytes", words)
		}
	}
}

func TestIndexLosesNothing(t *testing.T) {
	file, _ := textArchive(1)
	path, notes := writeFile(t, "a.bz2", file), writeFile(t, "notes", []byte("my notes"))
	saved, _ := blocksort(t, cli.Done, "index", "-o", "-", path)
	blocksort(t, cli.Done, "index", path)
	blocksort(t, cli.Trouble, "index", "-f", "-o", path, path)
	blocksort(t, cli.Trouble, "index", "-o", notes, path)
	wantFile := func(path string, want []byte) {
		t.Helper()
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s has changed: %v", path, err)
		}
	}
	wantFile(path, file)
	wantFile(notes, []byte("my notes"))
	blocksort(t, cli.Done, "index", "-f", "-o", notes, path)
	wantFile(notes, []byte(saved))

	overwrite(t, path, file[:len(file)/2])
	blocksort(t, cli.Damaged, "index", path)
	wantFile(path+cli.IndexSuffix, []byte(saved))
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 2 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestExtractParts(t *testing.T) {
	file, text := textArchive(1)
	path := writeFile(t, "a.bz2", append(file, 0, 0, 0))
	for _, count := range []int{1, 3, 20} {
		var whole strings.Builder
		for k := range count {
			part, _ := blocksort(t, cli.Done, "extract", "--lines", "--part", fmt.Sprintf("%d/%d", k+1, count), path)
			whole.WriteString(part)
		}
		if whole.String() != text {
			t.Errorf("%d parts do not add up", count)
		}
	}
	file[len(file)-100] ^= 1
	_, stderr := blocksort(t, cli.Damaged, "extract", "--part", "1/1", writeFile(t, "b.bz2", file))
	wantText(t, stderr, "damaged at byte")
}

func TestExtractPartsAtADelimiter(t *testing.T) {
	file, text := textArchive(1)
	path := writeFile(t, "a.bz2", file)
	var whole strings.Builder
	for _, k := range []string{"1/3", "2/3", "3/3"} {
		part, _ := blocksort(t, cli.Done, "extract", "--delimiter", `e\x20`, "--part", k, path)
		if whole.WriteString(part); part == "" || k != "3/3" && !strings.HasSuffix(part, "e ") {
			t.Errorf("part %s is empty, or ends inside a record", k)
		}
	}
	if whole.String() != text {
		t.Error("the parts do not add up")
	}
}

func TestDelimiterEscapes(t *testing.T) {
	for text, want := range map[string]delimiterFlag{
		"</page>": "</page>", `\r\n\t`: "\r\n\t", `\0`: "\x00", `a\0b`: "a\x00b", `\xff\\n`: "\xff\\n", "é\xff\"'": "é\xff\"'",
		"": "", `\`: "", `\q`: "", `\x1`: "",
	} {
		var got delimiterFlag
		if err := got.Set(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q: %v", text, got, err)
		}
	}
}

func TestExtractRefuses(t *testing.T) {
	path := writeFile(t, "a.bz2", threeBlocks())
	for flags, words := range map[string]string{
		"": "say what", "--part 0/3": "from 1", "--part 4/3": "from 1", "--part 2": "K/N", "--offset -1": "number of bytes",
		"--delimiter x": "needs --part", "--part 1/2 --lines --delimiter x": "not both",
		"--lines --offset 0": "needs --part", "--part 1/2 --length 5": "goes with none", "--offset 0 --index missing": "missing",
	} {
		_, stderr := blocksort(t, cli.Trouble, append(strings.Fields("extract "+flags), path)...)
		wantText(t, stderr, words)
	}
	for _, line := range []string{"extract --offset 0", "extract --part 2/2", "index"} {
		_, stderr := blocksort(t, cli.Damaged, append(strings.Fields(line), writeFile(t, "plain", []byte("plain text")))...)
		wantText(t, stderr, "not a bzip2 file")
		_, stderr = blocksort(t, cli.Trouble, append(strings.Fields(line), t.TempDir())...)
		wantText(t, stderr, "directory")
	}
}

func TestSizesAreExact(t *testing.T) {
	for text, want := range map[string]byteCount{
		"0": 0, "010": 10, "8.2MB": 8_200_000, "4.1 mb": 4_100_000, ".5KiB": 512, "1.1KiB": 1126, "10G": 1e10, "7B": 7,
		"1,234,567": 1_234_567, "10GiB": 10 << 30, "9223372036854775807": math.MaxInt64,
	} {
		var got byteCount
		if err := got.Set(text); err != nil || got != want {
			t.Errorf("%q is %d, want %d: %v", text, got, want, err)
		}
	}
	for _, text := range []string{"", "MB", "1,5MB", "0,500MB", "1.000", "1.5B", "1e3", "0x10", "1/2", "-1", "5 apples", "8EiB"} {
		var got byteCount
		if got.Set(text) == nil {
			t.Errorf("%q is taken for %d", text, got)
		}
	}
}
