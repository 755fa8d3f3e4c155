package engine

import (
	"context"
	"strings"

	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/ledger"
	"baton/stages"
)

// act runs the command of a fix that acts on the world, and then has the gate check again.
func (r *run) act(rd *round) {
	g := rd.gate
	fix, view := layerOf(g.rounds.addr, *rd.record).fix, r.worldOf(g.checks)
	// The command is the round's work, so it has a node of its own that the gate's budget pays for.
	n := &node{role: checksRole, addr: g.rounds.addr, gate: g, order: g.rounds.order, modules: g.rounds.modules, round: rd}
	req := r.requestFor(n)
	req.address, req.why, req.onWorld = pipeline.FixAddress(fix.Gate, fix.Fix), rd.title(), true
	r.submit(n, oneSlot, func(ctx context.Context) reply {
		got, err := r.doAction(ctx, fix, view, req)
		action := &outcome{attempt: got.attempt}
		if err != nil {
			action = r.setback(ctx, err, ledger.Failed)
		}
		return func() {
			r.count(n, got)
			rd.action = action
			r.acted(rd)
		}
	})
}

func (w *worker) doAction(ctx context.Context, fix pipeline.AppliedFix, view world, req request) (obtained, error) {
	task, err := view.evaluator.Do(ctx, fix, view)
	if err != nil {
		return obtained{}, err
	}
	d, err := w.draft(ctx, req.address, task, view, briefing{})
	if err != nil {
		return obtained{}, err
	}
	return w.obtain(ctx, d, req)
}

func (r *run) acted(rd *round) {
	switch g, action := rd.gate, rd.action; {
	case r.ctx.Err() != nil:
	case action.cutOff:
		r.closeRound(rd, gates.CutOff, errOutOfTime.Error(), nil, "")
	case action.attempt == nil:
		r.breakOff(rd, "its command could not run: "+action.detail)
	case action.attempt.Ending != stages.Succeeded:
		r.closeRound(rd, gates.NoBetter, "its command"+strings.TrimPrefix(action.attempt.Problem, "it"), nil, action.attempt.Stop)
	default:
		g.round, g.rounds.phase = rd, idle
		r.reopen(g.checks, rd)
	}
}
