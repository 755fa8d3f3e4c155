package store

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"baton/contracts"
)

// A wait in the kernel cannot be cancelled, so a lock that another process holds is asked for again and again.
const (
	shortestLockPause = time.Millisecond
	longestLockPause  = 100 * time.Millisecond
)

// Lock takes a lock that excludes other goroutines and processes, and that the system frees if this
// process dies. If it has to wait it first calls waiting, unless that is nil.
func (s *Store) Lock(ctx context.Context, name contracts.Digest, waiting func()) (unlock func(), err error) {
	unlock, ok, err := s.TryLock(name)
	if ok || err != nil {
		return unlock, err
	}
	if waiting != nil {
		waiting()
	}
	offset := lockOffset(name)
	for pause := shortestLockPause; ; pause = min(2*pause, longestLockPause) {
		if err := s.locking.take(ctx, offset); err != nil {
			return nil, err
		}
		if unlock, ok, err := s.lockByte(offset); ok || err != nil {
			return unlock, err
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// TryLock is Lock without the wait.
func (s *Store) TryLock(name contracts.Digest) (unlock func(), ok bool, err error) {
	offset := lockOffset(name)
	if s.locking.try(offset) != nil {
		return nil, false, nil
	}
	return s.lockByte(offset)
}

// Locked reports whether anyone holds the lock. It creates nothing.
func (s *Store) Locked(name contracts.Digest) (bool, error) {
	offset := lockOffset(name)
	if s.locking.isTaken(offset) {
		return true, nil
	}
	file, err := open(s.lockPath(), unix.O_RDONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1}
	if err := unix.FcntlFlock(file.Fd(), getLock, &lock); err != nil {
		return false, pathError("test a lock in", file.Name(), err)
	}
	return lock.Type != unix.F_UNLCK, nil
}

// lockOffset gives each name its own byte of the one, empty lock file.
func lockOffset(name contracts.Digest) int64 {
	mixed := contracts.DigestOf(name[:])
	return int64(binary.BigEndian.Uint64(mixed[:]) >> 2)
}

// lockByte is called with this process's turn at offset, and gives the turn up unless it succeeds.
func (s *Store) lockByte(offset int64) (unlock func(), ok bool, err error) {
	file, err := s.lockFile()
	if err == nil {
		err = setByte(file, offset, unix.F_WRLCK)
	}
	if err != nil {
		s.locking.release(offset)
		if file != nil && (errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES)) {
			return nil, false, nil
		}
		return nil, false, err
	}
	return sync.OnceFunc(func() {
		_ = setByte(file, offset, unix.F_UNLCK) // at worst it is freed when the process ends
		s.locking.release(offset)
	}), true, nil
}

func setByte(file *os.File, offset int64, kind int16) error {
	return pathError("lock", file.Name(), unix.FcntlFlock(file.Fd(), setLock, &unix.Flock_t{Type: kind, Start: offset, Len: 1}))
}

func (s *Store) lockPath() string { return filepath.Join(s.dir, "locks") }

func (s *Store) lockFile() (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.locks != nil {
		return s.locks, nil
	}
	err := Prepare(s.dir)
	if err == nil {
		s.locks, err = open(s.lockPath(), unix.O_RDWR|unix.O_CREAT, 0o600)
	}
	return s.locks, err
}
