package bzcmd

import (
	"errors"
	"io"
	"runtime"
	"time"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/ocl"
)

// A job drives the pipeline itself, and not through a bzip2.Reader, because it must know a block's size before the
// block's bytes take memory. Forty bytes of input can expand to 46 MB, and hundreds of jobs may be running.

const (
	// largeBlock is the decoded size above which a block counts against the schedule's pool for large blocks. A pipeline
	// keeps smaller ones in buffers that it has anyway.
	largeBlock = 2 << 20
	// hugeBlock is the size above which a job collects the garbage when it ends, so that the next job reuses its buffer.
	// Otherwise several dead buffers pile up. Collecting takes less time than expanding such a block.
	hugeBlock = 16 << 20
)

// noTrailingData is the offset that decode returns when the input ends with its last stream.
const noTrailingData = -1

// decode decodes the input into output, or only checks it if output is nil. It returns the offset of any trailing data,
// and warns of it.
func (j *job) decode(input io.Reader, output io.Writer) (trailing int64, err error) {
	start := time.Now()
	config := j.config
	config.Concurrency = min(config.Concurrency, j.maxThreads)
	p := decode.New(input, config)
	done := j.meter.Watch(func() (in, out int64) {
		stats := p.Stats()
		return stats.Bit / 8, stats.Output
	})
	err = caller.Surface(j.copyBlocks(output, p))
	done()
	stats := p.Stats()
	j.usedDevice = len(stats.Devices) > 0

	trailing = noTrailingData
	switch {
	case err == io.EOF:
	case errors.Is(err, bzip2.ErrTrailingData):
		trailing = stats.Bit / 8
		j.warn("trailing data at byte %d ignored", trailing)
	case err == errPostponed:
		return trailing, err
	default:
		if damage, ok := errors.AsType[*chain.DamageError](err); ok && !errors.Is(err, ocl.ErrDevice) {
			err = (*bzip2.DamageError)(damage)
		}
		return trailing, cli.DecodeError(err, bzip2.Stats{Blocks: stats.Blocks, InputOffset: stats.Bit / 8})
	}
	if j.verbose > 0 {
		j.report(stats, time.Since(start))
	}
	return trailing, nil
}

// copyBlocks writes every block to output, unless that is nil. It returns the error that ended the pipeline, which is
// io.EOF after the last block.
func (j *job) copyBlocks(output io.Writer, p *decode.Pipeline) (err error) {
	memory := reservation{pool: j.largeBlocks}
	largest := 0
	defer func() {
		p.Abort(err) // Close would wait for a read, which on a pipe may never end
		if largest > hugeBlock {
			runtime.GC()
		}
		memory.release()
	}()
	p.Eager()
	for {
		block, err := p.Peek(false)
		if err != nil {
			return err
		}
		if output != nil {
			largest = max(largest, block.Size)
			if largest > largeBlock {
				if err := memory.growTo(int64(largest), j.turn); err != nil {
					return err
				}
			}
			if block, err = p.Peek(true); err != nil {
				return err
			}
			if _, err := output.Write(block.Data); err != nil {
				return err
			}
		}
		p.Commit()
	}
}

// report adds the lines that -v prints for a file.
func (j *job) report(stats decode.Stats, took time.Duration) {
	if stats.Fallback != nil {
		j.say("the host took over: %v", stats.Fallback)
	}
	var devices []*ocl.Device
	for _, d := range stats.Devices {
		devices = append(devices, (*ocl.Device)(d))
	}
	j.say("%s in %.3f s, %s on %s; the host took %d of %d blocks", cli.Bytes(stats.Output), took.Seconds(),
		cli.Rate(stats.Output, took), cli.DeviceNames(devices), stats.HostBlocks, stats.Blocks)
}
