package engine

import (
	"context"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// role is what a node stands for. A gate is two nodes; pipeline.Graph says why.
type role int

const (
	stageRole role = iota
	checksRole
	roundsRole
)

type phase int

const (
	idle phase = iota
	active
	settled
)

// node is one place in the run's graph.
type node struct {
	role        role
	addr, block pipeline.Address
	modules     []*moduleRun    // the module instances that it lies in
	stage       *pipeline.Stage // of a stage
	gate        *gateRun        // of a gate's checks or rounds
	order       int             // its position in run.nodes, from 1; 0 if no target needs it

	in, out []edge
	pending int // edges in whose node is not settled
	phase   phase
	outcome *outcome
	// epoch rises when the node is reopened, so that a reply from before is dropped.
	epoch  int
	cancel context.CancelFunc
	// copies counts the publishing that its settling set off, which what follows it waits for.
	copies int
	// round is the open round that reopened it.
	round *round

	// The rest belongs to a stage.
	layers    []layer
	guardedBy []*gateRun
	// senders are the gates whose rounds can make it run again.
	senders []*gateRun
	// keepers are the gates that must pass before its outputs are published.
	keepers []*gateRun
	// perishable are its attempts in this run that a later run would not reuse unless a case holds them.
	perishable []int64
	scratch    string
	attempted  bool
	published  *outcome
	refusal    string // why a copy of its result could not be written
}

type edge struct {
	node *node
	kind edgeKind
}

type edgeKind int

const (
	needs   edgeKind = iota // declared: a handoff, a guard, or after
	waits                   // a stage for a gate's pass
	follows                 // order only, around a gate's rounds
	turn                    // order only, between the instances of a serial block
)

// carries reports whether what happens to the earlier node has a bearing on the later one.
func (k edgeKind) carries() bool { return k == needs || k == waits }

// outcome is how a node settled. It is never changed, so workers may read it.
type outcome struct {
	status ledger.StepStatus // a gate's checks have Passed when they gave a verdict, whatever it is
	detail string
	cutOff bool // a gate's time budget ended the work

	// Of a stage.
	key      contracts.Key
	attempt  *ledger.Attempt // nil when no command was given a fair try
	promised []pipeline.TaskOutput
	contents []contracts.Content // of the attempt's outputs, in their order
	params   map[string]string
	origin   origin
	drafts   map[string]*gates.Judged // what each output supersedes

	// Of a gate's checks, and of its rounds.
	verdict   *gates.Verdict
	questions []ledger.Question
	told      string // a command's reason to stop

	// Of a gate's rounds.
	kase     int64
	handover *event.Handover
	// provisional marks an outcome reached inside another gate's round, without what only the gate's own turn allows.
	provisional bool
}

func (o *outcome) hasResult() bool { return o.status == ledger.Ran || o.status == ledger.Reused }

// output finds one of a stage's outputs, if the stage has a result.
func (o *outcome) output(name string) (contracts.Stored, contracts.Content, bool) {
	if o != nil && o.hasResult() {
		for i, output := range o.attempt.Outputs {
			if output.Name == name {
				return output, o.contents[i], true
			}
		}
	}
	return contracts.Stored{}, contracts.Content{}, false
}

// failedAttempt reports whether a stage's own command is to blame for its failure.
// It is not when someone changed a source under it, so no fix is spent on that.
func (o *outcome) failedAttempt() bool {
	return o.status == ledger.Failed && o.attempt != nil && !sourceChanged(o.attempt)
}

// clears reports whether a gate lets results through.
func (o *outcome) clears() bool { return o.status == ledger.Passed || o.status == ledger.Skipped }

func (o *outcome) planned() bool { return o.status == ledger.WouldRun || o.status == ledger.MayRun }

func connect(from, to *node, kind edgeKind) {
	from.out = append(from.out, edge{to, kind})
	to.in = append(to.in, edge{from, kind})
}

func (r *run) start(n *node) {
	n.phase = active
	if n.role != roundsRole && n.standIn() != nil {
		r.startStandIn(n, false)
		return
	}
	switch n.role {
	case stageRole:
		r.startStage(n)
	case checksRole:
		r.startChecks(n.gate)
	case roundsRole:
		r.decide(n.gate)
	}
}

func (r *run) wake(n *node) { r.ready = append(r.ready, n) }

func (r *run) settle(n *node, o *outcome) {
	n.phase = settled
	r.expander.settles++
	r.setOutcome(n, o)
	for _, e := range n.out {
		if e.node.pending--; e.node.pending == 0 {
			r.wake(e.node)
		}
	}
	r.publishThrough(n)
	if r.FailFast && n.round == nil && n.failedForGood() {
		r.cancel(halt("--fail-fast: " + n.cause()))
	}
}

func (r *run) setOutcome(n *node, o *outcome) {
	n.outcome = o
	if n.role == checksRole {
		return
	}
	r.emit(event.Event{Type: event.Settled, Address: n.addr.String(), Step: new(r.step(n))})
}

// reopen makes a node, and all that has gone on from it, wait to be looked at again.
// Within a round, it saves what undoing must put back.
func (r *run) reopen(n *node, rd *round) {
	switch n.phase {
	case idle:
		return
	case active:
		n.epoch++
		if n.cancel != nil {
			n.cancel()
		}
	case settled:
		for _, e := range n.out {
			e.node.pending++
		}
	}
	n.phase = idle
	if rd != nil {
		rd.saved = append(rd.saved, snapshot{n, n.outcome, n.layers})
		n.round = rd
	}
	for _, e := range n.out {
		if e.kind.carries() || (e.node.phase == settled && e.node.outcome.status == ledger.Waiting) {
			r.reopen(e.node, rd)
		}
	}
	r.wake(n)
}

// hindrance is the outcome that the nodes before n force on it, if any. excused ones are not counted.
func (n *node) hindrance(excused func(*node) bool) *outcome {
	var found *outcome
	for _, e := range n.in {
		before := e.node.outcome
		switch {
		case before.hasResult() || before.clears() || (excused != nil && excused(e.node)):
		case before.status == ledger.Waiting:
			found = &outcome{status: ledger.Waiting, detail: e.node.cause()}
		case before.planned():
			if found == nil && e.kind != turn {
				found = &outcome{status: ledger.MayRun, detail: e.node.cause()}
			}
		case e.kind.carries():
			return &outcome{status: ledger.Blocked, detail: e.node.cause()}
		}
	}
	return found
}

// cause names the first thing that keeps what comes after n from going on.
func (n *node) cause() string {
	name := n.addr.String()
	switch o := n.outcome; {
	case o.status == ledger.Failed:
		return name + " failed"
	case o.status == ledger.Stopped:
		return name + " did not pass"
	case o.status == ledger.Broken:
		return name + " is broken"
	case o.status == ledger.WouldRun:
		return "it depends on what " + name + " gives"
	case o.status == ledger.Waiting && len(o.questions) > 0:
		return name + " waits for a person"
	}
	return n.outcome.detail
}

func (n *node) failedForGood() bool {
	switch n.outcome.status {
	case ledger.Failed:
		return !n.outcome.failedAttempt() || !n.mendable()
	case ledger.Stopped, ledger.Broken:
		return n.role == roundsRole
	}
	return false
}

// mendable reports whether a gate could answer the stage's failure with a fix.
func (n *node) mendable() bool { return anyHasFixes(n.guardedBy) }

func anyHasFixes(gates []*gateRun) bool {
	for _, g := range gates {
		if len(g.def.Fixes) > 0 {
			return true
		}
	}
	return false
}

func (n *node) inLiveCase() bool {
	for _, g := range n.keepers {
		if o := g.rounds.outcome; o != nil && !o.clears() && o.status != ledger.Stopped {
			return true
		}
	}
	return false
}

// walk visits starts and every node that visit leads on to, once each.
func walk(starts []*node, visit func(n *node, next func(*node))) {
	seen := map[*node]bool{}
	var stack []*node
	next := func(n *node) {
		if !seen[n] {
			seen[n] = true
			stack = append(stack, n)
		}
	}
	for _, n := range starts {
		next(n)
	}
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		visit(n, next)
	}
}

// ancestry visits the nodes and all that they need or wait for.
func ancestry(starts []*node, visit func(*node)) {
	walk(starts, func(n *node, next func(*node)) {
		visit(n)
		for _, e := range n.in {
			if e.kind.carries() {
				next(e.node)
			}
		}
	})
}
