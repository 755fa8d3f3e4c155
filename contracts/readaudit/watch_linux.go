package readaudit

import (
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"baton/contracts"
)

// longAgo is the access time given to a private link. Following the link moves it, even under relatime.
const longAgo = 86400

// Watch is the audit of one file, or of files that count as opened when one of them is.
type Watch struct {
	auditor   *Auditor
	files     []watched
	overflows int
	blind     bool
}

type watched struct {
	File
	before   unix.Stat_t
	listener *listener
}

// Watch starts an audit of files that are complete. From now until Finish, baton must not open them.
func (a *Auditor) Watch(files []File) *Watch {
	w := &Watch{auditor: a, blind: a.file == nil || len(files) == 0}
	if w.blind {
		return w
	}
	a.mu.Lock()
	w.overflows = a.overflows
	a.mu.Unlock()
	for _, file := range files {
		if w.add(file) != nil {
			w.blind = true // most likely the user's limit on watches
		}
	}
	return w
}

func (w *Watch) add(file File) error {
	path, name := file.Path, ""
	if file.Way == InFolder {
		path, name = filepath.Split(file.Path)
	}
	listener, err := w.auditor.listen(path, name)
	if err != nil {
		return err
	}
	entry := watched{File: file, listener: listener}
	if file.Way == Linked { // only now, since placing the watch followed the link
		times := []unix.Timespec{{Sec: longAgo}, {Nsec: unix.UTIME_OMIT}}
		err = unix.UtimesNanoAt(unix.AT_FDCWD, file.Path, times, unix.AT_SYMLINK_NOFOLLOW)
	} else {
		err = unix.Lstat(file.Path, &entry.before)
	}
	if err != nil {
		w.auditor.mu.Lock()
		defer w.auditor.mu.Unlock()
		w.auditor.forget(listener)
		return err
	}
	w.files = append(w.files, entry)
	return nil
}

// Finish ends the audit, once the command and all that it started have ended. Further calls give NotObserved.
func (w *Watch) Finish() contracts.Reading {
	if len(w.files) == 0 {
		return contracts.NotObserved
	}
	a := w.auditor
	a.mu.Lock()
	defer a.mu.Unlock()
	defer func() {
		for _, file := range w.files {
			a.forget(file.listener)
		}
		w.files = nil
	}()
	a.drain()
	if slices.ContainsFunc(w.files, watched.wasOpened) {
		return contracts.Read
	}
	if w.blind || w.overflows != a.overflows || slices.ContainsFunc(w.files, watched.mayHaveEscaped) || !w.files[0].wouldBeSeen(a) {
		return contracts.NotObserved
	}
	return contracts.Unread
}

func (f watched) wasOpened() bool {
	return f.listener.opened && (f.Way != Linked || f.wasFollowed())
}

func (f watched) wasFollowed() bool {
	var link unix.Stat_t
	return unix.Lstat(f.Path, &link) == nil && link.Mode&unix.S_IFMT == unix.S_IFLNK && link.Atim.Sec != longAgo
}

// mayHaveEscaped reports whether the command gave the file another name. It may have
// opened it by that name, or made it an output, which is a use too.
func (f watched) mayHaveEscaped() bool {
	var now unix.Stat_t
	if unix.Lstat(f.Path, &now) != nil || f.listener.moved {
		return true
	}
	return f.Way != Linked && (now.Nlink != f.before.Nlink || f.Way == InFolder && now.Ctim != f.before.Ctim)
}

// wouldBeSeen opens the file, to learn whether silence means anything on this file system.
func (f watched) wouldBeSeen(a *Auditor) bool {
	fd, err := unix.Open(f.Path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	unix.Close(fd)
	heardBefore := f.listener.opened
	a.drain()
	// If nobody at all opened a linked file, it does not matter whether links keep access times.
	return f.wasOpened() || f.Way == Linked && !heardBefore && f.listener.opened
}
