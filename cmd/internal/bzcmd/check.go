package bzcmd

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/caller"
)

// An input is removed only after its compressed file has been read back and decoded, and the digest of the result
// matches the digest of the input.
//
// The host takes the input's digest in a pass of its own, so that it owes nothing to the Writer or to a device. The
// decoder computes the CRC of each block's bytes anyway, and the result's digest is joined from those. So the decoded
// bytes never have to leave a device.

// collectAfter is the size of input above which the Writer's buffers are collected before the check. The decoder then
// reuses their memory, which would otherwise add to its own.
const collectAfter = 256 << 20

// encodeAndCheck is encode for an input that is to be removed.
func (j *job) encodeAndCheck(input *inputFile, output *outputFile) (w *bzip2.Writer, reasonToKeep string, err error) {
	w, want, err := j.encodeAndDigest(input, output)
	if err != nil {
		return nil, "", err
	}
	if want.size > collectAfter {
		runtime.GC()
	}
	got, err := j.decodeToDigest(output)
	switch {
	case err != nil:
		return nil, "", err
	case got == want:
		return w, "", nil
	case input.changed(): // the two passes over it saw different data
		return w, inputChanged, nil
	default:
		return nil, "", checkFailed(fmt.Errorf("it holds %v, but the input has %v", got, want))
	}
}

// encodeAndDigest is encode, and also returns the input's digest. The two passes over a regular file run at the same
// time, so that the second to reach a page is likely to find it in the system's cache.
func (j *job) encodeAndDigest(input *inputFile, output io.Writer) (*bzip2.Writer, digest, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var d digest
	var digesting errgroup.Group
	source := io.Reader(input.File)
	if input.info.Mode().IsRegular() {
		digesting.Go(func() (err error) {
			d, err = digestFile(ctx, input, input.info.Size(), j.concurrency())
			return err
		})
	} else {
		source = io.TeeReader(source, &d) // a pipe can be read only once
	}
	w, err := j.encode(source, output)
	if err == nil {
		err = digesting.Wait()
	}
	if err != nil {
		return nil, digest{}, err
	}
	return w, d, nil
}

// decodeToDigest decodes the whole of a file that has just been written, and returns the digest of the result.
func (j *job) decodeToDigest(output *outputFile) (d digest, err error) {
	start := time.Now()
	if _, err := output.temporary.Seek(0, io.SeekStart); err != nil {
		return d, err
	}
	p := j.newPipeline(output.temporary.File)
	defer p.Close()
	defer j.watch(checkingShare, func() int64 { return p.Stats().Output })()

	for p.Eager(); ; p.Commit() {
		block, err := p.Peek(false)
		if err == io.EOF {
			break
		} else if err != nil {
			return d, checkFailed(cli.DecodeError(caller.Surface(err), statsOf(p)))
		}
		d.append(digest{int64(block.Size), block.CRC})
	}
	j.report("decoded again", d.size, statsOf(p), time.Since(start))
	return d, nil
}

func checkFailed(reason error) error {
	return cli.WithStatus(cli.Fault, fmt.Errorf("kept, and no output written, because the output failed its check: %w", reason))
}
