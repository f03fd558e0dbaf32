package decode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Block is a real block whose CRC has passed.
type Block struct {
	At   Position // of its magic number
	End  int64    // in bits
	Size int
	CRC  uint32
	Data []byte // if it was asked for; good until Commit

	Device    *gpu.Device // nil if the host decoded it
	Corrected bool        // a device refused it wrongly, under Config.Tolerant
}

// current is the block at the chain's place, once that is found. If the host did not decode it, it is the first of
// the head task's.
type current struct {
	Block
	found   bool
	length  int // before byte runs are expanded
	decoded *host.Decoded
	spare   []byte // for blocks that expand a lot
}

func (c *current) clear() {
	if c.decoded != nil {
		blockPool.Put(c.decoded)
	}
	*c = current{spare: c.spare}
}

func (c *current) free() {
	c.clear()
	c.spare = nil
}

// Peek returns the next block, the same one until Commit. The block may reach past Config.MaxOutput. Any error is
// the pipeline's end, and io.EOF the good one.
func (p *Pipeline) Peek(withData bool) (Block, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.reportFallback()
	for p.err == nil {
		err := p.peek()
		if err == nil && withData && p.current.Data == nil {
			err = p.bringData()
		}
		if err != nil {
			_ = p.fail(err)
		} else if p.current.found {
			return p.current.Block, nil
		}
	}
	return Block{}, p.err
}

// Commit moves the chain past the block that Peek returned.
func (p *Pipeline) Commit() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.commit()
}

func (p *Pipeline) commit() {
	c, stats := &p.current, &p.stats
	stats.Position = stats.after(&c.Block)
	if c.Device == nil {
		stats.HostBlocks++
	} else if !slices.Contains(stats.Devices, c.Device) {
		stats.Devices = append(stats.Devices, c.Device)
	}
	c.clear()
	p.consumed = true
	p.dropPassed()
	p.offerWork()
}

func (p *Pipeline) peek() error {
	if err := p.config.Context.Err(); err != nil || p.current.found {
		return err
	}
	if err := p.chooseRoute(); err != nil {
		return err
	}
	if err := p.toNextBlock(); err != nil {
		return err
	}
	t, err := p.awaitTask()
	if err == nil {
		err = p.takeResult(t)
	}
	if reason, ok := errors.AsType[format.Damage](err); ok {
		return p.damage("%s", reason)
	} else if err != nil {
		return err
	}
	c := &p.current
	if most := p.stats.Level * format.LevelBytes; c.length > most {
		return p.damage("the block has %d bytes, and its stream's level allows %d", c.length, most)
	}
	c.found, c.At = true, p.stats.Position
	return nil
}

// awaitTask returns the done task that covers the chain's place.
func (p *Pipeline) awaitTask() (*task, error) {
	for {
		p.startReadingAhead()
		p.dropPassed()
		p.relieve()
		p.offerWork()
		t := p.tasks.head()
		_, _, urgent := p.tasks.unclaimed()
		var err error
		switch {
		case t != nil && t.state == done:
			return t, nil
		case urgent && p.deviceErr != nil:
			return nil, p.deviceErr
		case t == nil && p.input.settled(p.stats.Bit) <= p.stats.Bit:
			err = p.awaitInput(p.input.size + 1)
		case urgent && p.workOnHost():
			err = p.config.Context.Err()
		default:
			err = p.wait()
		}
		if err != nil {
			return nil, err
		}
	}
}

// takeResult makes the candidate at the chain's place the current block, or has the host decide about it.
func (p *Pipeline) takeResult(t *task) error {
	bit := p.stats.Bit
	if t.share == nil {
		if t.start == bit && t.decoded != nil {
			p.takeFromHost(t.decoded)
			t.decoded = nil
			return nil
		}
		return p.takeAlone()
	}
	for len(t.blocks) > 0 && t.blocks[0].Start < bit {
		t.blocks = t.blocks[1:]
	}
	d, verdict := t.share.crew.engine.Device(), device.Damaged
	if len(t.blocks) > 0 && t.blocks[0].Start == bit {
		verdict = t.blocks[0].Verdict
	}
	if verdict == device.Good {
		block := t.blocks[0]
		p.current.Block, p.current.length = Block{End: block.End, Size: block.Size, CRC: block.CRC, Device: d}, block.Length
		return nil
	}
	if err := p.takeAlone(); err != nil || verdict == device.LeftToHost {
		return err
	}
	if p.current.Corrected = true; p.config.Tolerant {
		return nil
	}
	p.deviceFailed(d.Fault(fmt.Errorf("it failed to decode block %d at byte %d, which is good", p.stats.Blocks, bit/8)))
	p.redo(nil)
	return p.deviceErr
}

func (p *Pipeline) takeAlone() error {
	block, err := p.decodeAlone()
	if err == nil {
		p.takeFromHost(block)
	}
	return err
}

func (p *Pipeline) takeFromHost(block *host.Decoded) {
	c := &p.current
	c.Block = Block{End: p.stats.Bit/8*8 + int64(block.End), Size: block.Size, CRC: block.CRC}
	c.length, c.decoded = block.Length, block
}

// bringData fills in the current block's Data, or forgets the block if it must be decoded again.
func (p *Pipeline) bringData() (err error) {
	c := &p.current
	if c.decoded != nil {
		p.unlocked(func() { c.Data = c.decoded.Bytes(&c.spare) })
		return nil
	}
	c.Data, err = p.downloaded()
	switch {
	case errors.Is(err, errTakenBack):
		p.redo(p.tasks.head().output)
	case errors.Is(err, gpu.ErrDevice):
		p.deviceFailed(err)
		p.redo(nil)
	default:
		return err
	}
	c.clear()
	return nil
}
