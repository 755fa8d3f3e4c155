package store

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"

	"baton/contracts"
)

// Stamp is what stat says of a file. Times are nanoseconds since 1970.
type Stamp struct {
	Size, ModTime, ChangeTime int64
	Inode                     uint64
	Mode                      uint32
}

// DigestCache remembers digests by absolute path, for as long as the stamp stays the same.
// It is safe for concurrent use and may forget anything.
type DigestCache interface {
	Digest(path string, stamp Stamp) (contracts.Digest, bool)
	RememberDigest(path string, stamp Stamp, digest contracts.Digest)
}

// StampOf stamps path itself, even if it is a link.
func StampOf(path string) (Stamp, error) {
	st, err := status("lstat", unix.Lstat, path)
	return stampFrom(&st), err
}

func stampOfTarget(path string) (Stamp, error) {
	st, err := status("stat", unix.Stat, path)
	return stampFrom(&st), err
}

func status(op string, call func(string, *unix.Stat_t) error, path string) (st unix.Stat_t, err error) {
	err = uninterrupted(func() error { return call(path, &st) })
	return st, pathError(op, path, err)
}

func stampFrom(st *unix.Stat_t) Stamp {
	return Stamp{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino, uint32(st.Mode)} //nolint:unconvert // 16 bits on macOS
}

// Settled is the moment from which any write to the file must give it another stamp. Before that,
// a write may fall in the same tick of the file system's clock as the last one, and go unseen.
func (s Stamp) Settled() time.Time { return time.Unix(0, s.ChangeTime).Add(s.tick()) }

func (s Stamp) tick() time.Duration {
	if s.ChangeTime%int64(time.Second) == 0 {
		return 2 * time.Second // FAT; HFS+ and ext3 count whole seconds
	}
	return 20 * time.Millisecond // twice the slowest kernel tick
}

// SameButForLinks reports whether two stamps differ at most as making or removing a hard link makes them.
func (s Stamp) SameButForLinks(other Stamp) bool {
	s.ChangeTime = other.ChangeTime
	return s == other
}

// IsFile reports whether s is of a regular file.
func (s Stamp) IsFile() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// IsFolder reports whether s is of a folder.
func (s Stamp) IsFolder() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }

// IsLink reports whether s is of a symbolic link.
func (s Stamp) IsLink() bool { return s.Mode&unix.S_IFMT == unix.S_IFLNK }

func (s Stamp) fileMode() contracts.Mode {
	if s.Mode&unix.S_IXUSR != 0 {
		return contracts.ModeExecutable
	}
	return contracts.ModeFile
}

// backdate moves the modification time of a file that baton has just made out of the present tick,
// so that its stamp can be trusted at once.
func backdate(path string, stamp Stamp) error {
	past := unix.NsecToTimespec(min(stamp.ModTime, time.Now().Add(-stamp.tick()).UnixNano()))
	return pathError("set the time of", path, unix.UtimesNano(path, []unix.Timespec{past, past}))
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// uninterrupted repeats a call that a signal cut short, as happens on network and FUSE file systems.
func uninterrupted(call func() error) error {
	for {
		if err := call(); err != unix.EINTR { //nolint:errorlint // a bare errno
			return err
		}
	}
}
