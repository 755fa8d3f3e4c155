package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"baton/contracts"
)

// Publish puts a private, writable copy of content at dest in one step, replacing what is there.
// It refuses to delete the state folder, or a .baton, .git or .env that content has no counterpart to.
func (s *Store) Publish(ctx context.Context, content contracts.Content, dest string) error {
	dest, err := filepath.Abs(dest)
	if err == nil {
		err = s.publish(ctx, content, dest)
	}
	if err != nil {
		return fmt.Errorf("cannot publish %s: %w", dest, err)
	}
	return nil
}

func (s *Store) publish(ctx context.Context, content contracts.Content, dest string) error {
	// The staging name depends on dest alone, so the next try finds what a killed one left.
	name := contracts.DigestOfFields("publish", filepath.Base(dest))
	unlock, err := s.Lock(ctx, name, nil)
	if err != nil {
		return err
	}
	defer unlock()
	staging := filepath.Join(filepath.Dir(dest), stagingPrefix+name.Short())
	if err := errors.Join(os.MkdirAll(filepath.Dir(dest), 0o777), Remove(staging), Remove(staging+".old")); err != nil {
		return err
	}
	defer Remove(staging) //nolint:errcheck // the next try clears it
	err = Rebuild(ctx, content, staging, func(source, dest string, entry contracts.Entry) error {
		if err := s.CopyFile(ctx, source, dest, entry); err != nil {
			return err
		}
		stamp, err := StampOf(dest)
		if err != nil {
			return err
		}
		return backdate(dest, stamp)
	})
	if errors.Is(err, ErrChanged) {
		return fmt.Errorf("%s: %w", content.Path, ErrLost)
	}
	if err != nil {
		return err
	}
	if err := s.checkReplaceable(dest, content.Manifest); err != nil {
		return err
	}
	if err := replace(staging, dest); err != nil {
		return err
	}
	s.remember(dest, content.Manifest)
	return nil
}

func (s *Store) checkReplaceable(dest string, next contracts.Manifest) error {
	if stamp, _ := StampOf(dest); !stamp.IsFolder() {
		return nil
	}
	state, err := os.Stat(s.dir)
	if err != nil {
		return err
	}
	return filepath.WalkDir(dest, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		folder := entry.IsDir()
		if entry.Type() != 0 {
			target, err := os.Stat(path)
			folder = err == nil && target.IsDir()
			if folder && os.SameFile(target, state) {
				return fmt.Errorf("that would delete the state folder %s; publish somewhere else", path)
			}
		}
		succeeds := func(newer contracts.Entry) bool { return EntryPath(dest, newer) == path }
		if isProtected(entry.Name(), folder) && !slices.ContainsFunc(next, succeeds) {
			return fmt.Errorf("that would delete %s; move it away or publish somewhere else", path)
		}
		return nil
	})
}
