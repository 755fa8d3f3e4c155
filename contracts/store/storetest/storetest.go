// Package storetest has what tests of a store and its users share.
package storetest

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"baton/contracts"
	"baton/contracts/store"
)

// Cache is a digest cache in memory. The zero value is ready for use.
type Cache struct {
	mu      sync.Mutex
	entries map[string]entry
	stored  int
}

type entry struct {
	stamp  store.Stamp
	digest contracts.Digest
}

// Digest implements store.DigestCache.
func (c *Cache) Digest(path string, stamp store.Stamp) (contracts.Digest, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.entries[path]; ok && known.stamp == stamp {
		return known.digest, true
	}
	return contracts.Digest{}, false
}

// RememberDigest implements store.DigestCache.
func (c *Cache) RememberDigest(path string, stamp store.Stamp, digest contracts.Digest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]entry{}
	}
	c.entries[path] = entry{stamp, digest}
	c.stored++
}

// Stored counts the calls of RememberDigest.
func (c *Cache) Stored() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stored
}

// Knows reports whether a scan would get the file's digest without reading it.
func (c *Cache) Knows(path string) bool {
	stamp, err := store.StampOf(path)
	_, ok := c.Digest(path, stamp)
	return err == nil && ok
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write makes a file and its parents, executable if it starts with #!, and returns its path.
func Write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path, mode := filepath.Join(dir, name), os.FileMode(0o644)
	if len(text) > 1 && text[:2] == "#!" {
		mode = 0o755
	}
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(text), mode))
	return path
}

// Read returns a file's text.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return string(data)
}
