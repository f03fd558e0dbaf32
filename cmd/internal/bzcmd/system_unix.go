//go:build unix

package bzcmd

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func readInode(f *os.File) (inode, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &stat); err != nil {
		return inode{}, err
	}
	return inode{
		linked:     stat.Nlink > 1,
		uid:        int(stat.Uid),
		gid:        int(stat.Gid),
		accessTime: time.Unix(stat.Atim.Unix()),
	}, nil
}

func isDiskFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }
