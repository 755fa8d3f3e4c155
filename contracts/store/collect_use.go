package store

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"baton/contracts"
)

// A user of the store writes down a mark, and then looks whether a collector is in the middle of a batch of
// deletions. A collector begins a batch, and then reads the marks. So either the collector sees the mark, or the
// user waits for that one batch and sees what it left. Users hold no lock that a collector would have to wait for.

const (
	usesFolder = "uses"
	usePrefix  = "use-"
	markSize   = 8
	// firstBatch is the byte of the lock file that a collector holds for its first batch. Named locks lie below it.
	firstBatch = 1 << 62
	// batchPatience is far longer than a batch takes, unless its process has been suspended.
	batchPatience = 2 * time.Minute
)

// Mark stands for something in the state folder that can be collected. Two things that share one only keep each other.
type Mark uint64

// MarkOf gives the mark of the thing of this kind and name.
func MarkOf(kind, name string) Mark {
	hash := fnv.New64a()
	hash.Write([]byte(kind))
	hash.Write([]byte(name))
	return Mark(hash.Sum64())
}

// ResultMark gives the mark of the result at a path that Path gave.
func ResultMark(path string) Mark { return MarkOf("result", filepath.Base(path)) }

// Use is a stretch of work, such as a run, for which all that is pinned in the store is written down.
type Use struct {
	store  *Store
	file   *os.File
	unlock func()
	// marks tells of each mark so far whether it is pinned, and unwritten holds those that were only touched.
	marks     map[Mark]bool
	unwritten []byte
}

type openUses struct {
	mu   sync.Mutex
	uses []*Use
}

func useLock(name string) contracts.Digest { return contracts.DigestOfFields("use", name) }

// BeginUse begins a use. The label, one line of text, is for the collector.
func (s *Store) BeginUse(label []byte) (*Use, error) {
	name := usePrefix + rand.Text()
	unlock, _, err := s.TryLock(useLock(name))
	if err != nil {
		return nil, err
	}
	u := &Use{store: s, unlock: unlock, marks: map[Mark]bool{}, unwritten: append(slices.Clone(label), '\n')}
	if err = os.MkdirAll(filepath.Join(s.dir, usesFolder), 0o777); err == nil {
		u.file, err = open(filepath.Join(s.dir, usesFolder, name), unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_APPEND, 0o600)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	s.using.mu.Lock()
	defer s.using.mu.Unlock()
	s.using.uses = append(s.using.uses, u)
	return u, nil
}

// End adds its last marks to the use, and frees what it pinned.
func (u *Use) End(last ...Mark) error {
	using := &u.store.using
	using.mu.Lock()
	defer using.mu.Unlock()
	defer u.unlock()
	using.uses = slices.DeleteFunc(using.uses, func(other *Use) bool { return other == u })
	for _, mark := range last {
		u.add(mark)
	}
	return errors.Join(u.write(), u.file.Close())
}

func (u *Use) add(mark Mark) {
	if _, known := u.marks[mark]; !known {
		u.marks[mark], u.unwritten = false, binary.LittleEndian.AppendUint64(u.unwritten, uint64(mark))
	}
}

func (u *Use) write() error {
	n, err := u.file.Write(u.unwritten)
	u.unwritten = slices.Delete(u.unwritten, 0, n)
	if errors.Is(err, unix.ENOSPC) {
		return fmt.Errorf("%w; free some space and run again", err)
	}
	return err
}

// Touch counts something as used without pinning it, for what is only a cache.
func (s *Store) Touch(mark Mark) {
	s.using.mu.Lock()
	defer s.using.mu.Unlock()
	for _, u := range s.using.uses {
		u.add(mark)
	}
}

// Pin keeps something from collection until the uses that are open have ended. It comes before the look at whether the
// thing exists, and never inside a transaction, for which a collector's batch may be waiting.
func (s *Store) Pin(mark Mark) error {
	s.using.mu.Lock()
	defer s.using.mu.Unlock()
	for _, u := range s.using.uses {
		if u.marks[mark] {
			continue
		}
		u.add(mark)
		if err := u.write(); err != nil {
			return err
		}
		if err := s.awaitBatch(); err != nil {
			return err
		}
		u.marks[mark] = true
	}
	return nil
}

// awaitBatch waits for the batch of deletions that is under way, and not for any that follow.
func (s *Store) awaitBatch() error {
	file, err := s.lockFile()
	if err != nil {
		return err
	}
	batch := unix.Flock_t{Start: firstBatch} // and all above
	for waited := time.Duration(0); waited < batchPatience; waited += shortestLockPause {
		batch = unix.Flock_t{Type: unix.F_WRLCK, Start: batch.Start, Len: batch.Len}
		if err := unix.FcntlFlock(file.Fd(), getLock, &batch); err != nil || batch.Type == unix.F_UNLCK {
			return pathError("test a lock in", file.Name(), err)
		}
		time.Sleep(shortestLockPause)
	}
	return fmt.Errorf("another baton process has stopped in the middle of a collection in %s; resume it or end it", s.dir)
}
