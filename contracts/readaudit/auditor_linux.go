package readaudit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// drainPause gathers events into batches. The kernel queues 16,384, more than a process can cause meanwhile.
const drainPause = 5 * time.Millisecond

// Auditor serves any number of audits at once from one inotify instance, because closing one takes milliseconds.
type Auditor struct {
	file *os.File // nil if the system has no instance to spare
	fd   int
	wake [2]int // a pipe whose closing ends the background reader
	done chan struct{}

	mu        sync.Mutex
	listeners map[int]map[string][]*listener // by watch descriptor and name
	overflows int
	buffer    [16 << 10]byte
}

// listener collects the events of one file for one audit.
type listener struct {
	descriptor int
	name       string // of the file, if it is its folder that is watched
	opened     bool
	moved      bool // it got another name, under which an opening would go unseen
}

// New returns an auditor. If the system refuses to help, its audits say NotObserved.
func New() *Auditor {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return &Auditor{}
	}
	// The file is made while the descriptor still blocks, so that Go's poller is not woken by every event.
	a := &Auditor{file: os.NewFile(uintptr(fd), "inotify"), fd: fd, listeners: map[int]map[string][]*listener{}, done: make(chan struct{})}
	if unix.SetNonblock(fd, true) != nil || unix.Pipe2(a.wake[:], unix.O_CLOEXEC) != nil {
		a.file.Close()
		return &Auditor{}
	}
	go a.keepDraining()
	return a
}

// SlowToClose returns files whose last close takes milliseconds. A process that holds them for longer spares this one the wait.
func (a *Auditor) SlowToClose() []*os.File {
	if a.file == nil {
		return nil
	}
	return []*os.File{a.file}
}

// Close frees the auditor. Every audit must have finished.
func (a *Auditor) Close() {
	if a.file != nil {
		unix.Close(a.wake[1])
		<-a.done
		unix.Close(a.wake[0])
		a.file.Close()
	}
}

// keepDraining keeps the kernel's queue from overflowing while commands run.
func (a *Auditor) keepDraining() {
	defer close(a.done)
	fds := []unix.PollFd{{Fd: int32(a.wake[0]), Events: unix.POLLIN}, {Fd: int32(a.fd), Events: unix.POLLIN}}
	for fds[0].Revents == 0 {
		if _, err := unix.Poll(fds, -1); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		a.mu.Lock()
		a.drain()
		a.mu.Unlock()
		_, _ = unix.Poll(fds[:1], int(drainPause.Milliseconds()))
	}
}

// listen watches an inode, or with a name one entry of a folder. A folder hears
// only of openings that go through it, so it can tell one hard link from another.
func (a *Auditor) listen(path, name string) (*listener, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	descriptor, err := unix.InotifyAddWatch(a.fd, path, unix.IN_OPEN|unix.IN_MOVED_FROM|unix.IN_MASK_ADD)
	if err != nil {
		return nil, err
	}
	if a.listeners[descriptor] != nil {
		a.drain() // what happened so far is not the newcomer's
	} else {
		a.listeners[descriptor] = map[string][]*listener{}
	}
	l := &listener{descriptor: descriptor, name: name}
	a.listeners[descriptor][name] = append(a.listeners[descriptor][name], l)
	return l, nil
}

// The methods below are called with mu held.

func (a *Auditor) forget(l *listener) {
	byName := a.listeners[l.descriptor]
	byName[l.name] = slices.DeleteFunc(byName[l.name], func(other *listener) bool { return other == l })
	if len(byName[l.name]) == 0 {
		delete(byName, l.name)
	}
	if len(byName) == 0 {
		delete(a.listeners, l.descriptor)
		_, _ = unix.InotifyRmWatch(a.fd, uint32(l.descriptor)) // it may have gone with its file
	}
}

func (a *Auditor) drain() {
	for {
		n, _ := unix.Read(a.fd, a.buffer[:])
		for events := a.buffer[:max(n, 0)]; len(events) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")
			a.dispatch(int(int32(binary.NativeEndian.Uint32(events))), binary.NativeEndian.Uint32(events[4:]), name)
			events = events[end:]
		}
		if n < len(a.buffer)-unix.SizeofInotifyEvent-unix.NAME_MAX-1 {
			return // there was room for another event
		}
	}
}

func (a *Auditor) dispatch(descriptor int, mask uint32, name []byte) {
	if mask&unix.IN_Q_OVERFLOW != 0 {
		a.overflows++
	}
	for _, l := range a.listeners[descriptor][string(name)] {
		l.opened = l.opened || mask&unix.IN_OPEN != 0
		l.moved = l.moved || mask&unix.IN_MOVED_FROM != 0
	}
}
