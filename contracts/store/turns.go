package store

import (
	"context"
	"sync"
)

// turns is a mutex for each key. It holds memory only for the keys that are taken.
type turns[K comparable] struct {
	mu    sync.Mutex
	taken map[K]chan struct{}
}

// try takes the key, or returns a channel that closes when its holder lets go.
func (t *turns[K]) try(key K) (busy <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if freed, ok := t.taken[key]; ok {
		return freed
	}
	if t.taken == nil {
		t.taken = map[K]chan struct{}{}
	}
	t.taken[key] = make(chan struct{})
	return nil
}

func (t *turns[K]) take(ctx context.Context, key K) error {
	for busy := t.try(key); busy != nil; busy = t.try(key) {
		select {
		case <-busy:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (t *turns[K]) release(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.taken[key])
	delete(t.taken, key)
}

func (t *turns[K]) isTaken(key K) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.taken[key] != nil
}
