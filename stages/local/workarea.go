package local

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"baton/contracts"
	"baton/contracts/store"
)

// inputFolder holds an attempt's inputs, and previousFolder the result of the round before.
const (
	inputFolder    = "in"
	previousFolder = "previous"
)

// areaPrefix keeps a sweep away from the user's own files, should the state folder be one that has a "work" already.
const areaPrefix = "baton-runner-"

// workArea is one runner's part of the state folder. Its lock tells other runners that it is in use.
type workArea struct {
	dir      string
	unlock   func()
	sweeping sync.WaitGroup

	mu   sync.Mutex
	made int
	idle []*slot
}

// slot is the room for one attempt at a time. It is emptied and used again, because making
// and removing its folders would be most of baton's own time for a short command.
type slot struct {
	dir       string
	stamps    [3]store.Stamp // of folder, scratch and the inputs' folder when they were made
	hasInputs bool           // the inputs' folder is there, and empty
	hasFiles  bool           // baton has written a file into dir
}

func (s *slot) folder() string  { return s.dir + "/folder" }
func (s *slot) scratch() string { return s.dir + "/scratch" }
func (s *slot) inputs() string  { return s.folder() + "/" + inputFolder }
func (s *slot) tell() string    { return s.dir + "/tell" }

// file is a place for one of baton's own files, outside the attempt's folder.
func (s *slot) file(name string) string {
	s.hasFiles = true
	return s.dir + "/" + name
}

func workLock(name string) contracts.Digest { return contracts.DigestOfFields("work area", name) }

func openWorkArea(st *store.Store) (*workArea, error) {
	name := areaPrefix + rand.Text()[:12]
	unlock, ok, err := st.TryLock(workLock(name))
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, fmt.Errorf("the work folder %s is in use", name)
	}
	state, err := filepath.EvalSymlinks(st.Dir()) // so that paths compare equal to what commands print
	area := &workArea{dir: filepath.Join(state, "work", name), unlock: unlock}
	if err == nil {
		err = os.MkdirAll(area.dir, 0o777)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	area.sweeping.Go(func() { sweep(st, filepath.Dir(area.dir)) })
	return area, nil
}

// sweep removes the work areas of dead processes. What it cannot remove waits for the next runner.
func sweep(st *store.Store, dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), areaPrefix) {
			continue
		}
		if unlock, ok, _ := st.TryLock(workLock(entry.Name())); ok {
			_ = store.Remove(filepath.Join(dir, entry.Name()))
			unlock()
		}
	}
}

func (w *workArea) close() error {
	defer w.unlock()
	w.sweeping.Wait()
	return store.Remove(w.dir)
}

func (w *workArea) take() (*slot, error) {
	w.mu.Lock()
	if last := len(w.idle) - 1; last >= 0 {
		defer w.mu.Unlock()
		slot := w.idle[last]
		w.idle = w.idle[:last]
		return slot, nil
	}
	w.made++
	s := &slot{dir: w.dir + "/" + strconv.Itoa(w.made), hasInputs: true}
	w.mu.Unlock()
	err := os.Mkdir(s.dir, 0o777)
	for i, dir := range []string{s.folder(), s.scratch(), s.inputs()} {
		if err == nil {
			err = os.Mkdir(dir, 0o777)
		}
		if err == nil {
			s.stamps[i], err = store.StampOf(dir)
		}
	}
	return s, err
}

// give takes a slot back. After a failure it is not used again: something out of reach, such as a container, may still write to it.
func (w *workArea) give(s *slot, reusable bool) {
	if !reusable || s.hasFiles || s.reset() != nil {
		_ = store.Remove(s.dir) // close tries again, and reports
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle = append(w.idle, s)
}

var errAltered = errors.New("the folder was replaced or its mode changed")

func (s *slot) reset() error {
	keep := ""
	if s.hasInputs {
		keep = inputFolder
	}
	if err := errors.Join(empty(s.folder(), s.stamps[0], keep), empty(s.scratch(), s.stamps[1], "")); err != nil {
		return err
	}
	if s.hasInputs {
		return empty(s.inputs(), s.stamps[2], "")
	}
	return nil
}

// wantInputs makes or removes the inputs' folder.
func (s *slot) wantInputs(want bool) (err error) {
	had := s.hasInputs
	s.hasInputs = want
	if had && !want {
		return os.Remove(s.inputs())
	}
	if want && !had {
		if err = os.Mkdir(s.inputs(), 0o777); err == nil {
			s.stamps[2], err = store.StampOf(s.inputs())
		}
	}
	return err
}

// empty removes all but keep from dir, provided that dir is still the folder that was made.
func empty(dir string, made store.Stamp, keep string) error {
	if now, err := store.StampOf(dir); err != nil || now.Inode != made.Inode || now.Mode != made.Mode {
		return errAltered
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && entry.Name() != keep {
			err = store.Remove(dir + "/" + entry.Name())
		}
	}
	return err
}
