package repeat_test

import (
	"bytes"
	"compress/bzip2"
	"io"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/repeat"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

func TestBlocks(t *testing.T) {
	a, b, short := synth.Text(1, 700), synth.DNA(1, 900), []byte("end")
	three := synth.Blocks(a, b, short)
	hiding := synth.HidingStreams(1)
	for _, test := range []struct {
		name       string
		file, want []byte
		size       int
	}{
		{"one block", synth.Blocks(a), bytes.Repeat(a, 15), 10_000},
		{"the last block is left out", three, slices.Concat(a, b, a, b, a), 3201},
		{"exactly the size", three, slices.Concat(a, b), 1600},
		{"many times", three, bytes.Repeat(slices.Concat(a, b), 43), 43 * 1600},
		{"no size", synth.Blocks(a), a, 0},
		{"several streams", slices.Concat(synth.Blocks(a, short), synth.Blocks(b)), bytes.Repeat(slices.Concat(a, short, b), 2), 2000},
		{"false magic numbers", synth.NewStream(1).Add(hiding).End().Bytes(), bytes.Repeat(hiding.Output, 2), len(hiding.Output) + 1},
	} {
		stream, decoded, err := repeat.Blocks(test.file, int64(test.size))
		if err != nil {
			t.Fatal(test.name, err)
		}
		output, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(stream)))
		if err != nil || !bytes.Equal(output, test.want) || decoded != int64(len(output)) {
			t.Errorf("%s: error %v, with %d bytes, said to be %d; want %d", test.name, err, len(output), decoded, len(test.want))
		}
	}
}

func TestBlocksRefuses(t *testing.T) {
	for _, c := range synth.Cases() {
		if c.Verdict == synth.Good && len(c.Want) > 0 {
			continue
		}
		if _, _, err := repeat.Blocks(c.Data, 1); err == nil {
			t.Errorf("%s: repeated", c.Name)
		}
	}
	if _, _, err := repeat.Blocks(synth.Blocks([]byte("tiny")), 1<<62); err == nil {
		t.Error("no error for an impossible size")
	}
}
