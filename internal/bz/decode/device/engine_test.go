package device_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// A judge is a client that compares each candidate's verdict and output with the reference's.
type judge struct {
	t       *testing.T
	name    string
	data    []byte
	through int64
}

func (j *judge) CopyInput(dst []byte, offset int64) { copy(dst, j.data[offset:]) }
func (j *judge) Room() int64                        { return math.MaxInt64 }

func (j *judge) Deliver(blocks []device.Result, output *device.Output, through int64) {
	for _, got := range blocks {
		if next := nextCandidate(j.data, j.through); got.Start != next {
			j.t.Errorf("%s: a candidate at bit %d, where the next is at %d", j.name, got.Start, next)
		}
		j.through = got.Start + 1
		want, err := reference.Trace(j.data, int(got.Start))
		if got.Verdict != device.LeftToHost && (got.Verdict == device.Good) != (err == nil) {
			j.t.Errorf("%s: the verdict at bit %d is %d, and the host's %v", j.name, got.Start, got.Verdict, err)
		} else if got.Verdict == device.Good {
			data := make([]byte, got.Size)
			err := output.Buffer.Download(j.t.Context(), data, int64(got.Offset))
			if err != nil || !bytes.Equal(data, want.Output) || got.End != int64(want.End) || got.Length != len(want.Text) {
				j.t.Errorf("%s: the block %+v is not the host's (error %v)", j.name, got, err)
			}
		}
	}
	if next := nextCandidate(j.data, j.through); next < through {
		j.t.Errorf("%s: the candidate at bit %d is missing", j.name, next)
	}
	j.through = through
}

func nextCandidate(data []byte, from int64) int64 {
	bit, ok := format.FindMagic(data, int(from))
	for ok && format.Bits(data, bit, format.MagicBits) != format.BlockMagic {
		bit, ok = format.FindMagic(data, bit+1)
	}
	if !ok {
		return math.MaxInt64
	}
	return int64(bit)
}

// decodeAll puts the files in one batch, and then what is left of them in the next.
func decodeAll(t *testing.T, engine *device.Engine, judges []*judge) {
	for {
		var spans []device.Span
		for _, j := range judges {
			if end := int64(len(j.data)); j.through < end*8 {
				spans = append(spans, device.Span{Client: j, From: j.through, To: end * 8, End: end})
			}
		}
		if len(spans) == 0 {
			return
		}
		first := spans[0]
		if err := engine.Decode(t.Context(), spans); err != nil || first.Client.(*judge).through == first.From {
			t.Fatalf("no progress in %s (error %v)", first.Client.(*judge).name, err)
		}
	}
}

// Under Oclgrind this shows that no kind of damage takes a kernel out of its buffers.
func TestGoodAndDamagedFilesShareBatches(t *testing.T) {
	var judges []*judge
	for _, c := range synth.Cases() {
		if !c.Large && (!brief() || len(c.Data) < 1500 && len(c.Want) < 1500) {
			judges = append(judges, &judge{t: t, name: c.Name, data: c.Data})
		}
	}
	decodeAll(t, device.EngineFor(gputest.Device(t), 0), judges)
}

func TestNothingButMagicNumbers(t *testing.T) {
	if testing.Short() {
		t.Skip("one pass is enough")
	}
	count := 70_000 // more than one launch of find_magic lists
	if gputest.Simulated() {
		count = 40 // more than one small batch takes
	}
	data := append(threeBlocks(), bytes.Repeat([]byte("1AY&SY"), count)...)
	decodeAll(t, device.EngineFor(gputest.Device(t), 0), []*judge{{t: t, name: "magics", data: append(data, threeBlocks()...)}})
}

func threeBlocks() []byte { return synth.Blocks([]byte("one"), []byte("two"), []byte("three")) }
