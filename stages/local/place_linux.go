package local

import "golang.org/x/sys/unix"

const noPrograms = unix.ST_NOEXEC

func isInMemory(disk *unix.Statfs_t) bool {
	return uint32(disk.Type) == unix.TMPFS_MAGIC || uint32(disk.Type) == unix.RAMFS_MAGIC
}
