package bzip2_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestAnAutomaticReaderFollowsTheVerdict(t *testing.T) {
	const slow, similar, fast = 0.01, 1, 100
	defer decode.PreferDevice(gputest.Device(t))()
	part := bulky().times(3)
	source, supply := io.Pipe()
	r := bzip2.NewReader(source)
	defer r.Close()
	defer supply.Close() // first, since the Reader waits for its pending read

	// readPart returns how many of the blocks of one more part the host has decoded.
	readPart := func() int64 {
		before, got := r.Stats().HostBlocks, make([]byte, len(part.plain))
		go func() { _, _ = supply.Write(part.file) }()
		if _, err := io.ReadFull(r, got); err != nil || !bytes.Equal(got, part.plain) {
			t.Fatalf("wrong bytes, or the error %v", err)
		}
		return r.Stats().HostBlocks - before
	}
	for _, speedup := range []float64{fast, slow, similar, slow, fast} {
		decode.PretendSpeedup(speedup)
		readPart() // the Reader learns of the verdict with this one
		if byHost := readPart(); speedup == slow && byHost != int64(len(part.chunks)) || speedup == fast && byHost != 0 {
			t.Errorf("beside a GPU with a speedup of %v, the host decoded %d blocks", speedup, byHost)
		}
	}
	if s := r.Stats(); s.Fallback != nil {
		t.Errorf("stats %+v", s)
	}
}
