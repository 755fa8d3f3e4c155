package store

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"baton/contracts"
)

const (
	// smallFile is the size up to which reading a file again costs less than any way of avoiding it.
	smallFile = 256 << 10
	// hashBlock is large enough for BLAKE3 to spread one write over every core.
	hashBlock = 4 << 20
	// hashTries allows for a file that was being saved, but not for one that is still growing.
	hashTries = 3
)

// digest returns the digest of a file that is not in the cache, and the stamp it goes with.
func (s *Store) digest(ctx context.Context, path string) (contracts.Digest, Stamp, error) {
	if err := s.reading.take(ctx, path); err != nil {
		return contracts.Digest{}, Stamp{}, err
	}
	defer s.reading.release(path)
	for try := 1; ; try++ {
		digest, stamp, err := s.digestOnce(ctx, path)
		if try == hashTries || !errors.Is(err, ErrChanged) {
			return digest, stamp, err
		}
	}
}

func (s *Store) digestOnce(ctx context.Context, path string) (contracts.Digest, Stamp, error) {
	file, stamp, err := openRegular(path)
	if err != nil {
		return contracts.Digest{}, stamp, err
	}
	defer file.Close()
	if digest, ok := s.cache.Digest(path, stamp); ok {
		return digest, stamp, nil
	}
	if stamp.Size > smallFile {
		if err := stamp.AwaitSettled(ctx); err != nil {
			return contracts.Digest{}, stamp, err
		}
	}
	settled := stamp.Size > smallFile || time.Now().After(stamp.Settled())
	digest, err := hashOpen(ctx, file, stamp.Size)
	if err != nil {
		return digest, stamp, err
	}
	after, err := stampOfOpen(file)
	if err != nil {
		return digest, stamp, err
	}
	if after != stamp {
		return digest, stamp, changed(path)
	}
	if settled {
		s.cache.RememberDigest(path, stamp, digest)
	}
	return digest, stamp, nil
}

// AwaitSettled waits for one tick at most, which is enough even if the file system's clock is ahead of ours.
func (s Stamp) AwaitSettled(ctx context.Context) error {
	return sleep(ctx, min(time.Until(s.Settled()), s.tick()))
}

func sleep(ctx context.Context, duration time.Duration) error {
	if duration > 0 {
		select {
		case <-time.After(duration):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// HashFile reads a file whatever the cache says, and leaves nothing in it.
func HashFile(ctx context.Context, path string) (contracts.Digest, error) {
	file, stamp, err := openRegular(path)
	if err != nil {
		return contracts.Digest{}, err
	}
	defer file.Close()
	return hashOpen(ctx, file, stamp.Size)
}

func hashOpen(ctx context.Context, file *os.File, size int64) (contracts.Digest, error) {
	if size > hashBlock {
		return hashBlocks(ctx, file)
	}
	data, err := readExactly(file, size)
	return contracts.DigestOf(data), err
}

// readExactly reads a file that should hold size bytes, in one system call if it does.
func readExactly(file *os.File, size int64) ([]byte, error) {
	data := make([]byte, size+1)
	n, err := io.ReadAtLeast(file, data, int(max(size, 1)))
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if int64(n) != size {
		return nil, changed(file.Name())
	}
	return data[:n], nil
}

// hashBlocks reads each block while the one before it is being hashed.
func hashBlocks(ctx context.Context, file io.Reader) (digest contracts.Digest, err error) {
	hash := contracts.NewHash()
	block, spare := make([]byte, hashBlock), make([]byte, hashBlock)
	var hashing sync.WaitGroup
	for ctx.Err() == nil {
		n, err := io.ReadFull(file, block)
		hashing.Wait()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			hash.Write(block[:n])
			return contracts.Digest(hash.Sum(nil)), nil
		}
		if err != nil {
			return digest, err
		}
		full := block
		hashing.Go(func() { hash.Write(full) })
		block, spare = spare, block
	}
	return digest, context.Cause(ctx)
}
