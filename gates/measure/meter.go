package measure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"baton/contracts"
	"baton/gates/measure/ffmpeg"
)

// Cache keeps measurements between runs. It may forget any of them.
type Cache interface {
	Measurement(key contracts.Key) ([]byte, bool)
	RememberMeasurement(key contracts.Key, value []byte)
}

// Scanner digests files.
type Scanner interface {
	Scan(ctx context.Context, path string) (contracts.Content, error)
}

// memoLimit bounds the bytes of measurements that a long-lived Meter holds.
const memoLimit = 32 << 20

// Meter takes measures, each once for given contents. It is safe for concurrent use.
type Meter struct {
	scanner Scanner
	cache   Cache

	mu       sync.Mutex
	memo     map[contracts.Key][]byte
	memoSize int
	busy     map[contracts.Key]chan struct{} // closed when the caller that holds the key is done
}

// NewMeter returns a Meter. With a nil cache it remembers in memory only.
func NewMeter(scanner Scanner, cache Cache) *Meter {
	return &Meter{scanner: scanner, cache: cache, memo: map[contracts.Key][]byte{}, busy: map[contracts.Key]chan struct{}{}}
}

// Take returns the named measure of files as the JSON of its Result type.
// A costly field is left out unless fields names it or is nil. Errors are never remembered.
func (m *Meter) Take(ctx context.Context, name string, files []File, fields []string) (json.RawMessage, error) {
	def, err := lookUp(name, len(files))
	if err != nil {
		return nil, err
	}
	wanted := def.wanted(fields)
	key, err := m.key(ctx, def, files, wanted)
	if err != nil {
		return nil, err
	}
	release, err := m.hold(ctx, key)
	if err != nil {
		return nil, err
	}
	defer release()
	if value, ok := m.recall(key); ok {
		return slices.Clone(value), nil
	}

	result, err := def.take(ctx, files, wanted)
	if err != nil {
		return nil, err
	}
	value, err := json.Marshal(result)
	if err != nil {
		return nil, fmt.Errorf("%s(%s): %w", name, files[0].Label, err)
	}
	// A file that changed meanwhile gave figures that belong to neither of its contents.
	if after, err := m.key(ctx, def, files, wanted); err == nil && after == key {
		m.memorise(key, value)
		if m.cache != nil {
			m.cache.RememberMeasurement(key, value)
		}
	}
	return slices.Clone(value), nil
}

func lookUp(name string, files int) (definition, error) {
	for _, def := range definitions() {
		if def.Name != name {
			continue
		}
		if files != len(def.Params) {
			return def, fmt.Errorf("%s is given %d files and takes %d", name, files, len(def.Params))
		}
		return def, nil
	}
	return definition{}, fmt.Errorf("there is no measure %q", name)
}

// key covers all that decides a result.
func (m *Meter) key(ctx context.Context, def definition, files []File, wanted []string) (contracts.Key, error) {
	fields := []string{"measure", def.Name, strconv.Itoa(def.version)}
	for _, tool := range def.tools {
		build, err := ffmpeg.Build(tool)
		if err != nil {
			return contracts.Key{}, err
		}
		fields = append(fields, build)
	}
	for _, file := range files {
		digest, err := m.digest(ctx, file.Path)
		if err != nil {
			return contracts.Key{}, file.blame(err)
		}
		// The extension has a say in which format a file is read as.
		fields = append(fields, digest.String(), filepath.Ext(file.Path))
		if def.labeled {
			fields = append(fields, file.Label)
		}
	}
	return contracts.Key(contracts.DigestOfFields(append(fields, wanted...)...)), nil
}

func (m *Meter) digest(ctx context.Context, path string) (contracts.Digest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return contracts.Digest{}, err
	}
	if !info.Mode().IsRegular() {
		return contracts.Digest{}, errors.New("is not a file; a measure takes one file, not a folder or a pipe")
	}
	content, err := m.scanner.Scan(ctx, path)
	return content.Digest, err
}

// hold makes callers with one key take turns. Unlike sharing one call, it
// keeps a caller's cancellation, and its labels in an error, from reaching the others.
func (m *Meter) hold(ctx context.Context, key contracts.Key) (release func(), err error) {
	for {
		m.mu.Lock()
		done, held := m.busy[key]
		if !held {
			done = make(chan struct{})
			m.busy[key] = done
		}
		m.mu.Unlock()
		if !held {
			return func() {
				m.mu.Lock()
				defer m.mu.Unlock()
				delete(m.busy, key)
				close(done)
			}, nil
		}
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (m *Meter) recall(key contracts.Key) ([]byte, bool) {
	m.mu.Lock()
	value, ok := m.memo[key]
	m.mu.Unlock()
	if ok || m.cache == nil {
		return value, ok
	}
	if value, ok = m.cache.Measurement(key); !ok || !json.Valid(value) {
		return nil, false
	}
	m.memorise(key, value)
	return value, true
}

func (m *Meter) memorise(key contracts.Key, value []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.memoSize > memoLimit {
		clear(m.memo)
		m.memoSize = 0
	}
	m.memo[key] = value
	m.memoSize += len(key) + len(value)
}
