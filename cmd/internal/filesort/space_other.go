//go:build !linux

package filesort

func freeSpace(string) (bytes int64, known bool) { return 0, false }
