package event

import (
	"sync"
	"time"
)

// Queue hands events to a consumer in order, in batches, without ever making a sender wait for it.
type Queue struct {
	consume func([]Event)
	pause   time.Duration
	hurry   chan struct{}

	mu     sync.Mutex
	idle   sync.Cond
	events []Event
	busy   bool
}

// NewQueue returns a queue whose consumer is called from one goroutine at a time.
// It pauses after each batch, so that events that come by the thousand share the cost of one.
func NewQueue(pause time.Duration, consume func([]Event)) *Queue {
	q := &Queue{consume: consume, pause: pause, hurry: make(chan struct{}, 1)}
	q.idle.L = &q.mu
	return q
}

// Send adds events to the queue.
func (q *Queue) Send(events ...Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.events = append(q.events, events...)
	if !q.busy {
		q.busy = true
		go q.deliver()
	}
}

// Flush waits until the consumer has dealt with every event sent.
func (q *Queue) Flush() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.busy {
		select {
		case q.hurry <- struct{}{}:
		default:
		}
		q.idle.Wait()
	}
}

func (q *Queue) deliver() {
	for hurried := false; ; {
		batch := q.take()
		if batch == nil {
			return
		}
		q.consume(batch)
		if !hurried {
			select {
			case <-time.After(q.pause):
			case <-q.hurry:
				hurried = true
			}
		}
	}
}

// take gives the events so far. When there are none, the queue is idle from then on.
func (q *Queue) take() []Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.events
	if q.events = nil; batch == nil {
		q.busy = false
		q.idle.Broadcast()
	}
	return batch
}
