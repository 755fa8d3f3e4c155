package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"baton/contracts"
)

const (
	workFolder = "work"
	// workPrefix keeps a sweep away from the user's own files.
	workPrefix = "baton-runner-"
	// elsewhere is the link that a work folder's entry holds when the folder lies outside the state folder.
	elsewhere = "elsewhere"
)

// Work is a private folder for what is not a result yet. It has an entry in the state folder
// wherever it lies, so that it is found and removed if this process dies.
type Work struct {
	// Dir has its links resolved, so that paths compare equal to what commands print.
	Dir string

	store  *Store
	entry  string
	held   *os.File // Dir, when it lies elsewhere
	unlock func()
}

func workLock(name string) contracts.Digest { return contracts.DigestOfFields("work area", name) }

// OpenWork makes a work folder in parent, which has no links in it, or in the state folder if parent is empty.
func (s *Store) OpenWork(parent string) (*Work, error) {
	name := workPrefix + rand.Text()[:12]
	unlock, ok, err := s.TryLock(workLock(name))
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, fmt.Errorf("the work folder %s is in use", name)
	}
	w := &Work{store: s, entry: filepath.Join(s.dir, workFolder, name), unlock: unlock}
	if err = os.MkdirAll(w.entry, 0o777); err == nil {
		if parent == "" {
			w.Dir, err = filepath.EvalSymlinks(w.entry)
		} else {
			err = w.makeElsewhere(filepath.Join(parent, name))
		}
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	s.working.Store(w.Dir, nil)
	return w, nil
}

func (w *Work) makeElsewhere(dir string) (err error) {
	// The link comes first, so that a kill leaves no folder that nothing names.
	if err := os.Symlink(dir, filepath.Join(w.entry, elsewhere)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	w.Dir = dir
	w.held, err = hold(dir)
	return err
}

// hold locks a folder itself, which keeps off systemd's cleaning of temporary folders,
// and a sweep from a copy of the state folder that was made during a run.
func hold(dir string) (*os.File, error) {
	file, err := open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	// Any other failure means a file system without such locks, where the entry's lock must do.
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		file.Close()
		return nil, pathError("lock", dir, err)
	}
	return file, nil
}

// Close removes the folder. If that fails its entry stays, for a later sweep.
func (w *Work) Close() error {
	defer w.unlock()
	defer w.held.Close()
	w.store.working.Delete(w.Dir)
	if err := Remove(w.Dir); err != nil {
		return err
	}
	return Remove(w.entry)
}

func (s *Store) isInWork(path string) (found bool) {
	s.working.Range(func(dir, _ any) bool {
		found = Within(dir.(string), path)
		return !found
	})
	return found
}

// DeadWork lists the work folders that dead processes left, each before its entry, which is the order to delete them in.
func (s *Store) DeadWork() ([]string, error) {
	names, err := s.Names(workFolder)
	var paths []string
	for _, name := range names {
		if !strings.HasPrefix(name, workPrefix) {
			continue
		}
		if held, err := s.Locked(workLock(name)); err != nil || held {
			continue
		}
		entry := filepath.Join(s.dir, workFolder, name)
		if dir, err := os.Readlink(filepath.Join(entry, elsewhere)); err == nil && filepath.Base(dir) == name && isAbandoned(dir) {
			paths = append(paths, dir)
		}
		if _, err := StampOf(entry); err == nil { // a process that has ended well has removed it
			paths = append(paths, entry)
		}
	}
	return paths, err
}

func isAbandoned(dir string) bool {
	// Once the system has cleared the folder away, another user may take its name.
	if st, err := status("lstat", unix.Lstat, dir); err != nil || int(st.Uid) != os.Geteuid() && os.Geteuid() != 0 {
		return false
	}
	file, err := hold(dir)
	if err != nil {
		return false
	}
	defer file.Close()
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN) // closing alone would leave it with a child that is between fork and exec
	return true
}
