package ledger

import (
	"sync"

	"baton/contracts"
	"baton/contracts/store"
)

// The two caches only save work. A failure to read or write them costs time and is not reported:
// the next record that matters meets the same fault and reports it.

const (
	// digestBatch is how many new digests are written in one transaction.
	digestBatch = 2000
	// costlyFile is the size from which a digest is written at once, as too dear to lose.
	costlyFile = 16 << 20
)

type digestEntry struct {
	stamp  store.Stamp
	digest contracts.Digest
}

type digestCache struct {
	mu      sync.Mutex
	unsaved map[string]digestEntry
}

// Digest implements store.DigestCache.
func (l *Ledger) Digest(path string, stamp store.Stamp) (contracts.Digest, bool) {
	l.touchDigest(path)
	l.digests.mu.Lock()
	entry, ok := l.digests.unsaved[path]
	l.digests.mu.Unlock()
	if ok {
		return entry.digest, entry.stamp == stamp
	}
	digest, err := get(l, itself[[]byte], "SELECT digest FROM digests WHERE path = ? AND size = ? AND mtime = ? AND ctime = ? AND inode = ? AND mode = ?",
		path, stamp.Size, stamp.ModTime, stamp.ChangeTime, int64(stamp.Inode), stamp.Mode)
	if err != nil || len(*digest) != len(contracts.Digest{}) {
		return contracts.Digest{}, false
	}
	return contracts.Digest(*digest), true
}

// RememberDigest implements store.DigestCache.
func (l *Ledger) RememberDigest(path string, stamp store.Stamp, digest contracts.Digest) {
	l.touchDigest(path)
	l.digests.mu.Lock()
	if l.digests.unsaved == nil {
		l.digests.unsaved = map[string]digestEntry{}
	}
	l.digests.unsaved[path] = digestEntry{stamp, digest}
	due := len(l.digests.unsaved) >= digestBatch || stamp.Size >= costlyFile
	l.digests.mu.Unlock()
	if due {
		l.saveDigests()
	}
}

func (l *Ledger) saveDigests() {
	l.digests.mu.Lock()
	defer l.digests.mu.Unlock()
	if l.readOnly || len(l.digests.unsaved) == 0 {
		return
	}
	_ = l.write(func(c *conn) error {
		for path, e := range l.digests.unsaved {
			if _, err := c.insert("INSERT OR REPLACE INTO digests (path, size, mtime, ctime, inode, mode, digest)",
				path, e.stamp.Size, e.stamp.ModTime, e.stamp.ChangeTime, int64(e.stamp.Inode), e.stamp.Mode, e.digest[:]); err != nil {
				return err
			}
		}
		return nil
	})
	clear(l.digests.unsaved)
}

// Measurement implements measure.Cache.
func (l *Ledger) Measurement(key contracts.Key) ([]byte, bool) {
	l.store.Touch(MeasurementMark(key.String()))
	value, err := get(l, itself[[]byte], "SELECT value FROM measurements WHERE key = ?", key.String())
	if err != nil {
		return nil, false
	}
	return *value, true
}

// RememberMeasurement implements measure.Cache.
func (l *Ledger) RememberMeasurement(key contracts.Key, value []byte) {
	if !l.readOnly {
		_ = l.change("INSERT OR REPLACE INTO measurements (key, value) VALUES (?, ?)", key.String(), string(value))
	}
}
