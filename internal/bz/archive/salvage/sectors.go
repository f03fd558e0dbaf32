package salvage

import (
	"errors"
	"io"
	"syscall"
)

// sectorSize is a page of the system's cache, which fails as a whole.
const sectorSize = 4096

// zeroBadSectors reads zeros where the disk fails, so that only the blocks there are lost.
type zeroBadSectors struct {
	source *io.SectionReader
}

func (z zeroBadSectors) ReadAt(p []byte, offset int64) (int, error) {
	for done := 0; ; {
		n, err := z.source.ReadAt(p[done:], offset+int64(done))
		if done += n; !errors.Is(err, syscall.EIO) {
			return done, err
		}
		// A failed read need not have delivered the good bytes before the fault, so try one sector alone.
		at := offset + int64(done)
		sector := p[done:][:min(int64(len(p)-done), sectorSize-at%sectorSize, z.source.Size()-at)]
		if n, _ := z.source.ReadAt(sector, at); n < len(sector) {
			clear(sector[n:])
		}
		if done += len(sector); done == len(p) {
			return done, nil
		}
	}
}
