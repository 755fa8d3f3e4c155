package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"baton/pipeline"
	"baton/pipeline/ledger"
)

// expander is the state of turning blocks into instances, which is the run's
// first step and happens again whenever a for_each can read a new result.
type expander struct {
	busy bool
	// awaited are the stages that a for_each still needs, and final the outcomes of those it was given.
	awaited []*node
	final   map[pipeline.Address]*outcome
	// settles counts the nodes settled since the awaited were last looked at.
	settles int
	// rested is when the last expansion has been made up for, and resting says that a task is waiting for that.
	rested  time.Time
	resting bool
}

// Each expansion takes time in proportion to the whole graph. So while there is other work, the next waits until
// one in relinkShare of the nodes have settled or, if a job slot is idle, for restFactor times as long as the last took.
const (
	relinkShare = 50
	restFactor  = 4
)

func (r *run) expandIfDue() {
	switch e := &r.expander; {
	case e.busy || len(e.awaited) == 0:
	case r.tasks.running == 0 || e.settles*relinkShare >= len(r.nodes):
		r.expandIfFinal()
	case e.settles > 0 && r.tasks.freeJobs > 0 && !e.resting:
		e.resting = true
		r.pause(&node{}, time.Until(e.rested), func() {
			if e.resting = false; !e.busy {
				r.expandIfFinal()
			}
		})
	}
}

// expandIfFinal expands again if a stage that a for_each needs has its final result.
func (r *run) expandIfFinal() {
	e := &r.expander
	e.settles = 0
	known := len(e.final)
	for _, n := range e.awaited {
		if n.isFinal() {
			e.final[n.addr] = n.outcome
		}
	}
	if len(e.final) > known {
		r.expand()
	}
}

// isFinal reports whether the stage has a result, or was skipped, and no round is left that could change that.
func (n *node) isFinal() bool {
	if n.phase != settled || (!n.outcome.hasResult() && n.outcome.status != ledger.Skipped) {
		return false
	}
	return !slices.ContainsFunc(n.senders, func(g *gateRun) bool {
		return g.rounds.order != 0 && (g.rounds.phase != settled || g.rounds.outcome.status == ledger.Waiting || g.rounds.outcome.planned())
	})
}

func (r *run) expand() {
	r.expander.busy = true
	began := time.Now()
	view := world{meter: r.meter, stages: maps.Clone(r.expander.final)}
	r.submit(&node{}, pipeline.Claim{}, func(ctx context.Context) reply {
		expansion, err := r.Definition.Evaluator.Expand(ctx, view)
		return func() {
			r.expander.busy = false
			if err == nil {
				r.ready = nil
				err = r.link(expansion)
			}
			if err != nil {
				r.cancel(halt(r.Mask(err.Error())))
				return
			}
			r.expander.awaited, r.expander.rested = nil, time.Now().Add(restFactor*time.Since(began))
			for _, addr := range expansion.Awaits {
				r.expander.awaited = append(r.expander.awaited, r.instances[addr])
			}
			for _, n := range r.nodes {
				r.publishStage(n, n)
			}
		}
	})
}

// standIn says why the node only stands in for instances, or is nil if it is one.
func (n *node) standIn() *pipeline.Unexpanded {
	if n.role == stageRole {
		return n.stage.Unexpanded
	}
	return n.gate.def.Unexpanded
}

// startStandIn settles a stand-in, unless a later expansion may yet replace it.
func (r *run) startStandIn(n *node, lastCall bool) {
	why, o := n.standIn(), n.hindrance(nil)
	failed := ledger.Failed
	if n.role == checksRole {
		failed = ledger.Broken
	}
	switch {
	case why.Problem == "" && !why.Skipped && !lastCall:
		return
	case o != nil:
	case why.Skipped:
		o = &outcome{status: ledger.Skipped, detail: "its for_each needs a stage that was skipped"}
	case why.Problem != "":
		o = &outcome{status: failed, detail: r.Mask(why.Problem)}
	default:
		o = &outcome{status: failed, detail: "the result that its for_each reads never became final"}
	}
	r.settle(n, o)
}

// settleStandIns gives up on the stand-ins that are still there when nothing is going on, and reports whether there were any.
func (r *run) settleStandIns() (found bool) {
	for _, n := range r.nodes {
		if n.phase == active && n.standIn() != nil {
			r.startStandIn(n, true)
			found = true
		}
	}
	return found
}
