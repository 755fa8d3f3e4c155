package store

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// open is os.OpenFile without the system calls that it spends on offering each file to the poller.
func open(path string, flags int, perm uint32) (*os.File, error) {
	var fd int
	err := uninterrupted(func() (err error) {
		fd, err = unix.Open(path, flags|unix.O_CLOEXEC, perm)
		return err
	})
	if err != nil {
		return nil, pathError("open", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// openRegular opens a file for reading, and does not hang if a FIFO has taken its place.
func openRegular(path string) (*os.File, Stamp, error) {
	file, err := open(path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, Stamp{}, err
	}
	stamp, err := stampOfOpen(file)
	if err == nil && !stamp.IsFile() {
		err = changed(path)
	}
	if err != nil {
		file.Close()
		return nil, Stamp{}, err
	}
	return file, stamp, nil
}

func stampOfOpen(file *os.File) (Stamp, error) {
	st, err := status("stat", func(_ string, st *unix.Stat_t) error { return unix.Fstat(int(file.Fd()), st) }, file.Name())
	return stampFrom(&st), err
}

func changed(path string) error { return fmt.Errorf("%s %w", path, ErrChanged) }
