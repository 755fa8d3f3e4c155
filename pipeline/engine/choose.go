package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

// target is the stage that a fix would send back, as it now stands.
type target struct {
	job     stageJob
	outcome *outcome
	// reaches are the failing checks whose result the stage can change.
	reaches []string
}

// choiceJob is what a worker needs to choose and open a round.
type choiceJob struct {
	gate    *pipeline.Gate
	addr    pipeline.Address
	policy  gates.Policy
	scope   ledger.Scope
	kase    *gates.Case
	verdict *gates.Verdict
	targets map[string]target // by fix
	holds   []int64
}

func (r *run) chooseRound(g *gateRun) {
	job := choiceJob{
		gate: g.def, addr: g.rounds.addr, policy: g.policy, scope: g.scope, kase: g.kase,
		verdict: g.checks.outcome.verdict, targets: map[string]target{}, holds: g.perishables(),
	}
	if g.kase.State != gates.CaseStopped {
		g.kase.State, g.kase.Seconds = gates.CaseOpen, g.spent.Seconds()
	}
	causes := r.causes(g)
	for name, n := range g.fixStages {
		job.targets[name] = target{job: r.stageJob(n), outcome: n.outcome, reaches: causes[n]}
	}
	r.submit(g.rounds, oneSlot, func(ctx context.Context) reply {
		round, stop, err := r.openRound(ctx, job)
		return func() {
			switch {
			case r.ctx.Err() != nil:
			case err != nil:
				r.closeCase(g, gates.CaseBroken, r.handOver(g, ledger.Broken, r.Mask(err.Error())))
			case round == nil:
				r.stop(g, stop)
			default:
				g.kase.Rounds = append(g.kase.Rounds, *round)
				r.beginRound(g, *round)
			}
		}
	})
}

// causes lists, for each stage, the gate's failing checks whose result it has a hand in.
func (r *run) causes(g *gateRun) map[*node][]string {
	causes := map[*node][]string{}
	for _, failed := range g.checks.outcome.verdict.With(gates.Fail) {
		read := slices.Clone(g.guards)
		index := slices.IndexFunc(g.def.Checks, func(c *pipeline.Check) bool { return c.Name == failed.Name })
		switch {
		case index < 0:
			read = slices.DeleteFunc(read, func(n *node) bool { return !n.outcome.failedAttempt() })
		case !failed.Approval && !g.def.Checks[index].OnWorld():
			read = nil
			for _, ref := range g.def.Checks[index].Reads {
				read = append(read, r.instances[ref.Stage])
			}
		}
		ancestry(read, func(n *node) { causes[n] = append(causes[n], failed.Name) })
	}
	return causes
}

// openRound records the next round. When there is to be none, it gives the reason instead.
func (w *worker) openRound(ctx context.Context, job choiceJob) (round *gates.Round, stop string, err error) {
	rates, err := w.Ledger.HitRates(job.scope)
	if err != nil {
		return nil, "", err
	}
	choices, stop := job.kase.Next(job.policy, job.verdict, rates)
	if stop != "" {
		return nil, stop, nil
	}
	var passedOver []string
	for _, choice := range choices {
		round, objection, err := w.proposeRound(ctx, job, choice)
		switch {
		case err != nil:
			return nil, "", fmt.Errorf("fix.%s cannot be applied: %w", choice.Name, err)
		case round == nil:
			passedOver = append(passedOver, fmt.Sprintf("fix.%s %s", choice.Name, objection))
			continue
		case w.dry:
			return round, "", nil
		}
		if err := w.saveCase(job.kase, job.holds); err != nil {
			return nil, "", err
		}
		return round, "", w.Ledger.OpenRound(job.kase.ID, round)
	}
	return nil, fmt.Sprintf("%s (%s)", gates.NoFixLeft, strings.Join(passedOver, "; ")), nil
}

// proposeRound works out the round that a fix would make, or why it is passed over.
func (w *worker) proposeRound(ctx context.Context, job choiceJob, choice gates.Choice) (round *gates.Round, objection string, err error) {
	round = &gates.Round{
		Number: len(job.kase.Rounds) + 1, Run: w.id, Fix: choice.Name, Variant: choice.Variant,
		Outcome: gates.Open, Before: job.verdict, Answers: choice.Answers,
	}
	target, sendsBack := job.targets[choice.Name]
	if !sendsBack {
		return round, "", nil
	}
	round.Stage, round.From = target.job.address, target.outcome.key
	round.Answers = slices.DeleteFunc(round.Answers, func(check string) bool { return !slices.Contains(target.reaches, check) })
	switch {
	case target.outcome.attempt == nil:
		return nil, "sends back " + round.Stage + ", which did not run", nil
	case len(round.Answers) == 0:
		return nil, "sends back " + round.Stage + ", which has no hand in what fails", nil
	}
	fix := job.gate.Fixes[slices.IndexFunc(job.gate.Fixes, func(f *pipeline.Fix) bool { return f.Name == choice.Name })]
	if fix.Feedback {
		if round.Feedback, err = job.kase.Feedback(job.verdict, w.Mask(w.Note)); err != nil {
			return nil, "", err
		}
		round.Previous = target.outcome.attempt.Outputs
	}
	target.job.layers = append(slices.Clone(target.job.layers), layerOf(job.addr, *round))
	_, d, err := w.draftStage(ctx, target.job)
	if err != nil {
		return nil, "", err
	}
	if d.key == round.From || job.kase.Repeats(d.key) {
		return nil, "would repeat an attempt already made", nil
	}
	round.To, round.Change = d.key, describeChange(fix, target.outcome.params, d.params)
	return round, "", nil
}

// layerOf is what a round adds to its stage's recipe. A set is evaluated afresh each time, from
// the values that it answered, so the ledger never has to hold a param that is a secret.
func layerOf(gate pipeline.Address, round gates.Round) layer {
	return layer{
		fix:      pipeline.AppliedFix{Gate: gate, Fix: round.Fix, Values: round.Before.Values()},
		feedback: round.Feedback,
		previous: round.Previous,
	}
}

func describeChange(fix *pipeline.Fix, before, after map[string]string) string {
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] != after[name] {
			changes = append(changes, name+" = "+after[name])
		}
	}
	if fix.HasCommand {
		changes = append(changes, "another command")
	}
	if fix.Feedback {
		changes = append(changes, "the findings as feedback")
	}
	return strings.Join(changes, ", ")
}
