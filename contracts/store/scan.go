package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"baton/contracts"
)

// Scan describes the file or folder at path, reading only files whose stamps are new. It follows a link
// at the top and links that lead out of the folder. A folder of the user's is described without the state
// folder, .baton, .git and __pycache__ folders, and .env files; one in the state folder or a work folder is
// described whole. The error wraps fs.ErrNotExist only if nothing is at path.
func (s *Store) Scan(ctx context.Context, path string) (contracts.Content, error) {
	return s.scan(ctx, path, s.holds)
}

// ScanWhole is Scan for a copy of a result, which keeps its .baton, .git and .env wherever it lies.
func (s *Store) ScanWhole(ctx context.Context, path string) (contracts.Content, error) {
	return s.scan(ctx, path, always)
}

func always(string) bool { return true }

func (s *Store) holds(path string) bool {
	if Within(s.dir, path) || s.isInWork(path) {
		return true
	}
	resolved, err := filepath.EvalSymlinks(s.dir)
	return err == nil && Within(resolved, path)
}

func (s *Store) scan(ctx context.Context, path string, whole func(folder string) bool) (contracts.Content, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return contracts.Content{}, err
	}
	list, err := s.list(ctx, path, whole)
	if err != nil {
		return contracts.Content{}, err
	}
	var unknown []int
	for i, entry := range list.manifest {
		if stamp := list.stamps[i]; stamp.IsFile() {
			digest, ok := s.cache.Digest(EntryPath(path, entry), stamp)
			list.manifest[i].Digest = digest
			if !ok {
				unknown = append(unknown, i)
			}
		}
	}
	err = inParallel(ctx, unknown, func(ctx context.Context, i int) error {
		entry := &list.manifest[i]
		digest, stamp, err := s.digest(ctx, EntryPath(path, *entry))
		entry.Digest, entry.Size, entry.Mode = digest, stamp.Size, stamp.fileMode()
		return vanishedIsChanged(err, EntryPath(path, *entry))
	})
	if err != nil {
		return contracts.Content{}, err
	}
	return contracts.Content{Path: path, Digest: list.manifest.Digest(), Manifest: list.manifest}, nil
}

func inParallel(ctx context.Context, items []int, do func(context.Context, int) error) error {
	if len(items) == 1 {
		return do(ctx, items[0])
	}
	workers := min(len(items), runtime.GOMAXPROCS(0))
	queue := make(chan int, len(items))
	for _, item := range items {
		queue <- item
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			for item := range queue {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err := do(ctx, item); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// vanishedIsChanged keeps a file that goes during a scan from passing for the absence of the whole.
func vanishedIsChanged(err error, path string) error {
	if errors.Is(err, fs.ErrNotExist) {
		return changed(path)
	}
	return err
}

// listing is a manifest that has no digests yet.
type listing struct {
	manifest contracts.Manifest
	stamps   []Stamp  // one for each entry
	leftOut  []string // paths
	borrowed []string // links that were followed, and files that have other names; none lies below another

	whole   bool
	state   identity
	entered []identity
}

type identity struct{ device, inode uint64 }

func identify(st *unix.Stat_t) identity { return identity{uint64(st.Dev), st.Ino} } //nolint:unconvert // signed on macOS

// place is a position in a walk.
type place struct {
	path     string // on disk
	entry    string // in the manifest
	within   string // below the folder that links may not leave: the top, or the last link followed
	borrowed bool
}

func (s *Store) list(ctx context.Context, root string, whole func(folder string) bool) (*listing, error) {
	st, err := status("read", unix.Lstat, root)
	if errors.Is(err, unix.ENOTDIR) {
		err = pathError("read", root, unix.ENOENT)
	}
	if err != nil {
		return nil, err
	}
	list := &listing{}
	if !stampFrom(&st).IsFile() {
		list.whole = whole(root)
		if state, err := status("stat", unix.Stat, s.dir); err == nil {
			list.state = identify(&state)
		}
	}
	return list, list.visit(ctx, place{path: root, entry: ".", within: "."}, st)
}

func (l *listing) visit(ctx context.Context, at place, st unix.Stat_t) (err error) {
	own := stampFrom(&st)
	if own.IsLink() {
		if st, err = follow(at.path); err != nil {
			return err
		}
	}
	stamp := stampFrom(&st)
	if at.entry != "." && (l.leavesOut(at, stamp) || identify(&st) == l.state) {
		l.leftOut = append(l.leftOut, at.path)
		return nil
	}
	if own.IsLink() {
		if target, ok := l.targetWithin(at); ok {
			l.add(contracts.Entry{Path: at.entry, Mode: contracts.ModeLink, Target: target}, own)
			return nil
		}
		at.within = "."
	}
	if !at.borrowed && (own.IsLink() || stamp.IsFile() && st.Nlink > 1) {
		at.borrowed, l.borrowed = true, append(l.borrowed, at.path)
	}
	switch {
	case stamp.IsFile():
		l.add(contracts.Entry{Path: at.entry, Mode: stamp.fileMode(), Size: stamp.Size}, stamp)
		return nil
	case stamp.IsFolder():
		l.add(contracts.Entry{Path: at.entry, Mode: contracts.ModeFolder}, stamp)
		return l.enter(ctx, at, identify(&st))
	}
	return fmt.Errorf("%s is a FIFO, socket or device: %w", at.path, ErrNotContent)
}

func (l *listing) leavesOut(at place, stamp Stamp) bool {
	name := path.Base(at.entry)
	if l.whole && !at.borrowed {
		return strings.HasPrefix(name, stagingPrefix)
	}
	return isLeftOut(name, stamp.IsFolder())
}

func (l *listing) add(entry contracts.Entry, stamp Stamp) {
	l.manifest, l.stamps = append(l.manifest, entry), append(l.stamps, stamp)
}

func (l *listing) enter(ctx context.Context, at place, id identity) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if slices.Contains(l.entered, id) {
		return fmt.Errorf("%s leads back to a folder that holds it: %w", at.path, ErrNotContent)
	}
	l.entered = append(l.entered, id)
	defer func() { l.entered = l.entered[:len(l.entered)-1] }()
	children, err := os.ReadDir(at.path)
	if err != nil {
		return vanishedIsChanged(err, at.path)
	}
	for _, child := range children {
		name := child.Name()
		below := place{at.path + "/" + name, path.Join(at.entry, name), path.Join(at.within, name), at.borrowed}
		st, err := status("read", unix.Lstat, below.path)
		if err != nil {
			return vanishedIsChanged(err, below.path)
		}
		if err := l.visit(ctx, below, st); err != nil {
			return err
		}
	}
	return nil
}

func follow(link string) (unix.Stat_t, error) {
	st, err := status("read", unix.Stat, link)
	switch {
	case errors.Is(err, unix.ELOOP):
		return st, fmt.Errorf("%s is part of a loop of links: %w", link, ErrNotContent)
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
		target, _ := os.Readlink(link)
		return st, fmt.Errorf("%s is a link to %s, which does not exist: %w", link, target, ErrNotContent)
	}
	return st, err
}

// targetWithin returns the target of a link that would still work in a copy of its folder.
func (l *listing) targetWithin(link place) (string, bool) {
	target, err := os.Readlink(link.path)
	if err != nil || link.within == "." || filepath.IsAbs(target) {
		return "", false
	}
	reached := path.Join(path.Dir(link.within), target)
	if !filepath.IsLocal(reached) || !l.whole && LeavesOut(reached) {
		return "", false
	}
	// A ".." that comes after another link does not lead where the text suggests.
	literal, err := status("stat", unix.Stat, filepath.Join(filepath.Dir(link.path), target))
	actual, _ := status("stat", unix.Stat, link.path)
	return target, err == nil && identify(&literal) == identify(&actual)
}

// isLeftOut names what is not content in a folder of the user's. Python rewrites its bytecode whenever it likes.
func isLeftOut(name string, folder bool) bool {
	return isProtected(name, folder) || folder && name == "__pycache__"
}

// isProtected names baton's state, a repository's history, and secrets.
func isProtected(name string, folder bool) bool {
	if strings.HasPrefix(name, stagingPrefix) {
		return true
	}
	if folder {
		return name == ".baton" || name == ".git"
	}
	return name == ".env"
}

// LeavesOut reports whether a slash-separated path names or passes through something that Scan leaves out of the user's folders.
func LeavesOut(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if isLeftOut(part, true) {
			return true
		}
	}
	return isLeftOut(path.Base(name), false)
}
