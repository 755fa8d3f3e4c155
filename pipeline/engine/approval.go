package engine

import (
	"context"
	"errors"
	"slices"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

// approval fills in a check's result from what a person has said of these very results.
func (w *worker) approval(j *judging, check *pipeline.Check, task *pipeline.CheckTask, result *gates.CheckResult) error {
	question := ledger.Question{
		Pipeline: w.Definition.Name, Gate: j.addr.String(), Check: check.Name, Definition: check.Digest,
		Text: w.Mask(task.Question), Subject: j.subject(task.Show),
	}
	known, err := w.Ledger.Question(question.Key())
	switch {
	case errors.Is(err, ledger.ErrNotFound) || (err == nil && known.Answer == ledger.Unanswered):
		question.Show = j.exhibits(task.Show, question.Subject)
		j.questions = append(j.questions, question)
		result.Status, result.Message = gates.Waiting, question.Text
	case err != nil:
		return err
	case known.Answer == ledger.Approved:
		result.Status, result.Message = gates.Pass, "a person approved it"
	default:
		result.Status, result.Message = gates.Fail, "a person rejected it"
		if known.Note != "" {
			result.Findings = []contracts.Finding{{Kind: "note", Message: known.Note}}
		}
	}
	return nil
}

// exhibits are the outputs to put before the person: those in show, or else all that the question is about.
func (j *judging) exhibits(show []pipeline.OutputRef, subject []gates.Judged) []ledger.Exhibit {
	var exhibits []ledger.Exhibit
	for _, judged := range subject {
		for addr, o := range j.world.stages {
			ref := pipeline.OutputRef{Stage: addr, Output: judged.Name}
			if addr.String() != judged.Stage || (len(show) > 0 && !slices.Contains(show, ref)) {
				continue
			}
			promised := o.promised[slices.IndexFunc(o.promised, func(p pipeline.TaskOutput) bool { return p.Name == judged.Name })]
			exhibits = append(exhibits, ledger.Exhibit{
				Judged: judged, Attempt: o.attempt.ID, Draft: o.drafts[judged.Name], AllowEmpty: promised.AllowEmpty, Schema: promised.SchemaPath,
			})
		}
	}
	return exhibits
}

// draftsOf finds, for each of a stage's outputs that supersedes exactly one draft, that draft.
func draftsOf(stage *pipeline.Stage, view world) map[string]*gates.Judged {
	var drafts map[string]*gates.Judged
	for _, output := range stage.Outputs {
		if len(output.Supersedes) != 1 {
			continue
		}
		if draft, ok := view.judged(output.Supersedes[0]); ok {
			if drafts == nil {
				drafts = map[string]*gates.Judged{}
			}
			drafts[output.Name] = &draft
		}
	}
	return drafts
}

func (r *run) waitForPerson(g *gateRun) {
	judged := g.checks.outcome
	r.closeCase(g, gates.CaseWaiting, &outcome{
		status: ledger.Waiting, detail: judged.questions[0].Text, verdict: judged.verdict, kase: g.caseID(), questions: judged.questions,
	})
}

// askAPerson puts waiting questions to the person until a gate has an answer, and reports whether one has.
// That gate then starts over from the ledger, just as the next run would.
func (r *run) askAPerson() bool {
	if r.Ask == nil || r.dry {
		return false
	}
	r.clock.pause()
	defer r.clock.resume()
	r.flush()
	for _, g := range r.gates {
		o := g.rounds.outcome
		if o == nil || o.status != ledger.Waiting {
			continue
		}
		for _, question := range o.questions {
			if key := question.Key(); !r.declined[key] {
				if r.abortOn(r.ask(r.ctx, &question)) {
					return false
				}
				if r.declined[key] = question.Answer == ledger.Unanswered; !r.declined[key] {
					r.startOver(g)
					return true
				}
			}
		}
	}
	return false
}

func (w *worker) ask(ctx context.Context, question *ledger.Question) error {
	if err := w.Ask(ctx, question); err != nil || question.Answer == ledger.Unanswered {
		return err
	}
	question.Note = w.Mask(question.Note)
	return w.Ledger.SaveAnswer(question)
}

func (r *run) startOver(g *gateRun) {
	for _, rd := range slices.Backward(g.applied) {
		r.restore(rd)
	}
	g.applied, g.result, g.spent = nil, nil, 0
	for _, other := range r.gates {
		clear(other.entered)
	}
	r.reopen(g.checks, nil)
}
