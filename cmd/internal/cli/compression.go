package cli

import "bytes"

// otherCompressions has the magic number of each common kind of compressed file but bzip2.
var otherCompressions = map[string]string{"gzip": "\x1f\x8b\x08", "xz": "\xfd7zXZ\x00", "zstd": "\x28\xb5\x2f\xfd"}

// LongestMagic is how many bytes of a file OtherCompression needs.
const LongestMagic = 6

// OtherCompression names the format of a file that starts with head, if it is a compressed one that we do not decode.
func OtherCompression(head []byte) string {
	for name, magic := range otherCompressions {
		if bytes.HasPrefix(head, []byte(magic)) {
			return name
		}
	}
	return ""
}
