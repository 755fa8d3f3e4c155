package engine

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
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
	ctx     context.Context
	cancel  context.CancelFunc
	reply   reply
	took    time.Duration
}

// The causes with which a time budget ends work.
var (
	errOutOfTime       = errors.New("the gate's time budget ran out")
	errModuleOutOfTime = errors.New("is spent")
)

// oneSlot is the claim of a gate's own short steps. They take a slot so as to keep their item's place ahead of later ones.
var oneSlot = pipeline.Claim{CPUs: 1}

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
	// idle reaches the workers that have no task, and done brings tasks back to the loop.
	idle, done chan *task
}

func newScheduler(jobs int, pools map[string]int) scheduler {
	free := map[string]int{copyPool: copySlots}
	maps.Copy(free, pools)
	return scheduler{
		jobs: jobs, freeJobs: jobs, freeInPool: free, waiting: map[pipeline.Claim]*taskHeap{},
		idle: make(chan *task), done: make(chan *task, jobs+copySlots),
	}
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

// pause calls then once the time has passed. The node holds no job slot meanwhile.
func (r *run) pause(n *node, length time.Duration, then reply) {
	r.submit(n, pipeline.Claim{}, func(ctx context.Context) reply {
		select {
		case <-time.After(length):
		case <-ctx.Done():
		}
		return then
	})
}

func (r *run) dispatch() {
	for t := r.tasks.next(); t != nil; t = r.tasks.next() {
		if t.epoch != t.node.epoch {
			r.tasks.occupy(t.claim, -1)
			continue
		}
		t.account = t.node.account()
		if left, cause := t.timeLeft(); cause != nil {
			t.ctx, t.cancel = context.WithTimeoutCause(r.ctx, left, cause)
		} else {
			t.ctx, t.cancel = context.WithCancel(r.ctx)
		}
		t.node.cancel = t.cancel
		select {
		case r.tasks.idle <- t:
		default:
			go r.tasks.work(t)
		}
	}
}

// work is a worker's goroutine. It stays for further tasks, since growing a new stack is a good part of a quick one.
func (s *scheduler) work(first *task) {
	for t := first; t != nil; t = <-s.idle {
		started := time.Now()
		t.reply = t.work(t.ctx)
		t.took = time.Since(started)
		s.done <- t
	}
}

// timeLeft is what the tightest budget allows the task, and the cause with which it ends it. With no budget the cause is nil.
func (t *task) timeLeft() (left time.Duration, cause error) {
	if g := t.account; g != nil && g.policy.Time > 0 {
		left, cause = g.policy.Time-g.spent, errOutOfTime
	}
	for _, module := range t.node.modules {
		if module.budget > 0 && t.node.role != roundsRole && (cause == nil || module.budget-module.spent < left) {
			left, cause = module.budget-module.spent, fmt.Errorf("the time budget of %s, %s, %w", module.address, module.budget, errModuleOutOfTime)
		}
	}
	return left, cause
}

func (r *run) apply(t *task) {
	t.cancel()
	r.tasks.occupy(t.claim, -1)
	if t.epoch != t.node.epoch {
		return
	}
	t.node.cancel = nil
	for _, module := range t.node.modules {
		if t.node.role != roundsRole {
			module.spent += t.took
		}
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
