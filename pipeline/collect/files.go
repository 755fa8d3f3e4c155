package collect

import (
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"baton/contracts/store"
)

// file is a file or folder that baton made in the state folder.
type file struct {
	node
	path string
	size int64 // negative until it is known
	// fate is why it goes, when it does.
	fate Reason
	// named says that an attempt has it as an output, and fedBack that a round has it as its previous result.
	named, fedBack bool
	gone           bool
}

func newFile(path string) *file { return &file{path: path, size: -1, fate: Unused} }

// bytes follows no link.
func (f *file) bytes() int64 {
	if f.size < 0 {
		f.size = 0
		_ = filepath.WalkDir(f.path, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					f.size += info.Size()
				}
			}
			return nil // what cannot be read is not counted
		})
	}
	return f.size
}

// listing is what lies in the state folder under a name that baton gives.
type listing struct {
	results, logs, scratch []*file
	// leftovers are what killed processes left: work folders, and what a collection had yet to delete.
	leftovers []*file
	logRuns   map[int64]string // the folders of logs
	byPath    map[string]*file
}

func list(st *store.Store) (*listing, error) {
	l := &listing{logRuns: map[int64]string{}, byPath: map[string]*file{}}
	results, discarded, err := st.Results()
	if err != nil {
		return nil, err
	}
	for _, path := range results {
		l.add(&l.results, path)
	}
	for _, path := range discarded {
		l.add(&l.leftovers, path)
	}
	for _, part := range []func(*store.Store) error{l.listLogs, l.listScratch, l.listWork} {
		if err := part(st); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *listing) add(to *[]*file, path string) {
	f := newFile(path)
	*to, l.byPath[path] = append(*to, f), f
}

// node gives nil for what is not there.
func (l *listing) node(path string) *node {
	if f := l.byPath[path]; f != nil {
		return &f.node
	}
	return nil
}

// listFolder adds the entries that own accepts.
func (l *listing) listFolder(st *store.Store, folder string, to *[]*file, own func(name string) bool) error {
	names, err := st.Names(folder)
	for _, name := range names {
		if path := filepath.Join(st.Dir(), folder, name); own(name) {
			l.add(to, path)
		} else if store.IsDiscarded(name) {
			l.add(&l.leftovers, path)
		}
	}
	return err
}

func (l *listing) listLogs(st *store.Store) error {
	runs, err := st.Names("logs")
	for i := 0; i < len(runs) && err == nil; i++ {
		folder := filepath.Join("logs", runs[i])
		if run, bad := strconv.ParseInt(runs[i], 10, 64); bad == nil {
			l.logRuns[run] = filepath.Join(st.Dir(), folder)
			err = l.listFolder(st, folder, &l.logs, func(name string) bool { return strings.TrimLeft(name, "0123456789") == ".log" })
		}
	}
	return err
}

func (l *listing) listScratch(st *store.Store) error {
	return l.listFolder(st, "scratch", &l.scratch, func(name string) bool {
		return len(name) == 32 && strings.Trim(name, "0123456789abcdef") == ""
	})
}

func (l *listing) listWork(st *store.Store) error {
	dead, err := st.DeadWork()
	for _, path := range dead {
		l.add(&l.leftovers, path)
	}
	return err
}
