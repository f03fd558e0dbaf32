package gpu

import (
	"reflect"
	"strings"
	"unsafe"
)

// Bytes returns the memory of a slice whose elements hold no pointers.
func Bytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*SizeOf[T]())
}

// Elements undoes Bytes. The memory must be aligned for a T.
func Elements[T any](memory []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/SizeOf[T]())
}

// UnclearedInts is make([]int, n) without the zeros, for a download to fill. Go writes those on one thread, which takes longer
// than the download. A strings.Builder is the only public way to memory that has not been cleared.
func UnclearedInts(n int) []int {
	var memory strings.Builder
	memory.Grow(max(n, 1) * SizeOf[int]())
	memory.WriteByte(0) // an empty string need not point to it
	return unsafe.Slice((*int)(unsafe.Pointer(unsafe.StringData(memory.String()))), n)
}

// SizeOf returns the size of a T in bytes.
func SizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// HasPointers reports whether values of the type hold pointers. Such values must stay in Go's memory, where the garbage
// collector can see them.
func HasPointers(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return t.Len() > 0 && HasPointers(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if HasPointers(field.Type) {
				return true
			}
		}
		return false
	default:
		return kind < reflect.Bool || kind > reflect.Complex128 // between these are all the kinds of number
	}
}
