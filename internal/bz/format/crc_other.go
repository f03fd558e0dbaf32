//go:build !amd64 || purego

package format

func updateVectors(register uint32, p []byte) uint32 { return updateMirrored(register, p) }
