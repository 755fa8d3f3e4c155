package store

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const discardedPrefix = "discarded-"

// Trace is what a use has written down.
type Trace struct {
	Path  string
	Label []byte
	Marks []Mark
	Ended bool
	At    time.Time // of its last mark
}

// Sweeper is a collector's side of the store. One that only reads changes nothing; only one at a time may delete.
type Sweeper struct {
	store   *Store
	read    map[string]int64 // how far, by the use's name
	ended   map[string]bool
	batches int64
}

// Sweeper returns a sweeper that has read nothing yet.
func (s *Store) Sweeper() *Sweeper {
	return &Sweeper{store: s, read: map[string]int64{}, ended: map[string]bool{}}
}

// Traces reads what uses have written since the last call.
func (w *Sweeper) Traces() ([]Trace, error) {
	names, err := w.store.Names(usesFolder)
	if err != nil {
		return nil, err
	}
	var traces []Trace
	for _, name := range names {
		if !strings.HasPrefix(name, usePrefix) || w.ended[name] {
			continue
		}
		trace, err := w.trace(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue // another collector has taken it in
		}
		if err != nil {
			return nil, err
		}
		w.ended[name], traces = trace.Ended, append(traces, trace)
	}
	return traces, nil
}

func (w *Sweeper) trace(name string) (Trace, error) {
	// Asked first, so that all of a use that has ended is read.
	live, err := w.store.Locked(useLock(name))
	if err != nil {
		return Trace{}, err
	}
	trace := Trace{Path: filepath.Join(w.store.dir, usesFolder, name), Ended: !live}
	file, stamp, err := openRegular(trace.Path)
	if err != nil {
		return trace, err
	}
	defer file.Close()
	from := w.read[name]
	data, err := io.ReadAll(io.NewSectionReader(file, from, stamp.Size-from))
	trace.At = time.Unix(0, stamp.ModTime)
	rest, labelled := data, from > 0
	if !labelled {
		if trace.Label, rest, labelled = bytes.Cut(data, []byte("\n")); !labelled {
			return trace, err
		}
	}
	for ; len(rest) >= markSize; rest = rest[markSize:] {
		trace.Marks = append(trace.Marks, Mark(binary.LittleEndian.Uint64(rest)))
	}
	w.read[name] += int64(len(data) - len(rest))
	return trace, err
}

// Batch calls remove with the traces that are new, while nothing more can be pinned. Runs wait for it, so it must be short.
func (w *Sweeper) Batch(remove func([]Trace) error) error {
	// A file of its own, because a lock does not show to the open file that holds it.
	file, err := open(w.store.lockPath(), unix.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	w.batches++
	if err := setByte(file, firstBatch+w.batches, unix.F_WRLCK); err != nil {
		return err
	}
	// Closing alone would leave it with a child that is between fork and exec.
	defer setByte(file, firstBatch+w.batches, unix.F_UNLCK) //nolint:errcheck // closing frees it too
	traces, err := w.Traces()
	if err != nil {
		return err
	}
	return remove(traces)
}

// Names lists a folder in the state folder. One that is absent, or is a link, holds nothing.
func (s *Store) Names(folder string) ([]string, error) {
	file, err := open(filepath.Join(s.dir, folder), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(0)
}

// Results lists the paths of the stored results, and of what was discarded among them and never deleted.
func (s *Store) Results() (results, discarded []string, err error) {
	names, err := s.Names("results")
	for _, name := range names {
		digest, _, _ := strings.Cut(name, "-")
		if path := s.dir + "/results/" + name; len(digest) == 2*digestBytesInName && strings.Trim(digest, "0123456789abcdef") == "" {
			results = append(results, path)
		} else if IsDiscarded(name) {
			discarded = append(discarded, path)
		}
	}
	slices.Sort(results)
	return results, discarded, err
}

// Discard takes a file or folder out of use in one quick step, and gives the path at which it is left to be deleted.
func Discard(path string) (string, error) {
	if strings.HasPrefix(filepath.Base(path), workPrefix) {
		return path, nil // dead work is out of use already, and is found by its name
	}
	aside := filepath.Join(filepath.Dir(path), discardedPrefix+rand.Text())
	return aside, os.Rename(path, aside)
}

// IsDiscarded reports whether a name is one that Discard gave.
func IsDiscarded(name string) bool { return strings.HasPrefix(name, discardedPrefix) }

// Disk is the room on a file system, in bytes.
type Disk struct{ Free, Size int64 }

// Disk measures the file system that holds the state folder.
func (s *Store) Disk() (Disk, error) {
	var st unix.Statfs_t
	err := unix.Statfs(s.dir, &st)
	block := int64(st.Bsize) //nolint:unconvert // 32 bits on macOS
	return Disk{Free: int64(st.Bavail) * block, Size: int64(st.Blocks) * block}, pathError("measure the disk of", s.dir, err)
}
