package store

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"baton/contracts"
)

// copyBlock is how much is copied between two looks at the context.
const copyBlock = 32 << 20

// Rebuild makes the folders and links of content at dest, which must not exist, and has makeFile make each file.
func Rebuild(ctx context.Context, content contracts.Content, dest string, makeFile func(source, dest string, entry contracts.Entry) error) error {
	for _, entry := range content.Manifest {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var err error
		switch at := EntryPath(dest, entry); entry.Mode {
		case contracts.ModeFolder:
			err = os.Mkdir(at, 0o777)
		case contracts.ModeLink:
			err = os.Symlink(entry.Target, at)
		default:
			err = makeFile(EntryPath(content.Path, entry), at, entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) copyAll(ctx context.Context, content contracts.Content, dest string) error {
	return Rebuild(ctx, content, dest, func(source, dest string, entry contracts.Entry) error {
		return s.CopyFile(ctx, source, dest, entry)
	})
}

// CopyFile makes dest a new, writable file with the content that entry describes, as a clone if it can.
// The error wraps ErrChanged if source does not hold that content.
func (s *Store) CopyFile(ctx context.Context, source, dest string, entry contracts.Entry) error {
	from, stamp, err := openRegular(source)
	if err != nil {
		return vanishedIsChanged(err, source)
	}
	defer from.Close()
	if entry.Size <= smallFile {
		return copySmall(from, dest, entry)
	}
	if Clone(source, dest, entry) != nil {
		err := create(dest, entry, func(to *os.File) error { return copyBlocks(ctx, to, from) })
		if err != nil {
			return err
		}
	}
	digest, known := s.cache.Digest(source, stamp)
	if after, err := stampOfTarget(source); err != nil || after != stamp || !known {
		if digest, err = HashFile(ctx, dest); err != nil {
			return err
		}
	}
	if digest != entry.Digest {
		return changed(source)
	}
	return nil
}

func copySmall(from *os.File, dest string, entry contracts.Entry) error {
	data, err := readExactly(from, entry.Size)
	if err != nil {
		return err
	}
	if contracts.DigestOf(data) != entry.Digest {
		return changed(from.Name())
	}
	return create(dest, entry, func(to *os.File) error {
		_, err := to.Write(data)
		return err
	})
}

func copyBlocks(ctx context.Context, to, from *os.File) error {
	for ctx.Err() == nil {
		if _, err := io.CopyN(to, from, copyBlock); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// create makes a new file and has fill write it. It leaves nothing behind if that fails.
func create(path string, entry contracts.Entry, fill func(*os.File) error) error {
	if entry.Mode == contracts.ModeExecutable {
		// A child forked meanwhile would hold the file open for writing, and starting it would fail with ETXTBSY.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	file, err := open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, permissions(entry))
	if err != nil {
		return err
	}
	if err := errors.Join(fill(file), file.Close()); err != nil {
		os.Remove(path)
		return err
	}
	return nil
}

func permissions(entry contracts.Entry) uint32 {
	if entry.Mode == contracts.ModeExecutable {
		return 0o777
	}
	return 0o666
}

// Relink runs change, which makes or removes a hard link to the file at path. That gives the
// file a new stamp, so its digest is carried over and it need not be read again.
func (s *Store) Relink(ctx context.Context, path string, change func() error) error {
	if err := s.reading.take(ctx, path); err != nil {
		return err
	}
	defer s.reading.release(path)
	before, _ := stampOfTarget(path) // no digest is known for the zero stamp
	digest, known := s.cache.Digest(path, before)
	if err := change(); err != nil {
		return err
	}
	if after, err := stampOfTarget(path); known && err == nil && after.SameButForLinks(before) {
		s.cache.RememberDigest(path, after, digest)
	}
	return nil
}
