package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"baton/contracts"
)

const (
	digestBytesInName = 20
	longestName       = 120
	longestExtension  = 24
)

// Path is where the result with this base name and digest lies, if it is stored.
func (s *Store) Path(name string, digest contracts.Digest) string {
	name = filepath.Base(name)
	if len(name) > longestName {
		extension := filepath.Ext(name)
		if len(extension) > longestExtension {
			extension = ""
		}
		name = strings.ToValidUTF8(name[:longestName-len(extension)], "") + extension
	}
	return fmt.Sprintf("%s/results/%x-%s", s.dir, digest[:digestBytesInName], name)
}

// Get returns a stored result. The error wraps ErrLost if it is absent or altered.
func (s *Store) Get(ctx context.Context, name string, digest contracts.Digest) (contracts.Content, error) {
	path := s.Path(name, digest)
	if err := s.Pin(ResultMark(path)); err != nil {
		return contracts.Content{}, err
	}
	content, err := s.Scan(ctx, path)
	if IsGone(err) || err == nil && content.Digest != digest {
		return contracts.Content{}, fmt.Errorf("%s: %w", path, ErrLost)
	}
	return content, err
}

// IsGone reports whether an error from Scan means that whatever content was at the path no longer is.
func IsGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrChanged) || errors.Is(err, ErrNotContent)
}

// Put moves a file or folder that nothing writes to any more into the store. From another file system it is copied.
func (s *Store) Put(ctx context.Context, path, name string) (contracts.Content, error) {
	list, err := s.detach(ctx, path)
	if err != nil {
		return contracts.Content{}, err
	}
	var files []int
	for i, stamp := range list.stamps {
		if stamp.IsFile() {
			files = append(files, i)
		}
	}
	err = inParallel(ctx, files, func(ctx context.Context, i int) error {
		return seal(ctx, path, &list.manifest[i], list.stamps[i])
	})
	if err != nil {
		return contracts.Content{}, err
	}
	digest := list.manifest.Digest()
	content := contracts.Content{Path: s.Path(name, digest), Digest: digest, Manifest: list.manifest}
	if err = s.install(ctx, path, name, content); errors.Is(err, unix.EXDEV) {
		err = s.installCopy(ctx, path, name, content)
	}
	if err != nil {
		return contracts.Content{}, fmt.Errorf("cannot store %s: %w", name, err)
	}
	return content, nil
}

// Detach turns what a finished output borrows from elsewhere, by symbolic or hard links, into copies.
// Put does so too; outputs that may refer to each other are all detached before the first is moved.
// The manifest has no digests yet.
func (s *Store) Detach(ctx context.Context, path string) (contracts.Manifest, error) {
	list, err := s.detach(ctx, path)
	if err != nil {
		return nil, err
	}
	return list.manifest, nil
}

func (s *Store) detach(ctx context.Context, path string) (*listing, error) {
	list, err := s.list(ctx, path, always)
	if err != nil {
		return nil, err
	}
	for i, stamp := range list.stamps {
		if at := EntryPath(path, list.manifest[i]); stamp.IsFolder() && stamp.Mode&0o700 != 0o700 && !list.isBorrowed(at) {
			if err := os.Chmod(at, 0o755); err != nil {
				return nil, err
			}
		}
	}
	for _, borrowed := range list.borrowed {
		if err := s.replaceWithCopy(ctx, borrowed); err != nil {
			return nil, err
		}
	}
	if len(list.borrowed) > 0 {
		if list, err = s.list(ctx, path, always); err != nil {
			return nil, err
		}
	}
	for _, leftOut := range list.leftOut {
		if err := Remove(leftOut); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (l *listing) isBorrowed(path string) bool {
	for _, borrowed := range l.borrowed {
		if Within(borrowed, path) {
			return true
		}
	}
	return false
}

func (s *Store) replaceWithCopy(ctx context.Context, path string) error {
	target, err := filepath.EvalSymlinks(path) // the name that the digest cache knows
	if err != nil {
		return err
	}
	content, err := s.Scan(ctx, target)
	if err != nil {
		return err
	}
	staging := filepath.Join(filepath.Dir(path), stagingPrefix+rand.Text())
	if err := s.copyAll(ctx, content, staging); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return os.Rename(staging, path)
}

// seal makes a file read-only and fills in its digest.
func seal(ctx context.Context, root string, entry *contracts.Entry, stamp Stamp) (err error) {
	path := EntryPath(root, *entry)
	if err := makeReadOnly(path, *entry); err != nil {
		return err
	}
	if entry.Digest, err = HashFile(ctx, path); err != nil {
		return err
	}
	return backdate(path, stamp)
}

func makeReadOnly(path string, entry contracts.Entry) error {
	return pathError("chmod", path, unix.Chmod(path, permissions(entry)&^0o222))
}

func (s *Store) install(ctx context.Context, from, name string, content contracts.Content) error {
	if err := s.Pin(ResultMark(content.Path)); err != nil {
		return err
	}
	err := renameNew(from, content.Path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := Prepare(s.dir); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(content.Path), 0o777); err != nil {
			return err
		}
		err = renameNew(from, content.Path)
	}
	if errors.Is(err, fs.ErrExist) {
		if _, err = s.Get(ctx, name, content.Digest); err == nil {
			return Remove(from)
		}
		if errors.Is(err, ErrLost) {
			err = replace(from, content.Path)
		}
	}
	if err != nil {
		return err
	}
	s.remember(content.Path, content.Manifest)
	return nil
}

// installCopy completes a copy in the state folder first, so that the result still appears in one step.
func (s *Store) installCopy(ctx context.Context, from, name string, content contracts.Content) (err error) {
	if _, err := s.Get(ctx, name, content.Digest); err == nil {
		return Remove(from)
	}
	work, err := s.OpenWork("")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, work.Close()) }()
	staging := work.Dir + "/copy"
	err = Rebuild(ctx, contracts.Content{Path: from, Manifest: content.Manifest}, staging, func(source, dest string, entry contracts.Entry) error {
		if err := s.CopyFile(ctx, source, dest, entry); err != nil {
			return err
		}
		stamp, err := StampOf(dest)
		if err != nil {
			return err
		}
		return errors.Join(makeReadOnly(dest, entry), backdate(dest, stamp))
	})
	if err != nil {
		return err
	}
	if err := s.install(ctx, staging, name, content); err != nil {
		return err
	}
	return Remove(from)
}

// remember caches the digests of backdated files that baton has just put at root.
func (s *Store) remember(root string, manifest contracts.Manifest) {
	for _, entry := range manifest {
		if entry.Digest.IsZero() {
			continue
		}
		path := EntryPath(root, entry)
		if stamp, err := StampOf(path); err == nil && stamp.Size == entry.Size {
			s.cache.RememberDigest(path, stamp, entry.Digest)
		}
	}
}
