package decode

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"strings"
	"sync"
)

// A file is a source whose ReadAt gives the same bytes as its Read.
type file interface {
	io.ReaderAt
	io.Seeker
}

// asFile goes by type and not by methods, since a wrapper that decrypts or counts may have inherited those.
func asFile(source io.Reader) file {
	switch source := source.(type) {
	case *bytes.Reader, *strings.Reader, *io.SectionReader:
		return source.(file)
	case *os.File:
		if info, err := source.Stat(); err == nil && info.Mode().IsRegular() {
			return source
		}
	}
	return nil
}

// readSideBySide reads the next pages of a file on several threads. One thread copies less than a GPU decodes.
func (p *Pipeline) readSideBySide(file file) (total int, err error) {
	const threads, pagesEach = 8, 8
	in := &p.input
	var rooms [threads * pagesEach][]byte
	count := min(max(int((p.window()-(in.size-p.stats.Bit/8))/pageSize), pagesEach), len(rooms))
	for i, offset := 0, in.size; i < count; i++ {
		rooms[i] = in.unfilled(offset)
		offset += int64(len(rooms[i]))
	}
	p.unlocked(func() {
		var start int64
		if start, err = file.Seek(0, io.SeekCurrent); err != nil {
			return
		}
		var parts [threads]struct {
			n   int
			err error
		}
		var readers sync.WaitGroup
		for first := 0; first < count; first += pagesEach {
			part, offset := &parts[first/pagesEach], start
			if first > 0 {
				offset += int64(len(rooms[0]) + (first-1)*pageSize)
			}
			readers.Go(func() { part.n, part.err = readAt(file, rooms[first:min(first+pagesEach, count)], offset) })
		}
		readers.Wait()
		for i := 0; i < threads && err == nil; i++ {
			total, err = total+parts[i].n, parts[i].err
		}
		_, seekErr := file.Seek(start+int64(total), io.SeekStart)
		err = cmp.Or(seekErr, err)
	})
	return total, err
}

func readAt(file io.ReaderAt, rooms [][]byte, offset int64) (total int, err error) {
	for _, room := range rooms {
		n, err := file.ReadAt(room, offset+int64(total))
		if total += n; err != nil {
			return total, err
		}
	}
	return total, nil
}
