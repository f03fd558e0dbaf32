package cli

import "strings"

// Suffixes are those of compressed files, and what each becomes when its file is decompressed.
var Suffixes = []struct{ Compressed, Plain string }{
	{".bz2", ""}, {".bz", ""}, {".tbz2", ".tar"}, {".tbz", ".tar"},
}

// HasCompressedSuffix reports whether bzip2 would take a file for compressed already. Letter case matters, as it does there.
func HasCompressedSuffix(name string) bool {
	for _, s := range Suffixes {
		if strings.HasSuffix(name, s.Compressed) {
			return true
		}
	}
	return false
}
