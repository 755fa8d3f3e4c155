package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"baton/gates"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// round is a change to recipes that can still be undone: a fix on trial, or the replay of the fixes that a case kept.
type round struct {
	gate   *gateRun
	record *gates.Round // nil for a replay
	stage  *node        // the one that the fix on trial sends back
	action *outcome     // of the command of a fix that acts on the world
	saved  []snapshot

	seconds, dollars float64
}

// snapshot is a node as it was before a round reopened it.
type snapshot struct {
	node    *node
	outcome *outcome
	layers  []layer
}

func (rd *round) replay() bool { return rd.record == nil }

func (rd *round) title() string {
	return fmt.Sprintf("round %d of %s, fix.%s", rd.record.Number, rd.gate.address(), rd.record.Fix)
}

func (r *run) replay(g *gateRun, kept []gates.Round) { r.sendBack(&round{gate: g}, kept...) }

func (r *run) beginRound(g *gateRun, record gates.Round) {
	if r.dry {
		detail := fmt.Sprintf("round %d would rerun %s with fix.%s", record.Number, record.Stage, record.Fix)
		if record.Stage == "" {
			detail = fmt.Sprintf("round %d would do fix.%s", record.Number, record.Fix)
		}
		r.rest(g, &outcome{status: ledger.WouldRun, detail: detail, verdict: g.checks.outcome.verdict, kase: g.caseID()})
		return
	}
	r.emit(event.Event{Type: event.RoundStarted, Address: g.address(), Round: &record})
	rd := &round{gate: g, record: &record, stage: g.fixStages[record.Fix]}
	if rd.stage == nil {
		r.act(rd)
		return
	}
	r.sendBack(rd, record)
}

// sendBack adds the rounds' fixes to their stages' recipes. The gate's turn goes on when all that follows has settled.
func (r *run) sendBack(rd *round, records ...gates.Round) {
	g := rd.gate
	g.round, g.rounds.phase = rd, idle
	for _, record := range records {
		r.reopen(g.fixStages[record.Fix], rd)
	}
	for _, record := range records {
		n := g.fixStages[record.Fix]
		n.layers = append(slices.Clone(n.layers), layerOf(g.rounds.addr, record))
	}
	r.wake(g.rounds)
}

// keepRound leaves the round's changes in force.
func (r *run) keepRound(rd *round) {
	rd.gate.applied = append(rd.gate.applied, rd)
	r.leaveRound(rd)
}

func (r *run) undoRound(rd *round) {
	r.restore(rd)
	r.leaveRound(rd)
}

func (r *run) restore(rd *round) {
	for _, saved := range rd.saved {
		saved.node.layers = saved.layers
		if saved.node.phase == settled && saved.outcome != nil {
			r.setOutcome(saved.node, saved.outcome)
		}
	}
}

func (r *run) leaveRound(rd *round) {
	rd.gate.round = nil
	for _, saved := range rd.saved {
		saved.node.round = nil
	}
	for _, saved := range rd.saved {
		r.publishThrough(saved.node)
	}
}

// aftermath is what a round did on the way to its gate.
type aftermath struct {
	harm    string // it made something worse, and must be undone
	trouble string // something could not run, so the fix had no fair try
	cutOff  bool
	told    string
}

func (rd *round) aftermath() aftermath {
	var a aftermath
	if rd.action != nil {
		a.told = rd.action.attempt.Stop
	}
	for _, saved := range rd.saved {
		n, was, is := saved.node, saved.outcome, saved.node.outcome
		if n.phase != settled || n.role == roundsRole || was == nil {
			continue
		}
		if is.attempt != nil && is.attempt != was.attempt && is.attempt.Stop != "" {
			a.told = is.attempt.Stop
		}
		switch {
		case is.cutOff:
			a.cutOff = true
		case is.failedAttempt():
			if !was.failedAttempt() || was.attempt.Ending != is.attempt.Ending {
				a.harm = n.addr.String() + strings.TrimPrefix(is.detail, "it")
			}
		case is.status == was.status && is.verdict == nil:
		case is.status == ledger.Failed || is.status == ledger.Broken:
			a.trouble = n.addr.String() + " could not run: " + is.detail
		case is.verdict == nil:
		case is.verdict.Status() == gates.Broken:
			if was.verdict == nil || was.verdict.Status() != gates.Broken {
				a.trouble = n.addr.String() + "." + brokenReason(is.verdict)
			}
		case n.gate != rd.gate && was.verdict != nil && was.verdict.PassedButForPeople() && !is.verdict.PassedButForPeople():
			a.harm = n.addr.String() + " no longer passes"
		}
	}
	return a
}

// finishRound judges the round in progress, once all that it reopened has settled.
func (r *run) finishRound(g *gateRun) {
	rd, judged := g.round, g.checks.outcome
	after := rd.aftermath()
	switch {
	case rd.replay():
		r.finishReplay(rd, after)
	case after.cutOff:
		r.closeRound(rd, gates.CutOff, errOutOfTime.Error(), nil, "")
	case after.harm != "":
		r.closeRound(rd, gates.Undone, after.harm, judged.verdict, after.told)
	case after.trouble != "":
		r.breakOff(rd, after.trouble)
	case judged.verdict != nil && judged.verdict.Status() == gates.Waiting && rd.record.Before.PassedButForPeople():
		// Only the person can tell whether it is better.
		r.keepRound(rd)
		r.proceed(g)
	default:
		verdict := judged.verdict
		if verdict == nil {
			verdict = unjudged(g.def)
		}
		result := gates.Undone
		better, reason := g.kase.Better(verdict)
		if better {
			result = gates.Kept
		}
		if judged.told != "" {
			after.told = judged.told
		}
		r.closeRound(rd, result, reason, verdict, after.told)
	}
}

// breakOff leaves the round open in the ledger, so that no fix is spent and the next run takes it up again.
func (r *run) breakOff(rd *round, trouble string) {
	r.undoRound(rd)
	reason := fmt.Sprintf("in round %d, with fix.%s, %s", rd.record.Number, rd.record.Fix, trouble)
	r.closeCase(rd.gate, gates.CaseBroken, r.handOver(rd.gate, ledger.Broken, reason))
}

func (r *run) finishReplay(rd *round, after aftermath) {
	g := rd.gate
	if verdict := g.checks.outcome.verdict; after.harm != "" || (after.trouble != "" && verdict == nil) {
		r.notice(g.address(), "the fixes that it had kept no longer hold, so its case begins again: "+after.harm+after.trouble)
		r.undoRound(rd)
		r.openCase(g, true)
		return
	}
	r.keepRound(rd)
	r.carryOn(g)
}

// carryOn goes on from a round that has been kept or undone.
func (r *run) carryOn(g *gateRun) {
	if g.checks.outcome.verdict == nil {
		r.closeCase(g, gates.CaseYielded, r.withoutVerdict(g))
		return
	}
	r.proceed(g)
}

// closeRound records the round with its trials, and only then keeps or undoes it.
func (r *run) closeRound(rd *round, result gates.Outcome, reason string, verdict *gates.Verdict, told string) {
	g := rd.gate
	if rd.action != nil && result == gates.Undone {
		result = gates.NoBetter
	}
	kase, scope, record := g.kase, g.scope, g.kase.OpenRound()
	record.Run, record.Outcome, record.Reason, record.After = r.id, result, reason, verdict
	record.Seconds, record.Dollars, kase.Seconds = rd.seconds, rd.dollars, g.spent.Seconds()
	// An attempt that was made for another round is a replay from the cache, and says nothing new about the fix.
	tried := rd.action
	if rd.stage != nil {
		tried = rd.stage.outcome
	}
	if attempt := tried.attempt; result != gates.CutOff && attempt != nil && attempt.Round == record.ID {
		record.Trials = record.Judge()
	}
	fix := g.policy.Fixes[slices.IndexFunc(g.policy.Fixes, func(f gates.Fix) bool { return f.Name == record.Fix })]
	r.submit(g.rounds, oneSlot, func(context.Context) reply {
		var err error
		if verdict != nil && verdict.ID == 0 {
			err = r.Ledger.SaveVerdict(scope, r.id, verdict)
		}
		if err == nil {
			err = r.Ledger.CloseRound(scope, kase, fix)
		}
		return func() {
			if !r.abortOn(err) {
				r.roundClosed(rd, *record, told)
			}
		}
	})
}

func (r *run) roundClosed(rd *round, record gates.Round, told string) {
	g := rd.gate
	r.record.Counts.Rounds++
	if record.After != nil {
		r.announce(g, record.After)
	}
	r.emit(event.Event{Type: event.RoundEnded, Address: g.address(), Round: &record})
	if record.Outcome == gates.Kept || record.Outcome == gates.NoBetter {
		r.keepRound(rd)
	} else {
		r.undoRound(rd)
		g.announced = g.checks.outcome.verdict
	}
	if verdict := g.checks.outcome.verdict; told != "" && verdict != nil && verdict.Status() == gates.Fail {
		r.stop(g, toldToStop(told))
		return
	}
	r.carryOn(g)
}
