//go:build !unix

package bzcmd

import (
	"errors"
	"os"
	"syscall"
)

func readInode(*os.File) (inode, error) { return inode{uid: -1, gid: -1}, nil }

func isDiskFull(err error) bool {
	const handleDiskFull, diskFull syscall.Errno = 39, 112 // Windows's ERROR_HANDLE_DISK_FULL and ERROR_DISK_FULL
	return errors.Is(err, handleDiskFull) || errors.Is(err, diskFull)
}
