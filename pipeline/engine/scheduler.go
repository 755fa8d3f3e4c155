package engine

import (
	"container/heap"
	"context"
	"errors"
	"maps"
	"time"

	"baton/pipeline"
)

// reply is a task's result, as the change that the loop is to make.
type reply func()

// task is work for a node that the loop may not do itself.
type task struct {
	node  *node
	epoch int
	claim pipeline.Claim // the zero claim starts at once
	work  func(ctx context.Context) reply

	account *gateRun // the gate whose time budget pays
	cancel  context.CancelFunc
	reply   reply
	took    time.Duration
}

// errOutOfTime is the cause with which a gate's time budget ends work.
var errOutOfTime = errors.New("the gate's time budget ran out")

// copyPool bounds how many outputs are published at once. No declared pool can have this name.
const (
	copyPool  = "(copies)"
	copySlots = 4
)

// scheduler starts tasks in the order of their nodes, as job slots and pools allow.
type scheduler struct {
	jobs, freeJobs int
	freeInPool     map[string]int
	waiting        map[pipeline.Claim]*taskHeap
	running        int
	done           chan *task
}

func newScheduler(jobs int, pools map[string]int) scheduler {
	free := map[string]int{copyPool: copySlots}
	maps.Copy(free, pools)
	return scheduler{jobs: jobs, freeJobs: jobs, freeInPool: free, waiting: map[pipeline.Claim]*taskHeap{}, done: make(chan *task, jobs)}
}

func (s *scheduler) add(t *task) {
	t.claim.CPUs = min(t.claim.CPUs, s.jobs)
	if s.waiting[t.claim] == nil {
		s.waiting[t.claim] = &taskHeap{}
	}
	heap.Push(s.waiting[t.claim], t)
}

// next takes the task to start now, if any. The first in order waits for
// enough job slots rather than let smaller ones pass it for ever.
func (s *scheduler) next() *task {
	var best *task
	for claim, queue := range s.waiting {
		if len(*queue) == 0 || (claim.Pool != "" && s.freeInPool[claim.Pool] == 0) {
			continue
		}
		if first := (*queue)[0]; claim.CPUs == 0 {
			best = first
			break
		} else if best == nil || first.node.order < best.node.order {
			best = first
		}
	}
	if best == nil || best.claim.CPUs > s.freeJobs {
		return nil
	}
	heap.Pop(s.waiting[best.claim])
	s.occupy(best.claim, 1)
	return best
}

func (s *scheduler) occupy(claim pipeline.Claim, sign int) {
	s.running += sign
	s.freeJobs -= sign * claim.CPUs
	if claim.Pool != "" {
		s.freeInPool[claim.Pool] -= sign
	}
}

// submit queues work for a node. work runs on a worker, so it may use r.worker and nothing else of the run.
func (r *run) submit(n *node, claim pipeline.Claim, work func(ctx context.Context) reply) {
	r.tasks.add(&task{node: n, epoch: n.epoch, claim: claim, work: work})
}

func (r *run) dispatch() {
	for t := r.tasks.next(); t != nil; t = r.tasks.next() {
		if t.epoch != t.node.epoch {
			r.tasks.occupy(t.claim, -1)
			continue
		}
		var ctx context.Context
		if t.account = t.node.account(); t.account != nil && t.account.policy.Time > 0 {
			ctx, t.cancel = context.WithTimeoutCause(r.ctx, t.account.policy.Time-t.account.spent, errOutOfTime)
		} else {
			ctx, t.cancel = context.WithCancel(r.ctx)
		}
		t.node.cancel = t.cancel
		go func() {
			started := time.Now()
			t.reply = t.work(ctx)
			t.took = time.Since(started)
			r.tasks.done <- t
		}()
	}
}

func (r *run) apply(t *task) {
	t.cancel()
	r.tasks.occupy(t.claim, -1)
	if t.epoch != t.node.epoch {
		return
	}
	if t.account != nil {
		t.account.spent += t.took
		if rd := t.node.round; rd != nil {
			rd.seconds += t.took.Seconds()
		}
	}
	t.reply()
}

// account is the gate that pays for the node's work. Waiting in a queue is not work, and a replay was paid for before.
func (n *node) account() *gateRun {
	switch {
	case n.role == roundsRole, n.round != nil && n.round.replay():
		return nil
	case n.round != nil:
		return n.round.gate
	}
	return n.gate
}

type taskHeap []*task

func (h taskHeap) Len() int           { return len(h) }
func (h taskHeap) Less(i, j int) bool { return h[i].node.order < h[j].node.order }
func (h taskHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *taskHeap) Push(t any)        { *h = append(*h, t.(*task)) }

func (h *taskHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return t
}
