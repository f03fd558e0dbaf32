package filesort

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/filesort/npy"
	"github.com/blocksort/blocksort/cmd/internal/filesort/pages"
	"github.com/blocksort/blocksort/cmd/internal/filesort/records"
	"github.com/blocksort/blocksort/cmd/internal/progress"
)

// shortRowsMemory is the most memory in which several rows of an array are sorted together. A row that needs more is sorted
// as a file of its own would be.
const shortRowsMemory = 64 << 20

// An array is the data of a .npy file, which is being sorted along its last axis.
type array struct {
	*sorter
	data    *arrayReader
	key     records.Key
	rowLen  int64
	keptLen int64 // how many keys of each row are written
}

func (s *sorter) sortArray(file *source) error {
	header, err := npy.Read(file.reader)
	if errors.Is(err, npy.ErrDamaged) {
		err = cli.WithStatus(cli.Damaged, err)
	} else if err == nil {
		err = s.checkArray(header)
	}
	if err == nil && file.size != progress.Unknown { // better now than after the long work
		err = checkDataSize(file.size-header.Size, header.DataSize)
	}
	if err != nil {
		return inputError(file.name, err)
	}
	lastAxis := &header.Shape[len(header.Shape)-1]
	a := &array{
		sorter: s, data: &arrayReader{file, header.DataSize}, rowLen: *lastAxis, keptLen: *lastAxis,
		key: records.Key{Type: header.Type, BigEndian: header.BigEndian, Descending: s.Descending, NaNsLast: true},
	}
	if len(s.Keys) > 0 {
		a.key.Descending = s.directedKeys()[0].Descending
	}
	if s.Top != All {
		a.keptLen = min(a.rowLen, s.Top)
		*lastAxis = a.keptLen
	}
	if _, err := s.out.Write(header.Bytes()); err != nil || a.keptLen == 0 && a.rowLen > 0 {
		return err
	}
	for a.data.left > 0 {
		if err := a.sortNextRows(); err != nil {
			return err
		}
	}
	return a.data.checkEnd()
}

// checkArray refuses an array that cannot be sorted, or that is not what the flags say.
func (s *sorter) checkArray(h *npy.Header) error {
	// With only one axis that is longer than 1, both orders are the same.
	longAxes := len(slices.DeleteFunc(slices.Clone(h.Shape), func(length int64) bool { return length == 1 }))
	switch {
	case len(h.Shape) == 0:
		return errors.New("the array is a single number, with no axis to sort along")
	case h.FortranOrder && longAxes > 1 && h.DataSize > 0:
		return errors.New("the array has fortran_order; save numpy.ascontiguousarray of it")
	case len(s.Keys) > 0 && s.Keys[0].Type != h.Type:
		return fmt.Errorf("the array has the type %s, not %s; a .npy file needs no --type", h.Type, s.Keys[0].Type)
	case len(s.Keys) > 1 || len(s.Keys) == 1 && s.RecordSize != s.Keys[0].Size():
		return errors.New("a .npy file is sorted along its last axis, and has no records for --record-size or --key")
	}
	return nil
}

// sortNextRows sorts and writes one long row, or as many short ones as fit the memory.
func (a *array) sortNextRows() error {
	rowSize := a.rowLen * int64(a.key.Size())
	rows := int64(float64(min(a.memory.sorting, shortRowsMemory)) / records.RowMemory(a.key, a.rowLen))
	if rows == 0 {
		return a.sortItems(records.NewOrder(a.key.Size(), a.key), io.LimitReader(a.data, rowSize), rowSize)
	}
	var buffer pages.Buffer
	defer buffer.Free()
	data, err := buffer.Extend(int(min(rows*rowSize, a.data.left)))
	if err != nil {
		return err
	}
	if _, err := io.ReadFull(a.data, data); err != nil {
		return err
	}
	if err := records.SortRows(a.key, data, int(a.rowLen), a.place()); err != nil {
		return err
	}
	defer a.meter.Finish(len(data))
	if a.keptLen < a.rowLen {
		data = shortenRows(data, int(rowSize), int(a.keptLen)*a.key.Size())
	}
	_, err = a.out.Write(data)
	return err
}

// shortenRows keeps the front of each row, and moves those together.
func shortenRows(data []byte, rowSize, keptSize int) []byte {
	kept := data[:0]
	for row := range slices.Chunk(data, rowSize) {
		kept = append(kept, row[:keptSize]...)
	}
	return kept
}

// An arrayReader reads an array's data, and fails if the file has less.
type arrayReader struct {
	file *source
	left int64
}

func (r *arrayReader) Read(p []byte) (int, error) {
	n, err := r.file.reader.Read(p)
	r.left -= int64(n)
	if err == io.EOF && r.left > 0 {
		err = cutShort(r.left)
	}
	if err != nil && err != io.EOF {
		err = inputError(r.file.name, err)
	}
	return n, err
}

func cutShort(missing int64) error {
	return cli.WithStatus(cli.Damaged, fmt.Errorf("ends unexpectedly: the array lacks %s", cli.Counted(missing, "byte")))
}

// errMoreData refuses a file that goes on after the array, since the output would lack those bytes.
var errMoreData = errors.New("has more data after its array, and only a file of one array can be sorted")

func checkDataSize(size, want int64) error {
	switch {
	case size < want:
		return cutShort(want - size)
	case size > want:
		return errMoreData
	}
	return nil
}

// checkEnd is called after the array's last byte has been read.
func (r *arrayReader) checkEnd() error {
	_, err := io.ReadFull(r, make([]byte, 1))
	switch err {
	case io.EOF:
		return nil
	case nil:
		return inputError(r.file.name, errMoreData)
	}
	return err
}
