package store

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// stagingPrefix starts the name of a copy that is not complete yet. Scans and globs pass over it.
const stagingPrefix = ".baton-staging-"

// renameNew renames unless something is at to already.
func renameNew(from, to string) error {
	err := renameExclusive(from, to)
	if isUnsupported(err) {
		if _, err := os.Lstat(to); err == nil {
			return pathError("rename to", to, fs.ErrExist)
		}
		return os.Rename(from, to)
	}
	return pathError("rename to", to, err)
}

// replace puts from in the place of whatever is at to, in one step, and deletes that.
func replace(from, to string) error {
	err := unix.Rename(from, to)
	if !errors.Is(err, fs.ErrExist) && !errors.Is(err, unix.EISDIR) && !errors.Is(err, unix.ENOTDIR) {
		return pathError("rename to", to, err)
	}
	if err = exchange(from, to); isUnsupported(err) {
		err = exchangeInSteps(from, to)
	}
	if err != nil {
		return pathError("replace", to, err)
	}
	return Remove(from)
}

// exchangeInSteps serves network file systems. For a moment nothing is at b, but never a part of either.
func exchangeInSteps(a, b string) error {
	aside := a + ".old"
	if err := Remove(aside); err != nil {
		return err
	}
	if err := os.Rename(b, aside); err != nil {
		return err
	}
	if err := os.Rename(a, b); err != nil {
		return errors.Join(err, os.Rename(aside, b))
	}
	return os.Rename(aside, a)
}

func isUnsupported(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported)
}
