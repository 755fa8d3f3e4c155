package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// LedgerName is the file that marks a folder as a state folder.
const LedgerName = "ledger.db"

// Prepare turns a new or empty folder into a state folder, private to the user and ignored by git.
// It leaves a state folder as it is, and refuses any other folder.
//
// The ledger's file is made before anything else, so that neither a run that starts at the same
// moment nor one that comes after a kill can find baton's files without it.
func Prepare(dir string) error {
	ledger := filepath.Join(dir, LedgerName)
	info, err := os.Stat(ledger)
	if errors.Is(err, fs.ErrNotExist) {
		err = claim(dir, ledger)
	} else if err == nil && info.Size() > 0 {
		return nil
	}
	if err != nil {
		return err
	}
	ignore := filepath.Join(dir, ".gitignore")
	// An empty one is what a kill between creating and writing leaves.
	if info, err := os.Stat(ignore); err == nil && info.Size() > 0 {
		return nil
	}
	return os.WriteFile(ignore, []byte("*\n"), 0o600)
}

func claim(dir, ledger string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if _, err := os.Stat(ledger); err == nil {
		return nil // another run was quicker
	}
	// The top of a new volume counts as empty.
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "lost+found" })
	if len(entries) > 0 {
		return fmt.Errorf("%s holds %q and no %s, and only a new or empty folder can become one", dir, entries[0].Name(), LedgerName)
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(ledger, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}
