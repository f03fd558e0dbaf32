package synth

import (
	"bytes"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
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
	const bzip2Buffer = 5000 // at damage it loses up to this much output, and may have written bad bytes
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
		first, err := reference.Trace(c.Data, 8*format.StreamHeaderBytes)
		if err != nil {
			t.Fatal(c.Name, err)
		}
		if bit, _ := format.FindMagic(c.Data, 8*format.StreamHeaderBytes+1); bit >= first.End {
			t.Errorf("%s: no magic inside the first block", c.Name)
		}
	}
}

func TestCasesThatADeviceMayLeaveToTheHostAreMarked(t *testing.T) {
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

// decodeFile decodes a whole file with the reference stages.
func decodeFile(file []byte) (output []byte, valid bool) {
	for {
		level := format.StreamLevel(file)
		if level == 0 {
			return nil, false
		}
		bit := 8 * format.StreamHeaderBytes
		var crc uint32
		for format.Bits(file, bit, format.MagicBits) == format.BlockMagic {
			stages, err := reference.Trace(file, bit)
			if err != nil || len(stages.Text) > level*format.LevelBytes {
				return nil, false
			}
			output = append(output, stages.Output...)
			crc = format.CombineCRC(crc, stages.CRC)
			bit = stages.End
		}
		magic, storedCRC := format.Bits(file, bit, format.MagicBits), format.Bits(file, bit+format.MagicBits, format.CRCBits)
		size := (bit + format.MagicBits + format.CRCBits + 7) / 8
		if magic != format.EndMagic || storedCRC != uint64(crc) || size > len(file) {
			return nil, false
		}
		file = file[size:]
		if len(file) == 0 {
			return output, true
		}
	}
}

// Mutated files reach rules that no case names, so this also compares the reference stages with bzip2.
func TestMutatedFilesAgreeWithBzip2(t *testing.T) {
	const files = 600
	r := seeded(1)
	verdicts := map[Verdict]int{}
	for i := range files {
		file := Mutate(r)
		output, verdict := bunzip2(t, file)
		verdicts[verdict]++
		ours, valid := decodeFile(file)
		if valid != (verdict == Good) || valid && !bytes.Equal(ours, output) {
			t.Fatalf("file %d: bzip2 says %v, with %d bytes; we say valid is %v, with %d", i, verdict, len(output), valid, len(ours))
		}
	}
	if verdicts[Good] < files/3 || verdicts[Damaged] < files/6 || verdicts[Truncated] == 0 || verdicts[Trailing] == 0 {
		t.Errorf("a poor mix of verdicts: %v", verdicts)
	}
}
