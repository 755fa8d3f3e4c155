package engine

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

// identity tells the gate's cases apart: by its checks, and by the keys and results that its stages have before any
// of the case's fixes. The results count because a stage that is not cached gives new ones under an unchanged key.
func (r *run) identity(g *gateRun) contracts.Digest {
	fields := []string{r.Definition.Name, g.address()}
	for _, check := range g.def.Checks {
		fields = append(fields, check.Name, check.Digest.String())
		if check.OnWorld() {
			fields = append(fields, strconv.FormatInt(r.id, 10))
		}
	}
	stages := slices.Clone(g.guards)
	for _, n := range g.fixStages {
		stages = append(stages, n)
	}
	slices.SortFunc(stages, func(a, b *node) int { return strings.Compare(a.addr.String(), b.addr.String()) })
	for _, n := range slices.Compact(stages) {
		fields = append(fields, n.addr.String(), n.outcome.key.String())
		if n.outcome.hasResult() {
			for _, output := range n.outcome.attempt.Outputs {
				fields = append(fields, output.Digest.String())
			}
		}
	}
	return contracts.DigestOfFields(fields...)
}

// perishables are the attempts behind the gate's verdict that a later run would make again unless the case holds them.
func (g *gateRun) perishables() []int64 {
	var attempts []int64
	ancestry([]*node{g.checks}, func(n *node) { attempts = append(attempts, n.perishable...) })
	return attempts
}

// caseJob is what a worker needs to take a case up.
type caseJob struct {
	address  string
	identity contracts.Digest
	policy   gates.Policy
	scope    ledger.Scope
	needed   bool // the verdict calls for rounds or a person
	afresh   bool
	holds    []int64
}

// openCase takes up the case of the results as they stand. With afresh, what the ledger has of it no longer holds.
func (r *run) openCase(g *gateRun, afresh bool) {
	verdict := g.checks.outcome.verdict
	job := caseJob{address: g.address(), identity: r.identity(g), policy: g.policy, scope: g.scope, afresh: afresh}
	if job.needed = verdict.Status() == gates.Fail || verdict.Status() == gates.Waiting; job.needed {
		job.holds = g.perishables()
	}
	if job.needed && g.entered[job.identity] && !afresh {
		r.rest(g, r.handOver(g, ledger.Stopped, "its fixes and those of another gate undo each other"))
		return
	}
	g.release()
	g.kase, g.applied, g.entered[job.identity] = nil, nil, true
	r.submit(g.rounds, oneSlot, func(context.Context) reply {
		if unlock, free, err := r.tryLock(job.identity); free || err != nil {
			return r.loadCase(g, job, unlock, err)
		}
		// The wait holds no job slot: the other run may be waiting for a case of this one, which needs slots to end.
		return func() {
			r.submit(g.rounds, pipeline.Claim{}, func(ctx context.Context) reply {
				unlock, err := r.lock(ctx, job.identity, job.address)
				return r.loadCase(g, job, unlock, err)
			})
		}
	})
}

// loadCase is the rest of openCase's task, once it has the case's lock or has failed to get it.
func (r *run) loadCase(g *gateRun, job caseJob, unlock func(), err error) reply {
	var kase *gates.Case
	if err == nil {
		kase, err = r.takeCase(job)
	}
	return func() {
		if g.kase, g.unlock = kase, unlock; r.abortOn(err) {
			return
		}
		if kase == nil {
			r.proceed(g)
			return
		}
		r.metCases[kase.ID] = true
		g.spent += time.Duration(kase.Seconds * float64(time.Second))
		if kept := kase.KeptRounds(); len(kept) > 0 && g.checks.outcome.verdict.Status() != gates.Broken {
			r.replay(g, kept)
			return
		}
		r.proceed(g)
	}
}

// takeCase loads a case, or begins it. There is none for results that passed as they came.
func (w *worker) takeCase(job caseJob) (*gates.Case, error) {
	kase, err := w.Ledger.FindCase(job.identity)
	switch {
	case errors.Is(err, ledger.ErrNotFound) && !job.needed:
		return nil, nil
	case errors.Is(err, ledger.ErrNotFound), err == nil && (job.afresh || kase.Outdated(job.policy)):
		kase, err = &gates.Case{Gate: job.address, State: gates.CaseOpen}, nil
		if !w.dry {
			err = w.Ledger.AddCase(w.owner, job.identity, kase)
		}
	}
	if err != nil {
		return nil, err
	}
	if open := kase.OpenRound(); open != nil && !job.policy.Has(*open) {
		if err := w.abandonRound(job.scope, kase, "its fix was edited or removed"); err != nil {
			return nil, err
		}
	}
	kase.Reopen(job.policy, w.Retry)
	if kase.State == gates.CasePassed || kase.State == gates.CaseStopped {
		return kase, nil
	}
	kase.State = gates.CaseOpen
	return kase, w.saveCase(kase, job.holds)
}

func (w *worker) saveCase(kase *gates.Case, holds []int64) error {
	if w.dry {
		return nil
	}
	return w.Ledger.SaveCase(w.owner, kase, holds)
}

func (w *worker) abandonRound(scope ledger.Scope, kase *gates.Case, reason string) error {
	open := kase.OpenRound()
	open.Outcome, open.Reason = gates.CutOff, reason
	if w.dry {
		return nil
	}
	return w.Ledger.CloseRound(scope, kase, gates.Fix{})
}

// proceed acts on the verdict of the results that are in force.
func (r *run) proceed(g *gateRun) {
	judged := g.checks.outcome
	r.announce(g, judged.verdict)
	switch judged.verdict.Status() {
	case gates.Pass, gates.Warn:
		r.closeCase(g, gates.CasePassed, &outcome{status: ledger.Passed, verdict: judged.verdict, kase: g.caseID()})
	case gates.Broken:
		r.closeCase(g, gates.CaseBroken, r.handOver(g, ledger.Broken, brokenReason(judged.verdict)))
	case gates.Waiting:
		r.waitForPerson(g)
	default:
		switch open := g.kase.OpenRound(); {
		case open != nil:
			r.beginRound(g, *open)
		case judged.told != "" && !r.Retry:
			r.stop(g, toldToStop(judged.told))
		default:
			r.chooseRound(g)
		}
	}
}

func toldToStop(reason string) string { return "a command asked to stop: " + reason }

func (r *run) stop(g *gateRun, reason string) {
	r.closeCase(g, gates.CaseStopped, r.handOver(g, ledger.Stopped, reason))
}

// closeCase records where the case stands, and then ends the gate's turn with o.
func (r *run) closeCase(g *gateRun, state gates.CaseState, o *outcome) {
	kase := g.kase
	if kase == nil || kase.State == state || (kase.State == gates.CaseStopped && state == gates.CaseBroken) {
		r.rest(g, o)
		return
	}
	kase.State, kase.Reason, kase.Seconds = state, "", g.spent.Seconds()
	var holds []int64
	switch state {
	case gates.CaseStopped:
		kase.Stop(g.policy, o.detail)
	case gates.CaseWaiting:
		holds = g.perishables()
	}
	scope := g.scope
	r.submit(g.rounds, oneSlot, func(context.Context) reply {
		var err error
		if state == gates.CasePassed && kase.OpenRound() != nil {
			err = r.abandonRound(scope, kase, "the gate passed without it")
		}
		if state == gates.CaseWaiting && !r.dry {
			o.questions = slices.Clone(o.questions)
			err = r.Ledger.Ask(kase.ID, o.questions)
		}
		err = errors.Join(err, r.saveCase(kase, holds))
		return func() {
			if !r.abortOn(err) {
				r.rest(g, o)
			}
		}
	})
}

// lapsedCases are the open and waiting cases that this run has shown to be about results that are no longer current.
func (r *run) lapsedCases() []int64 {
	if r.ctx.Err() != nil {
		return nil
	}
	if slices.ContainsFunc(r.gates, func(g *gateRun) bool { return g.def.Unexpanded != nil }) {
		return nil
	}
	undecided := map[string]bool{}
	for _, g := range r.gates {
		o := g.rounds.outcome
		undecided[g.address()] = o == nil || o.status == ledger.Blocked || (o.status == ledger.Waiting && o.verdict == nil)
	}
	var lapsed []int64
	for _, kase := range r.liveCases {
		if !r.metCases[kase.ID] && !undecided[kase.Gate] {
			lapsed = append(lapsed, kase.ID)
		}
	}
	return lapsed
}
