package engine

import (
	"slices"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline/ledger"
)

// reportSummary is the content of $BATON_SUMMARY. It is part of the key, so it holds
// nothing that differs between a run that made the results and one that reused them.
type reportSummary struct {
	Status ledger.RunStatus `json:"status"`
	Steps  []reportStep     `json:"steps"`
}

type reportStep struct {
	Address string `json:"address"`
	// Key is the outermost for_each key in the address: the item that the step belongs to.
	Key      string              `json:"key,omitempty"`
	Status   ledger.StepStatus   `json:"status"`
	Reason   string              `json:"reason,omitempty"`
	Tail     string              `json:"tail,omitempty"`
	Findings []contracts.Finding `json:"findings,omitempty"`
	Checks   []gates.CheckResult `json:"checks,omitempty"`
}

// summaryFor tells a stage that always runs what became of everything before it.
func summaryFor(report *node) *reportSummary {
	var before []*node
	ancestry([]*node{report}, func(n *node) {
		if n != report && n.role != checksRole {
			before = append(before, n)
		}
	})
	slices.SortFunc(before, func(a, b *node) int { return a.order - b.order })
	summary := &reportSummary{Status: ledger.RunPassed, Steps: make([]reportStep, len(before))}
	for i, n := range before {
		summary.Steps[i] = reportOn(n)
		summary.Status = worse(summary.Status, summary.Steps[i].Status)
	}
	return summary
}

func reportOn(n *node) reportStep {
	o := n.outcome
	step := reportStep{Address: n.addr.String(), Key: n.item(), Status: o.status, Reason: o.detail}
	switch {
	case o.hasResult() && n.refusal != "":
		step.Status, step.Reason = ledger.Failed, n.refusal
	case o.hasResult():
		step.Status, step.Reason = ledger.Passed, ""
	case o.failedAttempt():
		step.Tail, step.Findings = o.attempt.Tail, breachFindings(o.attempt)
	case o.verdict != nil:
		step.Checks = slices.Clone(o.verdict.Checks)
		for i := range step.Checks {
			step.Checks[i].Attempt, step.Checks[i].Message = 0, step.Checks[i].Summary()
		}
	}
	return step
}

func breachFindings(attempt *ledger.Attempt) []contracts.Finding {
	var found []contracts.Finding
	for _, breach := range attempt.Breaches {
		found = append(append(found, contracts.Finding{Kind: string(breach.Kind), Message: breach.Message}), breach.Places...)
	}
	return found
}
