package progress

import "io/fs"

// Unknown is the size of an input that does not tell it, such as a pipe.
const Unknown = -1

// SizeOf returns the size of a regular file, and Unknown for any other.
func SizeOf(info fs.FileInfo) int64 {
	if !info.Mode().IsRegular() {
		return Unknown
	}
	return info.Size()
}

// Sum adds two sizes. It is Unknown if either is.
func Sum(a, b int64) int64 {
	if a == Unknown || b == Unknown {
		return Unknown
	}
	return a + b
}
