// Package store reads content, keeps results by digest, and hands out copies of them.
package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"baton/contracts"
)

var (
	// ErrLost means that a result is no longer in the store as it was put there.
	ErrLost = errors.New("the result is gone or was altered")
	// ErrChanged means that a file did not hold still, or is not the content that was asked for.
	ErrChanged = errors.New("changed while it was being read")
	// ErrNotContent marks what has no content to hand over: a dangling link, a loop of links, a FIFO or a device.
	ErrNotContent = errors.New("only files, folders and links to them can be handed over")
)

// Store is the content side of one state folder. Any number of goroutines and processes may share the folder.
type Store struct {
	dir   string
	cache DigestCache

	reading turns[string] // by path, so that a file is hashed once however many ask
	locking turns[int64]  // by offset, since a process does not exclude itself from its own lock file

	using   openUses
	working sync.Map // its keys are the open work folders

	mu    sync.Mutex
	locks *os.File
}

// New returns the store in stateDir, an absolute path. It creates nothing until something is stored or locked.
func New(stateDir string, cache DigestCache) *Store {
	return &Store{dir: filepath.Clean(stateDir), cache: cache}
}

// Dir is the state folder.
func (s *Store) Dir() string { return s.dir }

// Remove deletes a file or folder, read-only folders included. It is no error if there is none.
func Remove(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the second try reports whatever this could not cure
		}
		return nil
	})
	return os.RemoveAll(path)
}

// EntryPath is where an entry of a manifest lies when the whole lies at root.
func EntryPath(root string, entry contracts.Entry) string {
	if entry.Path == "." {
		return root
	}
	return root + "/" + entry.Path
}
