package verify

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

func wantMismatch(t *testing.T, err error) *BlockError {
	t.Helper()
	e, ok := errors.AsType[*BlockError](err)
	if !ok || !errors.Is(err, ErrMismatch) || errors.As(err, new(bzip2.StructuralError)) {
		t.Fatalf("want a mismatch, got %v", err)
	}
	return e
}

// The fault after the scan drops the blocks. Each of the others flips a bit.
func TestNamesTheStageOfAPlantedFault(t *testing.T) {
	d, file := gputest.Device(t), twoStreams()
	for stage := range device.Stages {
		t.Run(stage.String(), func(t *testing.T) {
			defer device.EngineFor(d, 0).PlantFault(stage)()
			report, err := check(file, onDevice(d))
			e := wantMismatch(t, err)
			if e.Stage != stage.String() || e.Block != 0 || e.Offset != 4 || e.Device != (*ocl.Device)(d) || report.Blocks > 0 {
				t.Errorf("got %+v, %v", report, e)
			}
			if stage >= device.Walk && e.FirstDifference != 0 {
				t.Errorf("the first byte was changed, but got %v", e)
			}
			if !bytes.Equal(e.Stream, wrapped(file, blocksOf(t, file)[0])) {
				t.Error("the saved stream is not the block")
			}
			_, err = check(e.Stream, onDevice(d))
			if again := wantMismatch(t, err); again.Stage != e.Stage {
				t.Errorf("the saved stream gives %v", again)
			}
		})
	}
}

func TestFindsWhichOfTwoDevicesIsAtFault(t *testing.T) {
	sound, faulty := gputest.Device(t), gputest.Twin(t)
	defer device.EngineFor(faulty, 0).PlantFault(device.Links)()
	_, err := verifyLiar(t, twoStreams(), gpu.Choice{Devices: []*gpu.Device{sound, faulty}}, func(l *liar) { l.blocks[2].Corrected = true })
	if e := wantMismatch(t, err); e.Device != (*ocl.Device)(faulty) || e.Stage != device.Links.String() || e.Block != 2 {
		t.Errorf("got %v", e)
	}
}

func TestAFaultThatDoesNotRepeatIsStillAMismatch(t *testing.T) {
	d := gputest.Device(t)
	_, err := verifyLiar(t, twoStreams(), gpu.Choice{Devices: []*gpu.Device{d}}, func(l *liar) { l.blocks[1].Device, l.blocks[1].Data[9] = d, 0 })
	if e := wantMismatch(t, err); e.Stage != "" || e.FirstDifference != 9 || !strings.Contains(e.Error(), "passes every stage") {
		t.Errorf("got %v", e)
	}
}

func TestEachOpenCLCallFailsInTurn(t *testing.T) {
	d, file := gputest.Device(t), synth.Blocks(synth.Text(1, 700))
	if _, err := check(file, onDevice(d)); err != nil {
		t.Fatal(err)
	}
	var messages strings.Builder
	for turn := int64(1); ; turn++ {
		var calls atomic.Int64
		var failed atomic.Value
		undo := cl.PlantFaults(func(call string) bool { return calls.Add(1) == turn && failed.CompareAndSwap(nil, call) })
		report, err := check(file, onDevice(d))
		undo()
		call, planted := failed.Load().(string)
		switch {
		case err == nil && report.Verified == 1 && report.HostBlocks == 0: // a refused allocation is tried again
			if strings.Contains(call, "Kernel") {
				t.Errorf("call %d, %s, failed unnoticed", turn, call)
			}
		case planted && errors.Is(err, ocl.ErrDevice) && strings.Contains(err.Error(), call) && report.Blocks == 0:
			fmt.Fprintln(&messages, err)
		default:
			t.Errorf("call %d, %s, failed: got %+v, %v", turn, call, report, err)
		}
		if !planted {
			break
		}
	}
	for stage := range device.Stages {
		if !strings.Contains(messages.String(), fmt.Sprintf("in the stage %q", stage)) {
			t.Errorf("no failure named the stage %q", stage)
		}
	}
}

// A liar is a decoder that gives the blocks and the end that it was told to.
type liar struct {
	blocks []decode.Block
	end    error
	source io.Reader
	reads  int64 // how much of it
}

func (l *liar) Peek(bool) (decode.Block, error) {
	n, _ := io.CopyN(io.Discard, l.source, l.reads)
	l.reads -= n
	if len(l.blocks) == 0 {
		return decode.Block{}, l.end
	}
	return l.blocks[0], nil
}

func (l *liar) Commit() { l.blocks = l.blocks[1:] }
func (l *liar) Close()  {}

// stopAt makes the liar end with an error in place of a block, having read next to nothing of that.
func (l *liar) stopAt(block int, err error) {
	l.blocks, l.end, l.reads = l.blocks[:block], err, l.blocks[block].At.Bit/8+1
}

// verifyLiar verifies a decoder that tells the truth about a good file, but for one lie.
func verifyLiar(t *testing.T, file []byte, choice gpu.Choice, lie func(*liar)) (Bzip2Report, error) {
	t.Helper()
	config := decode.Defaults()
	config.Choice = choice
	v := newVerifier(bytes.NewReader(file), config, nil)
	l := &liar{blocks: blocksOf(t, file), end: io.EOF, source: v.framing, reads: int64(len(file))}
	lie(l)
	v.decoder = l
	err := v.run()
	return v.report, err
}

func TestCatchesEveryLie(t *testing.T) {
	file, damage := twoStreams(), &bzip2.DamageError{Reason: "so it says"}
	truth := blocksOf(t, file)
	if report, err := verifyLiar(t, file, gpu.Choice{}, func(*liar) {}); err != nil || report.Verified != 5 {
		t.Fatalf("the truth: %+v, %v", report, err)
	}
	for name, c := range map[string]struct {
		block      int
		difference int64
		lie        func(*liar)
	}{
		"a wrong byte":          {3, 123, func(l *liar) { l.blocks[3].Data[123] ^= 4 }},
		"a byte too few":        {1, 699, func(l *liar) { l.blocks[1].Data = l.blocks[1].Data[:699] }},
		"a byte too many":       {1, 700, func(l *liar) { l.blocks[1].Data = append(l.blocks[1].Data, 0) }},
		"first block dropped":   {0, -1, func(l *liar) { l.blocks = l.blocks[1:] }},
		"middle block dropped":  {1, -1, func(l *liar) { l.blocks = slices.Delete(l.blocks, 1, 2) }},
		"last block dropped":    {4, -1, func(l *liar) { l.blocks = l.blocks[:4] }},
		"a block twice":         {2, -1, func(l *liar) { l.blocks = slices.Insert(l.blocks, 1, l.blocks[1]) }},
		"blocks swapped":        {0, -1, func(l *liar) { slices.Reverse(l.blocks[:2]) }},
		"the end, too soon":     {3, -1, func(l *liar) { l.stopAt(3, io.EOF) }},
		"a stream as trailing":  {3, -1, func(l *liar) { l.stopAt(3, bzip2.ErrTrailingData) }},
		"a good block, damaged": {2, -1, func(l *liar) { l.stopAt(2, damage) }},
		"a good block, cut off": {4, -1, func(l *liar) { l.stopAt(4, io.ErrUnexpectedEOF) }},
		"an end past the file":  {4, -1, func(l *liar) { l.blocks[4].End += 1000 }},
		"an end a bit early":    {1, -1, func(l *liar) { l.stopAt(2, damage); l.blocks[1].End-- }},
		"an end far too early":  {1, -1, func(l *liar) { l.stopAt(2, damage); l.blocks[1].End -= 999 }},
		"an end a bit late":     {1, -1, func(l *liar) { l.stopAt(2, damage); l.blocks[1].End++ }},
		"an end a block late":   {1, -1, func(l *liar) { l.blocks[1].End = l.blocks[2].End; l.blocks, l.end = l.blocks[:2], damage }},
	} {
		t.Run(name, func(t *testing.T) {
			report, err := verifyLiar(t, file, gpu.Choice{}, c.lie)
			e, want := wantMismatch(t, err), truth[c.block]
			if e.Block != int64(c.block) || e.Offset != want.At.Bit/8 || e.FirstDifference != c.difference || report.Blocks != e.Block {
				t.Errorf("got %+v, %v", report, e)
			}
			if saved := blocksOf(t, e.Stream); len(saved) != 1 || !bytes.Equal(saved[0].Data, want.Data) {
				t.Error("the saved stream is not the block")
			}
		})
	}
}

func TestCatchesLiesWhereNoBlockIs(t *testing.T) {
	for name, lie := range map[string]func(*liar){
		"a block invented":       func(l *liar) { l.blocks = append(l.blocks, l.blocks[4]) },
		"damage at the end":      func(l *liar) { l.end = io.ErrUnexpectedEOF },
		"trailing data invented": func(l *liar) { l.end = bzip2.ErrTrailingData },
	} {
		t.Run(name, func(t *testing.T) {
			_, err := verifyLiar(t, twoStreams(), gpu.Choice{}, lie)
			if e := wantMismatch(t, err); e.Block != 5 || e.Stream != nil {
				t.Errorf("got %v", e)
			}
		})
	}
}

// Here the decoder tells of a good file, and the input is another.
func TestCatchesDamageThatTheDecoderMissed(t *testing.T) {
	truth := blocksOf(t, twoStreams())
	for name, bit := range map[string]int64{
		"a stream's CRC":    truth[2].End + magicBits + 5,
		"a stream's end":    truth[4].End + 5,
		"a stream's header": truth[3].At.Bit - 20,
		"a block's magic":   truth[1].At.Bit + 5,
		"a block's CRC":     truth[1].At.Bit + magicBits + 5,
	} {
		t.Run(name, func(t *testing.T) {
			file := twoStreams()
			_, err := verifyLiar(t, file, gpu.Choice{}, func(*liar) { file[bit/8] ^= 0x80 >> (bit % 8) })
			_ = wantMismatch(t, err)
		})
	}
}

func TestWrongBytesOfARandomisedBlockFailItsCRC(t *testing.T) {
	file := synth.NewStream(9).Add(synth.Randomised(synth.Text(1, 700))).End().Bytes()
	_, err := verifyLiar(t, file, gpu.Choice{}, func(l *liar) { l.blocks[0].Data[5]++ })
	if e := wantMismatch(t, err); e.FirstDifference != -1 {
		t.Errorf("got %v", e)
	}
}
