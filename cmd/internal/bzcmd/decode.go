package bzcmd

import (
	"errors"
	"io"
	"runtime"
	"time"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/turn"
	"github.com/blocksort/blocksort/internal/bz/decode"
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
	p := j.newPipeline(input)
	done := j.meter.Watch(func() (in, out int64) {
		stats := p.Stats()
		return stats.Bit / 8, stats.Output
	})
	err = caller.Surface(j.copyBlocks(output, p))
	done()
	stats := statsOf(p)
	j.usedDevice = len(stats.Devices) > 0

	trailing = noTrailingData
	switch {
	case err == io.EOF:
	case errors.Is(err, bzip2.ErrTrailingData):
		trailing = stats.InputOffset
		j.warn("trailing data at byte %d ignored", trailing)
	case err == turn.ErrPostponed:
		return trailing, err
	default:
		return trailing, cli.DecodeError(err, stats)
	}
	j.report(cli.Bytes(stats.OutputOffset), stats.OutputOffset, stats, time.Since(start))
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

// newPipeline starts decoding a source with the job's threads.
func (j *job) newPipeline(source io.Reader) *decode.Pipeline {
	config := j.config
	config.Concurrency = j.concurrency()
	return decode.New(source, config)
}

// statsOf returns what a bzip2.Reader in the pipeline's place would.
func statsOf(p *decode.Pipeline) bzip2.Stats {
	inner := p.Stats()
	stats := bzip2.Stats{
		InputOffset: inner.Bit / 8, OutputOffset: inner.Output,
		Blocks: inner.Blocks, HostBlocks: inner.HostBlocks, Fallback: inner.Fallback,
	}
	for _, d := range inner.Devices {
		stats.Devices = append(stats.Devices, (*ocl.Device)(d))
	}
	return stats
}
