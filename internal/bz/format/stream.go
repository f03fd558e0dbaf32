package format

import "strings"

// Signature opens a stream. The level follows it, as a digit from 1 to MaxLevel.
const Signature = "BZh"

// StreamHeaderBytes is the length of the signature and the level.
const StreamHeaderBytes = len(Signature) + 1

// StreamLevel returns the level of the stream whose header starts data, or 0 if none does.
func StreamLevel(data []byte) int {
	if len(data) < StreamHeaderBytes || string(data[:len(Signature)]) != Signature {
		return 0
	}
	if level := int(data[len(Signature)]) - '0'; level >= 1 && level <= MaxLevel {
		return level
	}
	return 0
}

// IsCutHeader reports whether data is the start of a stream's header, without the whole of it. Empty data counts.
func IsCutHeader(data []byte) bool { return strings.HasPrefix(Signature, string(data)) }
