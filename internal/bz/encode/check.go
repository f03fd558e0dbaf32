package encode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	decoding "github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/workers"
)

// A block passes its check if it decodes, ends where its encoder said, fits the level, and gives bytes with the size and the
// CRC that were taken of the input. A device may pass a block, but only the host fails one.
//
// The device takes those CRCs, with the same code that its decoder has. A driver that miscompiled it would pass its own
// mistake. So for an untrusted device the host takes a CRC of each span too, with which those of the blocks must agree.

var (
	errOtherBlock = errors.New("it decodes to another block")
	errOtherInput = errors.New("the blocks failed their check: their CRCs are not those of the input")
)

// crcOfStart waits for one of the host's threads, and returns the CRC of the first `size` bytes of a span's input.
func crcOfStart(input [][]byte, size int64) (crc uint32) {
	workers.TakeThread()
	defer workers.ReleaseThread()
	for _, part := range input {
		part = part[:min(int64(len(part)), size)]
		crc, size = format.UpdateCRC(crc, part), size-int64(len(part))
	}
	return crc
}

// crcOfBlocks returns the CRC that the blocks' input has as a whole, if their own CRCs are right.
func crcOfBlocks(blocks []device.Block) (crc uint32) {
	for _, b := range blocks {
		crc = format.ShiftCRC(crc, int64(b.Size)) ^ b.CRC
	}
	return crc
}

// A decoded is what a decoder has found out about a block.
type decoded struct {
	bits, length, size int
	crc                uint32
}

func (d decoded) matches(b device.Block, level int) bool {
	return d.bits == b.Bits && d.size == b.Size && d.crc == b.CRC && d.length <= level*format.LevelBytes
}

type hostChecker struct {
	decoder host.Decoder
	block   host.Decoded
}

var idleCheckers workers.Scratch[hostChecker]

// checkOnHost waits for one of the host's threads, and checks a block that starts at an offset of the input.
func checkOnHost(r *result, b device.Block, offset int64, level int) error {
	workers.TakeThread()
	defer workers.ReleaseThread()
	c := idleCheckers.Get()
	defer idleCheckers.Put(c)

	data := r.bitsOf(b).Data
	err := c.decoder.Decode(data, b.Start, &c.block)
	found := decoded{bits: c.block.End - b.Start, length: c.block.Length, size: c.block.Size, crc: c.block.CRC}
	if err == nil && (!found.matches(b, level) || format.Bits(data, b.Start, format.MagicBits) != format.BlockMagic) {
		err = errOtherBlock
	}
	if err != nil {
		// The cause is not wrapped, so that nobody takes it for damage of a file.
		return fmt.Errorf("bzip2: the block for byte %d of the input failed its check: %s", offset, err.Error())
	}
	return nil
}

// checkBatch checks the blocks of the tasks whose Pipelines ask for it, or all if the device is untrusted. It sets the
// fault of each task that fails. The engine may be nil.
func checkBatch(engine *decoding.Engine, tasks []*deviceTask) {
	var checks []*check
	for _, t := range tasks {
		if t.dispatcher.check || t.untrusted() {
			checks = append(checks, &check{deviceTask: t, left: t.task.Work.result.blocks, offset: t.task.From.Offset})
		}
	}
	if engine == nil {
		for _, c := range checks {
			c.allOnHost()
		}
	}
	for {
		checks = slices.DeleteFunc(checks, (*check).over)
		if len(checks) == 0 {
			return
		}
		// Each round passes at least one block of the first check, or ends it.
		first, left := checks[0], len(checks[0].left)
		checkOnDevice(engine, checks)
		if !first.over() && len(first.left) == left {
			first.nextOnHost()
		}
	}
}

// checkOnDevice runs one batch of the decoder, which takes as many of the blocks as fit.
func checkOnDevice(engine *decoding.Engine, checks []*check) {
	spans := make([]decoding.Span, len(checks))
	for i, c := range checks {
		spans[i] = c.remainingSpan()
	}
	if fault := engine.Decode(context.Background(), spans); fault != nil {
		for _, c := range checks {
			c.fault = fault
		}
	}
}

// A check is the checking of one task's blocks, in order. It is the decoding engine's client.
type check struct {
	*deviceTask
	left   []device.Block // that have not passed yet
	offset int64          // in the input, of the first of them
}

func (c *check) over() bool {
	return len(c.left) == 0 || c.fault != nil || c.dispatcher.ctx.Err() != nil
}

// advance moves on to the next block.
func (c *check) advance() {
	c.offset += int64(c.left[0].Size)
	c.left = c.left[1:]
}

func (c *check) nextOnHost() {
	c.fault = checkOnHost(c.task.Work.result, c.left[0], c.offset, c.dispatcher.level)
	c.advance()
}

// allOnHost checks the remaining blocks on as many threads as the Pipeline may use.
func (c *check) allOnHost() {
	var checking errgroup.Group
	checking.SetLimit(c.dispatcher.threads)
	for ; !c.over(); c.advance() {
		block, offset := c.left[0], c.offset
		checking.Go(func() error { return checkOnHost(c.task.Work.result, block, offset, c.dispatcher.level) })
	}
	c.fault = cmp.Or(checking.Wait(), c.fault)
}

func (c *check) remainingSpan() decoding.Span {
	first, last := c.left[0], c.left[len(c.left)-1]
	end := int64(len(c.task.Work.result.bitsOf(last).Data))
	span := decoding.Span{Client: c, From: int64(first.Start), To: 8 * end, End: end}
	for _, b := range c.left {
		span.Expected += int64(max(b.Size, format.LevelBytes)) // even a tiny block needs room for its tables
	}
	return span
}

// CopyInput implements decoding.Client.
func (c *check) CopyInput(dst []byte, offset int64) { copy(dst, c.task.Work.result.data[offset:]) }

// Room implements decoding.Client. The decoded bytes are never kept, so there is always room for them.
func (c *check) Room() int64 { return math.MaxInt64 }

// Deliver implements decoding.Client. It passes blocks up to the first that the device does not confirm.
func (c *check) Deliver(candidates []decoding.Result, _ *decoding.Output, _ int64) {
	for _, found := range candidates {
		if len(c.left) == 0 || found.Start != int64(c.left[0].Start) || found.Verdict != decoding.Good {
			continue
		}
		d := decoded{bits: int(found.End - found.Start), length: found.Length, size: found.Size, crc: found.CRC}
		if d.matches(c.left[0], c.dispatcher.level) {
			c.advance()
		}
	}
}
