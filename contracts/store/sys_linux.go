package store

import (
	"os"

	"golang.org/x/sys/unix"

	"baton/contracts"
)

// Locks that belong to an open file and not to a process.
const (
	setLock = unix.F_OFD_SETLK
	getLock = unix.F_OFD_GETLK
)

// Clone makes dest a writable file that shares source's blocks, or fails if the file system cannot.
func Clone(source, dest string, entry contracts.Entry) error {
	from, _, err := openRegular(source)
	if err != nil {
		return err
	}
	defer from.Close()
	return create(dest, entry, func(to *os.File) error { return unix.IoctlFileClone(int(to.Fd()), int(from.Fd())) })
}

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}
