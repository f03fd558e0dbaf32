package synth

import (
	"bytes"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// bunzip2 returns what the real program makes of data.
func bunzip2(t *testing.T, data []byte) ([]byte, Verdict) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("bzip2", "-dc")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(data), &stderr
	output, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatalf("these tests need the bzip2 program: %v", err)
	}
	for verdict, words := range map[Verdict]string{
		Trailing: "trailing garbage", Truncated: "ends unexpectedly", NotBzip2: "not a bzip2 file", Damaged: "integrity error",
	} {
		if strings.Contains(stderr.String(), words) {
			return output, verdict
		}
	}
	if err != nil {
		t.Fatalf("bzip2: %v: %s", err, &stderr)
	}
	return output, Good
}

func TestCasesAgreeWithBzip2(t *testing.T) {
	const bzip2Buffer = 5000 // at a fault it loses up to this much output, and may have written bad bytes
	names := map[string]bool{}
	for _, c := range Cases() {
		if names[c.Name] {
			t.Errorf("two cases are named %q", c.Name)
		}
		names[c.Name] = true
		output, verdict := bunzip2(t, c.Data)
		shared := min(len(output), len(c.Want))
		switch {
		case c.Name == OverOurLimit:
			if verdict != Good || len(c.Data) <= format.MaxCompressed {
				t.Errorf("%s: %d bytes, and bzip2 says %v", c.Name, len(c.Data), verdict)
			}
		case verdict != c.Verdict:
			t.Errorf("%s: bzip2 says %v, and the case %v", c.Name, verdict, c.Verdict)
		case !bytes.Equal(output[:shared], c.Want[:shared]),
			len(output) < len(c.Want)-bzip2Buffer,
			verdict <= Trailing && len(output) != len(c.Want):
			t.Errorf("%s: bzip2's %d bytes are not the %d wanted", c.Name, len(output), len(c.Want))
		}
	}
}

func TestMagicCasesHideMagics(t *testing.T) {
	for _, c := range magicCases() {
		blocks, _, err := findBlocks(c.Data)
		if err != nil {
			t.Fatal(c.Name, err)
		}
		first := blocks[0]
		if bit, _ := format.FindMagic(c.Data, first.start+1); bit >= first.end {
			t.Errorf("%s: no magic inside the first block", c.Name)
		}
	}
}

func TestFreaksAreMarked(t *testing.T) {
	for name, want := range map[string]bool{
		"text": false, "32767 selectors": false, "unused table is incomplete": false,
		"block magic in the symbols, 7 times": false, "block magic in the symbols, 2000 times": true,
		"randomised text": true, "unused table is over-full": true,
		"length steps padded to 100 kB": true, "full block of 20-bit codes": true,
	} {
		i := slices.IndexFunc(Cases(), func(c Case) bool { return c.Name == name })
		if i < 0 || Cases()[i].LeftToHost != want {
			t.Errorf("%s: missing, or LeftToHost is not %v", name, want)
		}
	}
}

func TestBWTSortsRotations(t *testing.T) {
	r := seeded(1)
	for range 500 {
		text := bytes.Repeat(drawn(r, 1+r.IntN(40), "aab"), 1+r.IntN(3))
		var rows [][]byte
		for i := range text {
			rows = append(rows, slices.Concat(text[i:], text[:i]))
		}
		slices.SortFunc(rows, bytes.Compare)
		column, origin := BWT(text)
		for i, row := range rows {
			if column[i] != row[len(row)-1] || !bytes.Equal(rows[origin], text) {
				t.Fatalf("BWT(%q) = %q, %d", text, column, origin)
			}
		}
	}
}

// Mutated files reach rules that no case names, so this also holds the host decoder to bzip2.
func TestMutatedFilesAgreeWithBzip2(t *testing.T) {
	const files = 600
	r := seeded(1)
	verdicts := map[Verdict]int{}
	for i := range files {
		file := Mutate(r)
		output, verdict := bunzip2(t, file)
		verdicts[verdict]++
		blocks, _, err := findBlocks(file)
		if (err == nil) != (verdict == Good) {
			t.Fatalf("file %d: bzip2 says %v, and we say %v", i, verdict, err)
		}
		for _, b := range blocks {
			if format.UpdateCRC(0, output[:b.size]) != b.crc {
				t.Fatalf("file %d: bzip2's output differs", i)
			}
			output = output[b.size:]
		}
	}
	if verdicts[Good] < files/3 || verdicts[Damaged] < files/6 || verdicts[Truncated] == 0 || verdicts[Trailing] == 0 {
		t.Errorf("a poor mix of verdicts: %v", verdicts)
	}
}

func TestRepeat(t *testing.T) {
	a, b, short := Text(1, 700), DNA(1, 900), []byte("end")
	hiding := hideInSymbols(hideableStream())
	for _, test := range []struct {
		name       string
		file, want []byte
		size       int
	}{
		{"one block", Blocks(a), bytes.Repeat(a, 15), 10_000},
		{"the last block is left out", Blocks(a, b, short), slices.Concat(a, b, a, b, a), 3201},
		{"exactly the size", Blocks(a, b, short), slices.Concat(a, b), 1600},
		{"many rounds", Blocks(a, b, short), bytes.Repeat(slices.Concat(a, b), 43), 43 * 1600},
		{"no size", Blocks(a), a, 0},
		{"several streams", slices.Concat(Blocks(a, short), Blocks(b)), bytes.Repeat(slices.Concat(a, short, b), 2), 2000},
		{"false magics", NewStream(1).Add(hiding).End().Bytes(), bytes.Repeat(hiding.Output, 2), len(hiding.Output) + 1},
	} {
		stream, decoded, err := Repeat(test.file, int64(test.size))
		if err != nil {
			t.Fatal(test.name, err)
		}
		if output, verdict := bunzip2(t, stream); verdict != Good || !bytes.Equal(output, test.want) || decoded != int64(len(output)) {
			t.Errorf("%s: %v, with %d bytes, said to be %d; want %d", test.name, verdict, len(output), decoded, len(test.want))
		}
	}
	for _, c := range Cases() {
		if _, _, err := Repeat(c.Data[:min(len(c.Data), largeBytes)], 1); err == nil && (c.Verdict != Good || len(c.Want) == 0) {
			t.Errorf("%s: repeated", c.Name)
		}
	}
	if _, _, err := Repeat(Blocks(short), 1<<62); err == nil {
		t.Error("no error for an impossible size")
	}
}
