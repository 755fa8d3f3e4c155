package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"

	"baton/contracts"
	"baton/contracts/store"
	"baton/stages"
)

const (
	// copyLimit is the size of the largest input that is copied where it cannot be cloned.
	copyLimit = 64 << 20
	// rereadLimit is the size above which waiting for a copy's stamp to settle beats reading it again afterwards.
	rereadLimit = 32 << 20
)

// laid is a file or folder in the attempt's folder.
type laid struct {
	stages.File
	input *stages.Input // nil for a project file or an earlier result
	files []laidFile
}

type laidFile struct {
	path, source string
	entry        contracts.Entry
	means        means
	stamp        store.Stamp
}

// means is how a file got into the attempt's folder.
type means int

const (
	copied means = iota // or cloned
	hardLinked
	symlinked
)

func (a *attempt) layInput(ctx context.Context, input *stages.Input) error {
	var size int64
	for _, member := range input.Members {
		size += member.Content.Manifest.Size()
	}
	if len(input.Members) == 0 { // an empty collection is still a folder that a command can list
		return a.makeFolder(a.path(path.Join(inputFolder, input.Name)))
	}
	for _, member := range input.Members {
		if !filepath.IsLocal(member.At) {
			return fmt.Errorf("input %q is at %q, which is not inside the attempt's folder", input.Name, member.At)
		}
		alone := len(input.Members) == 1 && path.Dir(member.At) == inputFolder
		if err := a.lay(ctx, &laid{File: member, input: input}, size > copyLimit, alone); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) layFile(ctx context.Context, file stages.File) error {
	if file.At == "" {
		return nil // the command may write it; the key holds what it was, so a change means a rerun
	}
	l := &laid{File: file}
	// It can be there already where the file system takes two spellings for one name.
	if exists(a.path(file.At)) {
		a.laid = append(a.laid, l)
		_, err := a.checkSource(ctx, l)
		return err
	}
	return a.lay(ctx, l, file.Content.Manifest.Size() > copyLimit, true)
}

// lay puts l in its place. A large file that stands alone may be a symbolic link, which leaves its
// source untouched; one in a folder may not, since find, grep and tar would pass over it.
func (a *attempt) lay(ctx context.Context, l *laid, large, alone bool) error {
	a.laid = append(a.laid, l)
	dest := a.path(l.At)
	if err := a.makeFolder(filepath.Dir(dest)); err != nil {
		return err
	}
	sharer := sharer{store: a.Store, symlink: alone && !l.Content.Manifest.IsFolder()}
	err := store.Rebuild(ctx, l.Content, dest, func(source, dest string, entry contracts.Entry) (err error) {
		file := laidFile{path: dest, source: source, entry: entry}
		if large {
			file.means, err = sharer.share(ctx, source, dest, entry)
		} else {
			err = a.Store.CopyFile(ctx, source, dest, entry)
		}
		if err != nil {
			return err
		}
		if file.stamp, err = store.StampOf(dest); err != nil {
			return err
		}
		l.files = append(l.files, file)
		return nil
	})
	if errors.Is(err, store.ErrChanged) {
		a.sourceChanged(l)
		return nil
	}
	if err == nil && large { // a copy is checked as it is made, a link or a clone is not
		_, err = a.checkSource(ctx, l)
	}
	for _, file := range l.files {
		if err == nil && file.means == copied && file.entry.Size > rereadLimit {
			err = file.stamp.AwaitSettled(ctx)
		}
	}
	return err
}

// sharer lays in large content without copying it, if the file system allows.
type sharer struct {
	store    *store.Store
	symlink  bool
	noClones bool
}

func (s *sharer) share(ctx context.Context, source, dest string, entry contracts.Entry) (means, error) {
	if !s.noClones && store.Clone(source, dest, entry) == nil {
		return copied, nil
	}
	s.noClones = true
	if s.symlink {
		return symlinked, os.Symlink(source, dest)
	}
	link := func() error { return unix.Linkat(unix.AT_FDCWD, source, unix.AT_FDCWD, dest, unix.AT_SYMLINK_FOLLOW) }
	if s.store.Relink(ctx, source, link) == nil {
		return hardLinked, nil
	}
	return copied, s.store.CopyFile(ctx, source, dest, entry) // another disk, or another user's file
}

// takeDown removes the hard links, in a way that keeps their sources' digests in the cache.
func (a *attempt) takeDown(ctx context.Context) {
	var root *os.Root // refuses a path that the command has turned outwards with a link
	for _, l := range a.laid {
		for _, file := range l.files {
			if file.means != hardLinked {
				continue
			}
			if root == nil {
				var err error
				if root, err = os.OpenRoot(a.area.Dir); err != nil {
					return
				}
				defer root.Close() //nolint:gocritic // runs once
			}
			// If this fails the link goes with its folder, and its source is read once more.
			_ = a.Store.Relink(ctx, file.source, func() error { return root.Remove(file.path[len(a.area.Dir)+1:]) })
		}
	}
}
