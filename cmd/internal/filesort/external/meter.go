package external

import (
	"io"
	"slices"
	"sync"
	"time"

	"github.com/blocksort/blocksort/internal/workers"
)

// The work that each phase does on a byte, in proportion to its usual time.
const (
	readWork  = 1
	sortWork  = 4
	writeWork = 2
	mergeWork = 4
	batchWork = readWork + sortWork + writeWork
)

const (
	// sortRate is in bytes a second for each thread, and is about twice the real rate. A sort counts as half done after the
	// time that it would take at this rate.
	sortRate = 500e6
	// meteredWrite is the most bytes that are written before the Meter moves.
	meteredWrite = 8 << 20
)

// A Meter tells how far the sorts of one input have come. It never goes back: if there turns out to be more work, it goes on
// more slowly.
type Meter struct {
	mu       sync.Mutex
	size     int64   // of the input, or negative if that is not known
	position float64 // in bytes of the input
	workLeft float64
	merges   bool // whether workLeft includes a merge

	// The library does not tell how far a sort has come, so the clock stands in for that.
	sortStart    time.Time
	sortSize     float64 // 0 while no sort runs
	sortReported float64 // the part of it that has been counted
}

// NewMeter returns a Meter for an input of a size, which is negative if it is not known.
func NewMeter(size int64) *Meter { return &Meter{size: size, workLeft: float64(size) * batchWork} }

// Position is a progress.Position.
func (m *Meter) Position() (in, out int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sortSize > 0 {
		sorted := time.Since(m.sortStart).Seconds() * sortRate * float64(workers.Threads())
		m.reportSort(sorted / (sorted + m.sortSize)) // which approaches 1, however long the sort takes
	}
	return int64(m.position), int64(m.position)
}

// Finish counts all the work on so many bytes, which were sorted without a Sorter.
func (m *Meter) Finish(size int) { m.add(size, batchWork) }

func (m *Meter) add(size, workPerByte int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance(float64(size) * float64(workPerByte))
}

func (m *Meter) advance(work float64) {
	if m.workLeft > 0 {
		m.position += (float64(m.size) - m.position) * min(1, work/m.workLeft)
	} else {
		m.position += work / batchWork
	}
	m.workLeft -= work
}

// skip counts bytes that have been read, and need no sorting.
func (m *Meter) skip(size int) { m.add(size, sortWork+writeWork) }

// pruned notes that a sort of so many bytes has written only those that are kept, and that these will be sorted again.
func (m *Meter) pruned(size, kept int) {
	m.expect(int64(kept), sortWork+writeWork)
	m.add(size-kept, writeWork)
}

// expectMerge notes that the input is more than one batch.
func (m *Meter) expectMerge() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.merges {
		m.workLeft += float64(m.size) * mergeWork
		m.merges = true
	}
}

// expectPass notes that so many bytes will be merged once more.
func (m *Meter) expectPass(size int64) { m.expect(size, mergeWork) }

func (m *Meter) expect(size int64, workPerByte int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size >= 0 {
		m.workLeft += float64(size) * float64(workPerByte)
	}
}

// sorting notes that a sort of so many bytes runs until stop is called.
func (m *Meter) sorting(size int) (stop func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sortStart, m.sortSize, m.sortReported = time.Now(), float64(size), 0
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.reportSort(1)
		m.sortSize = 0
	}
}

func (m *Meter) reportSort(part float64) {
	m.advance((part - m.sortReported) * m.sortSize * sortWork)
	m.sortReported = part
}

func (m *Meter) reading(r io.Reader) io.Reader { return meteredReader{m, r} }

func (m *Meter) writing(w io.Writer) io.Writer { return meteredWriter{m, w, writeWork} }

func (m *Meter) merging(w io.Writer) io.Writer { return meteredWriter{m, w, mergeWork} }

type meteredReader struct {
	meter *Meter
	r     io.Reader
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	r.meter.add(n, readWork)
	return n, err
}

type meteredWriter struct {
	meter       *Meter
	w           io.Writer
	workPerByte int
}

func (w meteredWriter) Write(p []byte) (written int, err error) {
	for chunk := range slices.Chunk(p, meteredWrite) {
		n, err := w.w.Write(chunk)
		written += n
		w.meter.add(n, w.workPerByte)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
