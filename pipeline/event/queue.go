package event

import "sync"

// Queue hands events to a consumer in order, in batches, without ever making a sender wait for it.
type Queue struct {
	mu      sync.Mutex
	changed sync.Cond
	events  []Event
	busy    bool
	consume func([]Event)
}

// NewQueue returns a queue whose consumer is called from one goroutine at a time.
func NewQueue(consume func([]Event)) *Queue {
	q := &Queue{consume: consume}
	q.changed.L = &q.mu
	return q
}

// Hold adds an event that is in no hurry. It goes out with the next that is sent.
func (q *Queue) Hold(e Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.events = append(q.events, e)
}

// Send adds events to the queue and starts delivering.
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
	q.Send()
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.busy {
		q.changed.Wait()
	}
}

func (q *Queue) deliver() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.events) > 0 {
		batch := q.events
		q.events = nil
		q.mu.Unlock()
		q.consume(batch)
		q.mu.Lock()
	}
	q.busy = false
	q.changed.Broadcast()
}
