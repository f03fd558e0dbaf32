package device

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// A rangeChecker is a client that fails the test if anything out of range is delivered.
type rangeChecker struct {
	discardingClient
	t       *testing.T
	fault   string
	through int64
	good    int
}

func (c *rangeChecker) Deliver(results []Result, output *Output, through int64) {
	bits := 8 * int64(len(c.discardingClient))
	for _, r := range results {
		inRange := r.Start >= c.through && r.Start < through
		if r.Verdict == Good {
			c.good++
			inRange = inRange && r.End > r.Start && r.End <= bits && r.Length > 0 && r.Length <= format.MaxLength &&
				r.Size > 0 && r.Offset >= 0 && int64(r.Offset+r.Size) <= output.Buffer.Size()
		} else {
			inRange = inRange && r.Verdict <= LeftToHost && r == Result{Start: r.Start, Verdict: r.Verdict}
		}
		if !inRange {
			c.t.Errorf("%s: %+v was delivered", c.fault, r)
		}
		c.through = r.Start + 1
	}
	if through < c.through || through > bits {
		c.t.Errorf("%s: delivered through bit %d of %d", c.fault, through, bits)
	}
	c.through = through
}

// decodeWithFault decodes data in one batch, and lets corrupt change everything that is read back. It returns how many
// good blocks were delivered.
func decodeWithFault(t *testing.T, data []byte, fault string, corrupt func(Stage, []byte)) (int, error) {
	client := &rangeChecker{discardingClient: data, t: t, fault: fault}
	span := Span{Client: client, To: 8 * int64(len(data)), End: int64(len(data))}
	err := EngineFor(gputest.Device(t), 0).withBatch(t.Context(), span.Size(), 0, func(b *batch) error {
		b.afterRead = corrupt
		return newDecoding(b, []Span{span}).run()
	})
	if err != nil && !errors.Is(err, gpu.ErrDevice) {
		t.Errorf("%s: the error %v does not blame the device", fault, err)
	}
	return client.good, err
}

// inSample reports whether to run the i-th case of a test. Under Oclgrind, where a batch takes seconds, only one in
// `every` is run.
func inSample(i, every int) bool { return !gputest.Simulated() || i%every == 0 }

func twoBlocks() []byte { return synth.Blocks([]byte("the first block"), []byte("and the second")) }

// changingState returns a fault that changes the first block's state as it is read back during a stage.
func changingState(during Stage, change func(*blockState)) func(Stage, []byte) {
	return func(stage Stage, read []byte) {
		if stage == during {
			state := make([]blockState, 1)
			copy(gpu.Bytes(state), read)
			change(&state[0])
			copy(read, gpu.Bytes(state))
		}
	}
}

func TestImpossibleStateIsTheDevicesFault(t *testing.T) {
	for i, test := range []struct {
		name   string
		stage  Stage
		change func(*blockState)
	}{
		{"unknown verdict", Huffman, func(s *blockState) { s.verdict = LeftToHost + 1 }},
		{"end at the start", Huffman, func(s *blockState) { s.end = s.start }},
		{"end past the limit", Huffman, func(s *blockState) { s.end = s.limit + 1 }},
		{"too many symbols", Huffman, func(s *blockState) { s.symbols = maxSymbolGroups * format.GroupSize }},
		{"no length", MoveToFront, func(s *blockState) { s.length = 0 }},
		{"too long", MoveToFront, func(s *blockState) { s.length = format.MaxLength + 1 }},
		{"no size", ByteRuns, func(s *blockState) { s.size = 0 }},
		{"too large", ByteRuns, func(s *blockState) { s.size = format.MaxSize + 1 }},
		{"start moves", CRC, func(s *blockState) { s.start++ }},
		{"size grows", CRC, func(s *blockState) { s.size++ }},
		{"output moves", CRC, func(s *blockState) { s.output++ }},
		{"good with the wrong CRC", CRC, func(s *blockState) { s.crc++ }},
	} {
		if !inSample(i, 6) {
			continue
		}
		fault := changingState(test.stage, test.change)
		good, err := decodeWithFault(t, twoBlocks(), test.name, fault)
		if impossible, ok := errors.AsType[*impossibleError](err); !ok || impossible.stage != test.stage || good > 0 {
			t.Errorf("%s: %d good blocks, and the error %v", test.name, good, err)
		}
	}
}

func TestBlockThatWasRefusedCannotBecomeGood(t *testing.T) {
	data := synth.NewStream(format.MaxLevel).Add(synth.Randomised([]byte("left to the host"))).End().Bytes()
	good, err := decodeWithFault(t, data, "good again", changingState(ByteRuns, func(s *blockState) { s.verdict = Good }))
	if err == nil || good > 0 {
		t.Errorf("%d good blocks, and the error %v", good, err)
	}
}

func TestImpossibleMagicNumbersAreTheDevicesFault(t *testing.T) {
	// The search is repeated only on an input that could hold so many magic numbers.
	data := append(twoBlocks(), make([]byte, maxFound+vectorBytes)...)
	for name, test := range map[string]struct {
		readBytes int // tells the count from the two positions
		change    func(read []byte)
	}{
		"always too many to list": {wordBytes, func(read []byte) { binary.LittleEndian.PutUint32(read, maxFound+1) }},
		"past the input":          {2 * wordBytes, func(read []byte) { binary.LittleEndian.PutUint32(read, 1<<30) }},
		"listed twice":            {2 * wordBytes, func(read []byte) { copy(read, read[wordBytes:]) }},
	} {
		const giveUp = 100 // then the fault goes away, so that a search without a bound ends and fails the test
		reads := 0
		_, err := decodeWithFault(t, data, name, func(stage Stage, read []byte) {
			reads++
			if reads < giveUp && stage == Scan && len(read) == test.readBytes {
				test.change(read)
			}
		})
		if impossible, ok := errors.AsType[*impossibleError](err); !ok || impossible.stage != Scan {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

// A wrong number that is in range may go unnoticed here. It must still not cause a panic, or a result out of range.
func TestNoWrongWordGetsOutOfRange(t *testing.T) {
	var sizes []int // of each read
	if good, err := decodeWithFault(t, twoBlocks(), "no fault", func(_ Stage, read []byte) {
		sizes = append(sizes, len(read))
	}); err != nil || good != 2 {
		t.Fatalf("without a fault: %d good blocks, and the error %v", good, err)
	}
	changes := map[string]func(uint32) uint32{
		"zero":      func(uint32) uint32 { return 0 },
		"plus one":  func(word uint32) uint32 { return word + 1 },
		"a million": func(uint32) uint32 { return 1 << 20 },
		"all ones":  func(uint32) uint32 { return math.MaxUint32 },
	}
	cases := 0
	for wrongRead, size := range sizes {
		for offset := 0; offset < size; offset += wordBytes {
			for _, name := range slices.Sorted(maps.Keys(changes)) {
				cases++
				if !inSample(cases, 101) {
					continue
				}
				change := changes[name]
				fault := fmt.Sprintf("%s at byte %d of read %d", name, offset, wrongRead)
				reads := 0
				_, _ = decodeWithFault(t, twoBlocks(), fault, func(_ Stage, read []byte) {
					if reads == wrongRead {
						binary.LittleEndian.PutUint32(read[offset:], change(binary.LittleEndian.Uint32(read[offset:])))
					}
					reads++
				})
			}
		}
	}
}

func TestBlockThatFitsNoRoundIsTheDevicesFault(t *testing.T) {
	b := &batch{engine: EngineFor(gputest.Device(t), 0), blocks: []blockState{{length: 1}, {length: math.MaxInt32}}}
	b.capacity = leastCapacity
	rounds := 0
	err := b.inRounds(round{count: len(b.blocks)}, b.fitWorkspace(textStride), func(round) error {
		rounds++
		if rounds > len(b.blocks) {
			return errors.New("the rounds do not end")
		}
		return nil
	})
	if !errors.Is(err, gpu.ErrDevice) || rounds != 1 {
		t.Errorf("%d rounds, and the error %v", rounds, err)
	}
}

func TestCompareNamesTheStageOfAnImpossibleResult(t *testing.T) {
	fault := changingState(MoveToFront, func(s *blockState) { s.length = math.MaxUint32 })
	result, err := EngineFor(gputest.Device(t), 0).compare(t.Context(), twoBlocks(), 8*format.StreamHeaderBytes, fault)
	if err != nil || result.Agreed != MoveToFront {
		t.Errorf("%d stages agreed, and the error is %v", result.Agreed, err)
	}
}
