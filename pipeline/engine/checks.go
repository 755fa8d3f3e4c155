package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/ledger"
	"baton/stages"
)

// judging is a verdict in the making. It passes between the loop and one worker at a time.
type judging struct {
	gate    *pipeline.Gate
	addr    pipeline.Address
	scope   ledger.Scope
	guards  []pipeline.Address
	world   world
	request request
	obtain  func(context.Context, *draft, request) (obtained, error)

	begun   bool
	todo    []int // indexes of the checks still to run, approvals last
	verdict *gates.Verdict
	// attempts are those obtained since the loop last had it.
	attempts  []obtained
	questions []ledger.Question
	told      string
	cutOff    bool
	// pendingSince is when the next check first said "ask again later", and askAgain how long to wait now.
	pendingSince time.Time
	askAgain     time.Duration
}

func (r *run) startChecks(g *gateRun) {
	// A guarded stage that failed is for the gate to judge, and then the stages that it kept from running do not matter.
	crashed := slices.ContainsFunc(g.guards, func(n *node) bool { return n.outcome.failedAttempt() })
	excused := func(n *node) bool {
		return crashed && n.role == stageRole && (n.outcome.failedAttempt() || n.outcome.status == ledger.Blocked)
	}
	if o := g.checks.hindrance(excused); o != nil {
		r.settle(g.checks, o)
		return
	}
	if len(g.guards) > 0 && !slices.ContainsFunc(g.guards, func(n *node) bool { return n.outcome.status != ledger.Skipped }) {
		r.settle(g.checks, &outcome{status: ledger.Skipped, detail: "every stage that it guards was skipped"})
		return
	}
	j := &judging{gate: g.def, addr: g.checks.addr, scope: g.scope, world: r.worldOf(g.checks), request: r.requestFor(g.checks), obtain: r.obtain}
	for _, n := range g.guards {
		j.guards = append(j.guards, n.addr)
	}
	j.request.mendable = len(g.def.Fixes) > 0
	j.prepare(crashed)
	r.continueChecks(g, j)
}

// prepare fills the verdict with what is known before any check runs.
func (j *judging) prepare(crashed bool) {
	j.verdict = unjudged(j.gate)
	j.verdict.Subject = j.subject(j.gate.Reads)
	for _, addr := range j.guards {
		o := j.world.stages[addr]
		if o.attempt != nil && o.attempt.Stop != "" {
			j.told = o.attempt.Stop
		}
		if o.failedAttempt() {
			blame(j.verdict, addr, o.attempt)
		}
	}
	if crashed {
		return
	}
	for _, approvals := range []bool{false, true} {
		for i, check := range j.gate.Checks {
			if (check.Kind == pipeline.CheckApprove) == approvals {
				j.todo = append(j.todo, i)
			}
		}
	}
}

// unjudged is the verdict on guarded stages that kept their contracts, before any written check has run.
func unjudged(gate *pipeline.Gate) *gates.Verdict {
	verdict := &gates.Verdict{}
	for _, check := range gate.Checks {
		verdict.Checks = append(verdict.Checks, gates.CheckResult{
			Name: check.Name, Status: gates.NotRun, Definition: check.Digest, Approval: check.Kind == pipeline.CheckApprove,
		})
	}
	verdict.Checks = append(verdict.Checks,
		gates.CheckResult{Name: gates.CheckContract, Status: gates.Pass}, gates.CheckResult{Name: gates.CheckExit, Status: gates.Pass})
	return verdict
}

// blame fails check.contract or check.exit for a guarded stage's failed attempt.
func blame(verdict *gates.Verdict, stage pipeline.Address, attempt *ledger.Attempt) {
	name := gates.CheckExit
	if attempt.Ending == stages.Breached {
		name = gates.CheckContract
	}
	check := &verdict.Checks[slices.IndexFunc(verdict.Checks, func(c gates.CheckResult) bool { return c.Name == name })]
	check.Status, check.Attempt, check.Message = gates.Fail, attempt.ID, stage.String()+strings.TrimPrefix(attempt.Problem, "it")
	check.Findings = append(check.Findings, breachFindings(attempt)...)
	if name == gates.CheckExit && attempt.Tail != "" {
		check.Findings = append(check.Findings, contracts.Finding{Message: strings.TrimSpace(attempt.Tail)})
	}
}

// subject lists the guarded stages' outputs, and then the given ones.
func (j *judging) subject(more []pipeline.OutputRef) []gates.Judged {
	var refs []pipeline.OutputRef
	for _, addr := range j.guards {
		for _, output := range j.world.stages[addr].promised {
			refs = append(refs, pipeline.OutputRef{Stage: addr, Output: output.Name})
		}
	}
	var subject []gates.Judged
	seen := map[pipeline.OutputRef]bool{}
	for _, ref := range append(refs, more...) {
		if judged, ok := j.world.judged(ref); ok && !seen[ref] {
			seen[ref], subject = true, append(subject, judged)
		}
	}
	return subject
}

// claim is what the next check occupies.
func (j *judging) claim() pipeline.Claim {
	if len(j.todo) == 0 {
		return oneSlot
	}
	return j.gate.Checks[j.todo[0]].Claim
}

func (r *run) continueChecks(g *gateRun, j *judging) {
	r.submit(g.checks, j.claim(), func(ctx context.Context) reply {
		o := r.judge(ctx, j)
		return func() {
			for _, got := range j.attempts {
				r.count(g.checks, got)
				if got.attempt.Ending != stages.Succeeded && !isVerdict(got.attempt) {
					g.checks.perishable = append(g.checks.perishable, got.attempt.ID)
				}
			}
			switch j.attempts = nil; {
			case o != nil:
				r.settle(g.checks, o)
			case j.askAgain > 0:
				r.pause(g.checks, j.askAgain, func() { r.continueChecks(g, j) })
			default:
				r.continueChecks(g, j)
			}
		}
	})
}

// judge runs checks for as long as they have the same claim. It returns nil when the next has another, or is pending.
func (w *worker) judge(ctx context.Context, j *judging) *outcome {
	if !j.begun {
		j.begun = true
		if o := w.condition(ctx, j); o != nil {
			return o
		}
	}
	for claim := j.claim(); len(j.todo) > 0; {
		if j.claim() != claim {
			return nil
		}
		check, result := j.gate.Checks[j.todo[0]], &j.verdict.Checks[j.todo[0]]
		if result.Approval && !j.verdict.PassedButForPeople() {
			break
		}
		j.askAgain = 0
		if o := w.check(ctx, j, check, result); o != nil || j.askAgain > 0 {
			return o
		}
		j.todo, j.pendingSince = j.todo[1:], time.Time{}
		if result.Status == gates.Broken || j.cutOff || (result.Status == gates.Fail && j.gate.FailFast) {
			break
		}
	}
	if !w.dry {
		if err := w.Ledger.SaveVerdict(j.scope, w.id, j.verdict); err != nil {
			return w.setback(ctx, err, ledger.Broken)
		}
	}
	return &outcome{status: ledger.Passed, verdict: j.verdict, questions: j.questions, told: j.told, cutOff: j.cutOff}
}

// condition gives the outcome of a gate that is not to judge, or else nil.
func (w *worker) condition(ctx context.Context, j *judging) *outcome {
	wanted, err := j.world.evaluator.When(ctx, j.addr, j.world)
	switch {
	case err == nil && wanted:
		return nil
	case err == nil:
		return &outcome{status: ledger.Skipped, detail: "its condition is false"}
	}
	o := w.setback(ctx, err, ledger.Broken)
	if o.status == ledger.Skipped && len(j.verdict.With(gates.Fail)) > 0 {
		return nil // the output that the condition reads is missing because its stage failed
	}
	return o
}
