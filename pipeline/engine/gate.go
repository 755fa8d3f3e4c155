package engine

import (
	"slices"
	"time"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// gateRun is one gate instance in this run.
type gateRun struct {
	def    *pipeline.Gate
	policy gates.Policy
	scope  ledger.Scope

	checks, rounds *node
	guards         []*node
	fixStages      map[string]*node
	// inner are the gates that its rounds judge again, and kept the stages whose publishing it holds back.
	inner []*gateRun
	kept  []*node

	kase   *gates.Case
	unlock func()
	spent  time.Duration // of its time budget
	// round is in progress, and applied are the case's rounds that are in force.
	round   *round
	applied []*round
	// entered are the identities of the cases it has taken up since a person last answered.
	entered map[contracts.Digest]bool

	// result is how its last turn ended, and announced the last verdict that views were told of.
	result    *outcome
	announced *gates.Verdict
	// revoked is the outcome that is to replace a provisional one.
	revoked *outcome
}

func (r *run) newGateRun(def *pipeline.Gate) *gateRun {
	g := &gateRun{entered: map[contracts.Digest]bool{}}
	g.scope.Pipeline, g.scope.Gate = def.History(r.Definition)
	g.checks = &node{role: checksRole, addr: def.Addr, block: def.Addr.Block(), gate: g}
	g.rounds = &node{role: roundsRole, addr: def.Addr, block: g.checks.block, gate: g}
	return g
}

// declareGate ties the gate to the nodes of the present expansion.
func (r *run) declareGate(g *gateRun, def *pipeline.Gate) {
	g.def, g.policy, g.guards, g.inner, g.kept, g.fixStages = def, def.Policy(), nil, nil, nil, map[string]*node{}
	for _, addr := range def.Guards {
		n := r.instances[addr]
		g.guards, n.guardedBy = append(g.guards, n), append(n.guardedBy, g)
	}
	for _, fix := range def.Fixes {
		if n := r.instances[fix.Stage]; n != nil {
			g.fixStages[fix.Name] = n
		}
	}
}

func (g *gateRun) address() string { return g.rounds.addr.String() }

// keep holds back the publishing of n, and of what is made from it, until the gate passes.
func (g *gateRun) keep(n *node) {
	// Either list may be as long as a batch, but seldom both.
	if (len(n.keepers) < len(g.kept) && slices.Contains(n.keepers, g)) || (len(n.keepers) >= len(g.kept) && slices.Contains(g.kept, n)) {
		return
	}
	n.keepers, g.kept = append(n.keepers, g), append(g.kept, n)
}

func (g *gateRun) release() {
	if g.unlock != nil {
		g.unlock()
		g.unlock = nil
	}
}

// decide is the start of a gate's rounds node: all that its rounds depend on has settled.
func (r *run) decide(g *gateRun) {
	judged := g.checks.outcome
	hindered := g.rounds.hindrance(nil)
	switch {
	case g.rounds.round != nil:
		r.settle(g.rounds, r.mirror(g))
	case g.round != nil:
		r.finishRound(g)
	case g.revoked != nil:
		r.settle(g.rounds, g.revoked)
		g.revoked = nil
	case hindered != nil && g.result != nil && g.result.handover != nil:
		r.settle(g.rounds, g.result)
	case judged.verdict == nil:
		r.settle(g.rounds, r.withoutVerdict(g))
	case hindered != nil:
		r.settle(g.rounds, hindered)
	case g.result != nil && g.result.verdict != nil && g.result.verdict.ID == judged.verdict.ID && !r.dry:
		r.settle(g.rounds, g.result)
	default:
		r.openCase(g, false)
	}
}

// withoutVerdict is the outcome of a gate whose checks were skipped or could not run.
func (r *run) withoutVerdict(g *gateRun) *outcome {
	if judged := g.checks.outcome; judged.status != ledger.Broken {
		return judged
	}
	return r.handOver(g, ledger.Broken, g.checks.outcome.detail)
}

// mirror is a gate's outcome inside another gate's round, where it may neither start rounds nor ask a person.
// An approval is taken on trust until that gate is done.
func (r *run) mirror(g *gateRun) *outcome {
	verdict := g.checks.outcome.verdict
	if verdict == nil {
		return r.withoutVerdict(g)
	}
	if !g.rounds.round.replay() && verdict.Status() != gates.Waiting {
		r.announce(g, verdict)
	}
	switch {
	case verdict.PassedButForPeople():
		return &outcome{status: ledger.Passed, verdict: verdict, kase: g.caseID(), provisional: !verdict.Passed()}
	case verdict.Status() == gates.Broken:
		return r.handOver(g, ledger.Broken, brokenReason(verdict))
	}
	reason := "it fails on what " + g.rounds.round.gate.address() + " changed"
	if g.result != nil && g.result.handover != nil {
		reason = g.result.detail
	}
	o := r.handOver(g, ledger.Stopped, reason)
	o.provisional = g.result == nil // its own fixes have not had their turn
	return o
}

func (g *gateRun) caseID() int64 {
	if g.kase == nil {
		return 0
	}
	return g.kase.ID
}

func (r *run) announce(g *gateRun, verdict *gates.Verdict) {
	if g.announced != verdict {
		g.announced = verdict
		r.emit(event.Event{Type: event.Judged, Address: g.address(), Verdict: verdict})
	}
}

func brokenReason(verdict *gates.Verdict) string {
	check := verdict.With(gates.Broken)[0]
	return "check." + check.Name + " is broken: " + check.Message
}

// handOver is the outcome of a gate that ends without a pass, on the results as they now stand.
func (r *run) handOver(g *gateRun, status ledger.StepStatus, reason string) *outcome {
	verdict := g.checks.outcome.verdict
	handover := &event.Handover{Gate: g.address(), Status: status, Reason: reason, Verdict: verdict}
	if g.kase != nil {
		handover.Rounds = slices.Clone(g.kase.Rounds)
	}
	for _, n := range g.guards {
		if !n.outcome.hasResult() {
			continue
		}
		for i, output := range n.outcome.attempt.Outputs {
			handover.Best = append(handover.Best, event.Location{
				Output: pipeline.OutputRef{Stage: n.addr, Output: output.Name}.String(), Path: n.outcome.contents[i].Path, Digest: output.Digest,
			})
		}
	}
	return &outcome{status: status, detail: reason, verdict: verdict, kase: g.caseID(), handover: handover}
}

// rest ends the gate's turn. Gates that its rounds left provisional lose that outcome first,
// so nothing goes on or is published on trust; they get their own turn unless this gate gave up.
func (r *run) rest(g *gateRun, o *outcome) {
	g.release()
	g.result = o
	provisional := slices.DeleteFunc(slices.Clone(g.inner), func(inner *gateRun) bool {
		return inner.rounds.outcome == nil || !inner.rounds.outcome.provisional
	})
	if len(provisional) == 0 {
		r.settle(g.rounds, o)
		return
	}
	g.rounds.phase = idle
	r.wake(g.rounds)
	for _, inner := range provisional {
		if o.handover != nil {
			inner.revoked = &outcome{status: ledger.Blocked, detail: g.address() + " did not pass"}
		} else {
			inner.revoked = &outcome{status: ledger.Waiting, detail: inner.address() + " has yet to pass on what " + g.address() + " changed"}
			r.later = append(r.later, inner)
		}
		r.reopen(inner.rounds, nil)
	}
}

// reenter gives the first gate that is owed a turn that turn, and reports whether there was one.
// It is called when nothing is going on, since the gate's rounds may reach stages that have gone on without it.
func (r *run) reenter() bool {
	if len(r.later) == 0 {
		return false
	}
	slices.SortFunc(r.later, func(a, b *gateRun) int { return a.rounds.order - b.rounds.order })
	r.reopen(r.later[0].rounds, nil)
	r.later = r.later[1:]
	return true
}
