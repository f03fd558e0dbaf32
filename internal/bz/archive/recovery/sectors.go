package recovery

import (
	"context"
	"io"
	"syscall"

	"github.com/blocksort/blocksort/internal/caller"
)

// sectorSize is a page of the system's cache, which fails as a whole.
const sectorSize = 4096

// zeroBadSectors reads zeros where the disk fails, so that only the blocks there are lost.
type zeroBadSectors struct {
	ctx    context.Context // a failing disk can take seconds for each sector
	source *io.SectionReader
}

func (z zeroBadSectors) ReadAt(p []byte, offset int64) (done int, err error) {
	for done < len(p) && err == nil {
		var n int
		n, err = caller.ReadAt(z.source, p[done:], offset+int64(done))
		done += n
		if caller.Returned(err, syscall.EIO) {
			// A failed read need not have delivered the good bytes before the bad sector, so try one sector alone.
			n, err = z.readSector(p[done:], offset+int64(done))
			done += n
		}
	}
	return done, err
}

// readSector reads from an offset to the end of its sector at most, and gives zeros for what the disk cannot read.
func (z zeroBadSectors) readSector(p []byte, offset int64) (int, error) {
	if err := z.ctx.Err(); err != nil {
		return 0, err
	}
	sector := p[:min(int64(len(p)), sectorSize-offset%sectorSize, z.source.Size()-offset)]
	n, err := caller.ReadAt(z.source, sector, offset)
	if !caller.Returned(err, syscall.EIO) {
		return n, err
	}
	clear(sector[n:])
	return len(sector), nil
}
