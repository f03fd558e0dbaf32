package encode

import (
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// maxKept is how many bytes of input all Pipelines together may keep for devices. Their results can take as much again, and
// a device's staging buffers 256 MiB, which leaves the whole within 1.5 GiB.
// It is a variable only so that a test can shrink it.
var maxKept int64 = 512 << 20

// mostHeld returns a bound on the input that one Pipeline keeps. Whatever its allowance, it may keep one block's.
func mostHeld() int { return int(max(maxKept, format.MaxSize)) }

// allKept counts the Pipelines that are on devices, and the bytes that they keep.
var allKept struct{ pipelines, bytes atomic.Int64 }

// A memoryShare is one Pipeline's part of allKept.
type memoryShare struct {
	joined bool
	bytes  int64
}

func (m *memoryShare) join() {
	m.joined = true
	allKept.pipelines.Add(1)
}

// allowance returns how many bytes the Pipeline may keep: an equal part of maxKept, if the others have left that much.
func (m *memoryShare) allowance() int64 {
	return min(maxKept/allKept.pipelines.Load(), maxKept-(allKept.bytes.Load()-m.bytes))
}

// hold notes that the Pipeline now keeps so many bytes.
func (m *memoryShare) hold(bytes int64) {
	allKept.bytes.Add(bytes - m.bytes)
	m.bytes = bytes
}

// leave undoes join. Leaving again does nothing.
func (m *memoryShare) leave() {
	if m.joined {
		m.joined = false
		m.hold(0)
		allKept.pipelines.Add(-1)
	}
}
