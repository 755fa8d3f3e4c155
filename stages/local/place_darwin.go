package local

import "golang.org/x/sys/unix"

const noPrograms = unix.MNT_NOEXEC

func isInMemory(disk *unix.Statfs_t) bool {
	return unix.ByteSliceToString(disk.Fstypename[:]) == "tmpfs"
}
