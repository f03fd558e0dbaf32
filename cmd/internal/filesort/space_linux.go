package filesort

import "golang.org/x/sys/unix"

// freeSpace returns how many bytes a folder's file system has free. Some file systems do not tell.
func freeSpace(folder string) (bytes int64, known bool) {
	var info unix.Statfs_t
	err := unix.Statfs(folder, &info)
	return int64(info.Bfree) * int64(info.Frsize), err == nil && info.Blocks > 0 //nolint:unconvert // int32 on 32-bit systems
}
