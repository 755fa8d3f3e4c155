package store

import (
	"golang.org/x/sys/unix"

	"baton/contracts"
)

// F_OFD_SETLK and F_OFD_GETLK: locks that belong to an open file and not to a process.
const (
	setLock = 90
	getLock = 92
)

// Clone makes dest a writable file that shares source's blocks, or fails if the file system cannot.
func Clone(source, dest string, entry contracts.Entry) error {
	if err := unix.Clonefile(source, dest, 0); err != nil {
		return pathError("clone", source, err)
	}
	return pathError("chmod", dest, unix.Chmod(dest, permissions(entry)&^0o022))
}

func renameExclusive(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }
