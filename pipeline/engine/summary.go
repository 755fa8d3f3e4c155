package engine

import (
	"context"
	"errors"

	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

func (r *run) step(n *node) ledger.Step {
	o := n.outcome
	step := ledger.Step{Run: r.id, Address: n.addr.String(), Position: n.order, Status: o.status, Detail: o.detail, Case: o.kase}
	if o.attempt != nil {
		step.Attempt = o.attempt.ID
	}
	if o.verdict != nil {
		step.Verdict = o.verdict.ID
	}
	return step
}

func (r *run) summarise() *event.Summary {
	s := &event.Summary{Run: r.record, WakeIn: r.wakeIn, Steps: make([]ledger.Step, 0, len(r.nodes))}
	for _, n := range r.nodes {
		switch n.role {
		case stageRole:
			s.Steps = append(s.Steps, r.step(n))
			r.summariseStage(s, n)
		case roundsRole:
			s.Steps = append(s.Steps, r.step(n))
			if n.outcome.handover != nil {
				s.Handovers = append(s.Handovers, *n.outcome.handover)
			}
			s.Questions = append(s.Questions, n.outcome.questions...)
		case checksRole:
		}
	}
	s.Status, s.Detail = r.status(s)
	return s
}

func (r *run) summariseStage(s *event.Summary, n *node) {
	o := n.outcome
	switch o.status {
	case ledger.Ran:
		s.Counts.Ran++
	case ledger.Reused:
		s.Counts.Reused++
	case ledger.Skipped:
		s.Counts.Skipped++
	case ledger.Failed:
		s.Counts.Failed++
		s.Failures = append(s.Failures, event.Failure{Stage: n.addr.String(), Problem: o.detail, Attempt: o.attempt})
	default:
		s.Counts.NotRun++
	}
	if !o.hasResult() {
		return
	}
	for _, output := range o.promised {
		ref := pipeline.OutputRef{Stage: n.addr, Output: output.Name}
		report, dealtWith := r.copies[ref]
		switch g := n.withholder(); {
		case output.Publish == "":
			continue
		case g != nil:
			report = event.Copy{Output: ref.String(), Path: r.Mask(PublishedPath(r.Definition, output.Publish)), Status: event.Withheld, Detail: g.address() + " has not passed"}
		case !dealtWith:
			continue
		case report.Status == event.Written:
			s.Counts.Published++
		}
		s.Copies = append(s.Copies, report)
	}
}

func (r *run) status(s *event.Summary) (ledger.RunStatus, string) {
	cause := context.Cause(r.ctx)
	var halted halt
	var fatal fatalError
	switch {
	case errors.As(cause, &halted), errors.As(cause, &fatal):
		return ledger.RunFailed, cause.Error()
	case cause != nil:
		return ledger.RunInterrupted, ""
	}
	status := ledger.RunPassed
	for _, step := range s.Steps {
		status = worse(status, step.Status)
	}
	for _, published := range s.Copies {
		if published.Status == event.Refused {
			return ledger.RunFailed, ""
		}
	}
	return status, ""
}

// worse is how a run stands once it also has a step with this status.
func worse(run ledger.RunStatus, step ledger.StepStatus) ledger.RunStatus {
	switch step {
	case ledger.Failed, ledger.Stopped, ledger.Broken, ledger.Blocked, ledger.Cancelled:
		return ledger.RunFailed
	case ledger.Waiting:
		if run == ledger.RunPassed {
			return ledger.RunWaiting
		}
	}
	return run
}
