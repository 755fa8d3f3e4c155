package local

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"baton/contracts/store"
)

// inputFolder holds an attempt's inputs, and previousFolder the result of the round before.
const (
	inputFolder    = "in"
	previousFolder = "previous"
)

// workArea is where one runner's attempts lie.
type workArea struct {
	*store.Work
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

func openWorkArea(st *store.Store, projectDir string) (*workArea, error) {
	parent, err := choosePlace(st.Dir(), projectDir)
	if err != nil {
		return nil, err
	}
	work, err := st.OpenWork(parent)
	if err != nil {
		return nil, err
	}
	area := &workArea{Work: work}
	area.sweeping.Go(func() { sweep(st) })
	return area, nil
}

// sweep removes the work folders of dead processes. What it cannot remove waits for the next runner.
func sweep(st *store.Store) {
	dead, _ := st.DeadWork()
	stuck := ""
	for _, path := range dead {
		if filepath.Base(path) != stuck && store.Remove(path) != nil {
			stuck = filepath.Base(path) // its entry has the same name, and stays too
		}
	}
}

func (w *workArea) close() error {
	w.sweeping.Wait()
	return w.Close()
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
	s := &slot{dir: w.Dir + "/" + strconv.Itoa(w.made), hasInputs: true}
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
