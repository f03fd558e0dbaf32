package item

import (
	"bytes"
	"math"
)

// A Framing says where items end: after Size bytes, or if that is 0, after each Terminator. Unless a method says
// otherwise, its data starts with an item.
type Framing struct {
	Size       int
	Terminator byte
}

// Count returns how many items end in data.
func (f Framing) Count(data []byte) int { return f.CountFrom(data, 0) }

// CountFrom returns how many items have their last byte in data[from:].
func (f Framing) CountFrom(data []byte, from int) int {
	if f.Size > 0 {
		return len(data)/f.Size - from/f.Size
	}
	return bytes.Count(data[from:], []byte{f.Terminator})
}

// Whole returns the items that end in data.
func (f Framing) Whole(data []byte) []byte {
	if f.Size > 0 {
		return data[:len(data)-len(data)%f.Size]
	}
	// bytes.LastIndexByte looks at one byte at a time, so the faster IndexByte passes over a long line.
	const block = 256
	for len(data) > block && bytes.IndexByte(data[len(data)-block:], f.Terminator) < 0 {
		data = data[:len(data)-block]
	}
	return data[:bytes.LastIndexByte(data, f.Terminator)+1]
}

// Around returns the bounds of the item that has the byte data[at]. That item must end in data.
func (f Framing) Around(data []byte, at int) (start, end int) {
	return len(f.Whole(data[:at])), f.end(data, at)
}

func (f Framing) end(data []byte, at int) int {
	if f.Size > 0 {
		return at - at%f.Size + f.Size
	}
	return at + bytes.IndexByte(data[at:], f.Terminator) + 1
}

// Last returns the last of one or more whole items.
func (f Framing) Last(data []byte) []byte { return data[len(f.Whole(data[:len(data)-1])):] }

// Front returns the first of some whole items, up to the one that reaches a size.
func (f Framing) Front(data []byte, size int) []byte {
	if size >= len(data) {
		return data
	}
	return data[:f.end(data, max(size-1, 0))]
}

// Cut cuts whole items into chunks of whole items, each of about a size.
func (f Framing) Cut(data []byte, size int) (chunks [][]byte) {
	for len(data) > 0 {
		chunk := f.Front(data, size)
		chunks, data = append(chunks, chunk), data[len(chunk):]
	}
	return chunks
}

// A Head finds the end of the first items of a stream.
type Head struct {
	framing Framing
	left    int64 // bytes if the items have a size, and else terminators
}

// Head returns the Head of so many items.
func (f Framing) Head(items int64) *Head {
	size := int64(max(f.Size, 1))
	return &Head{f, min(items, math.MaxInt64/size) * size}
}

// Take is given the next bytes of the stream, and returns how many of them belong to the head.
func (h *Head) Take(next []byte) (n int) {
	if h.framing.Size > 0 {
		n = int(min(h.left, int64(len(next))))
		h.left -= int64(n)
		return n
	}
	if count := int64(h.framing.Count(next)); count < h.left {
		h.left -= count
		return len(next)
	}
	for ; h.left > 0; h.left-- {
		n = h.framing.end(next, n)
	}
	return n
}

// Complete reports whether all of the head has been taken.
func (h *Head) Complete() bool { return h.left == 0 }
