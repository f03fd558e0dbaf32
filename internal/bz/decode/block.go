package decode

import (
	"errors"
	"fmt"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/decode/schedule"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Block is a real block whose CRC has passed.
type Block struct {
	At   chain.Position // of its magic number
	End  int64          // in bits
	Size int
	CRC  uint32
	Data []byte // if it was asked for; valid until Commit

	Inspection any // what the function given to Inspect made of the block, or nil

	Device    *gpu.Device // nil if the host decoded it
	Corrected bool        // a device refused it wrongly, which Config.Tolerant lets pass
}

// current is the block at the chain's position, once it has been found.
type current struct {
	Block
	found bool

	// Either fromHost or fromDevice has the block's bytes. The schedule owns that result and frees it, unless
	// decodedAgain is set: then the consumer has decoded the block itself, and forget frees it.
	fromHost     *host.Decoded
	fromDevice   *deviceResult // the block is its candidates[0]
	decodedAgain bool

	expanded []byte // memory for the bytes of a block that is too large for a host.Decoded, kept for the next one
}

func (c *current) setFromHost(at chain.Position, block *host.Decoded) {
	c.Block = Block{At: at, End: at.Bit/8*8 + int64(block.End), Size: block.Size, CRC: block.CRC}
	c.fromHost = block
}

// forget clears the current block, so that the next findBlock looks for one again.
func (c *current) forget() {
	if c.decodedAgain {
		decodedPool.Put(c.fromHost)
	}
	*c = current{expanded: c.expanded}
}

func (c *current) free() {
	c.forget()
	c.expanded = nil
}

// Peek returns the next block, and the same one again until Commit. The block may reach past Config.MaxOutput. Any
// error is the Pipeline's end, and io.EOF is the good end.
func (p *Pipeline) Peek(withData bool) (Block, error) {
	// Loading a block's data can show that it must be decoded again, which is why this loops.
	for p.err == nil {
		err := p.findBlock()
		if err == nil && withData && p.current.Data == nil {
			err = p.loadData()
		}
		if err != nil {
			p.fail(err)
		} else if p.current.found {
			break
		}
	}
	p.placement.reportFallback()
	return p.current.Block, p.err
}

// Commit moves the chain past the block that Peek returned.
func (p *Pipeline) Commit() {
	block := &p.current.Block
	p.chain.Pass(block.End, block.Size, block.CRC)
	p.committed(block.Device)
}

// committed follows each move of the chain past blocks. A device decoded them, or with nil the host.
func (p *Pipeline) committed(by *gpu.Device) {
	p.progress.commit(p.chain.Position, by)
	p.current.forget()
	p.feed.anyCommitted = true
	p.advance()
}

// findBlock makes the next real block the current one, unless there is a current one already.
func (p *Pipeline) findBlock() error {
	if err := p.config.Context.Err(); err != nil || p.current.found {
		return err
	}
	if err := p.placement.choose(); err != nil {
		return err
	}
	if err := p.followChain(); err != nil {
		return err
	}
	r, err := p.awaitResult()
	if err != nil {
		return err
	}
	length, err := p.accept(r)
	if err == nil {
		err = p.chain.CheckLength(length)
	}
	p.current.found = err == nil
	return err
}

// followChain reads on until the chain stands at a block's magic number.
func (p *Pipeline) followChain() error {
	for {
		need, err := p.chain.ToBlock(&p.feed.view)
		if need == 0 {
			return err
		}
		p.advance() // so that a file of nothing but empty streams is not all kept
		if err := p.feed.await(need); err != nil {
			return err
		}
	}
}

// awaitResult follows the schedule's steps until the task at the chain's position is done, and returns its result.
func (p *Pipeline) awaitResult() (result, error) {
	// reported is the size of the input that the schedule is sure to know of. The feed's view may be newer, and may
	// already hold the rest of the block. Waiting for more than that view has would hang on a source that has paused.
	var reported int64
	for inputChanged := true; ; {
		if inputChanged {
			p.readAheadIfAllowed()
			reported = p.feed.view.Size
			p.advance()
		}
		step, r, fault := p.dispatcher.next()
		var err error
		switch step {
		case schedule.Take:
			return r, nil
		case schedule.Fail:
			err = fault
		case schedule.Read:
			err = p.feed.await(reported + 1)
		case schedule.DecodeHere:
			p.dispatcher.WorkOnHost()
			err = p.config.Context.Err()
		case schedule.Wait:
			err = p.dispatcher.wait()
		}
		if err != nil {
			return result{}, err
		}
		inputChanged = step == schedule.Read
	}
}

func (p *Pipeline) readAheadIfAllowed() {
	if p.feed.mayStartReadingAhead() && (!p.config.Serial || !p.placement.onHost()) {
		p.placement.learnSourceSize(&p.feed)
		p.feed.readingAhead = true
	}
}

// accept makes the current block out of a result's candidate at the chain's position. If that is not good, the host
// decodes it again and decides. It returns the block's length before byte runs are expanded.
func (p *Pipeline) accept(r result) (length int, err error) {
	at := p.chain.Position
	if r.fromDevice == nil {
		if r.fromHost == nil || r.start != at.Bit {
			return p.decodeAgain()
		}
		p.current.setFromHost(at, r.fromHost)
		p.current.Inspection = r.inspection
		return r.fromHost.Length, nil
	}

	c := r.fromDevice.skipTo(at.Bit)
	if c != nil && c.Verdict == device.Good {
		p.current.Block = Block{At: at, End: c.End, Size: c.Size, CRC: c.CRC, Device: r.fromDevice.device}
		p.current.fromDevice = r.fromDevice
		return c.Length, nil
	}
	length, err = p.decodeAgain()
	if err != nil || c != nil && c.Verdict == device.LeftToHost {
		return length, err
	}
	// The block is good, and the device missed it or called it damaged.
	p.current.Corrected = true
	if p.config.Tolerant {
		return length, nil
	}
	fault := fmt.Errorf("it failed to decode block %d at byte %d, which is good", at.Blocks, at.Bit/8)
	return length, p.dispatcher.rejectDevices(r.fromDevice.device.Fault(fault))
}

// decodeAgain is accept for a block that has no good result.
func (p *Pipeline) decodeAgain() (length int, err error) {
	block, err := p.feed.decodeBlock(p.chain.Bit)
	if reason, ok := errors.AsType[format.Damage](err); ok {
		return 0, p.chain.Damage("%s", reason)
	} else if err != nil {
		return 0, err
	}
	p.current.setFromHost(p.chain.Position, block)
	p.current.decodedAgain = true
	return block.Length, nil
}

// loadData sets the current block's Data, or forgets the block if it must be decoded again.
func (p *Pipeline) loadData() (err error) {
	c := &p.current
	if c.fromHost != nil {
		c.Data = c.fromHost.Bytes(&c.expanded)
		return nil
	}
	p.startDownloads()
	c.Data, err = c.fromDevice.download.await(p.config.Context, &c.fromDevice.candidates[0])
	switch {
	case err == errEvicted:
		p.dispatcher.redo(inOutput(c.fromDevice.output))
	case errors.Is(err, gpu.ErrDevice):
		_ = p.dispatcher.rejectDevices(err) // if the host does not take over, the next step is Fail
	default:
		return err
	}
	c.forget()
	return nil
}

// startDownloads starts to download the current block's result, and downloadsAhead more.
//
// A block that is too large for a usual staging buffer takes up to 46 MB of the host's memory. Such a block is
// downloaded ahead only if the current block is that large too. A consumer can thus see the first large block with
// Peek(false) before any of that memory is taken.
func (p *Pipeline) startDownloads() {
	visited, allowLarge := 0, p.current.Size > gpu.StagingSize
	p.dispatcher.eachDone(func(r result) bool {
		if r.fromDevice != nil {
			r.fromDevice.startDownload(allowLarge || visited == 0)
		}
		visited++
		return visited <= downloadsAhead
	})
}
