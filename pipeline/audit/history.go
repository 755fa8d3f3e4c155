package audit

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

// history is the evidence on one gate block.
type history struct {
	*ledger.Evidence
	verdicts map[int64]*gates.Verdict
	// fixed are the verdicts on results that only a round gave.
	fixed map[int64]bool
	// present has each check's digests as it is now defined. One that uses its key has another for each instance.
	present map[string]map[contracts.Digest]bool
}

func (b *Bench) historyOf(ctx context.Context, gate *pipeline.Gate) (*history, error) {
	evidence, err := b.ledger.Evidence(b.scopeOf(gate), b.def.Name, Window)
	if err != nil {
		return nil, err
	}
	h := &history{Evidence: evidence, verdicts: map[int64]*gates.Verdict{}, fixed: map[int64]bool{}}
	h.present = map[string]map[contracts.Digest]bool{}
	for _, check := range gate.Checks {
		h.present[check.Name] = map[contracts.Digest]bool{check.Digest: true}
	}
	_, instances := b.instancesOf(ctx, gate)
	for _, instance := range instances {
		for _, check := range instance.Checks {
			h.present[check.Name][check.Digest] = true
		}
	}
	for _, verdict := range h.Verdicts {
		h.verdicts[verdict.ID] = verdict
	}
	for _, round := range h.Rounds {
		h.fixed[round.After] = true
	}
	// A fix that changes nothing ends on the verdict that its case began with.
	for _, round := range h.Rounds {
		if round.Number == 1 {
			delete(h.fixed, round.Before)
		}
	}
	// Two modules with one source share their verdicts, but each has its own rounds.
	block := gate.Addr.String()
	h.Rounds = slices.DeleteFunc(h.Rounds, func(round ledger.PastRound) bool { return blockOf(round.Gate) != block })
	h.Costs = slices.DeleteFunc(h.Costs, func(cost ledger.RoundCost) bool { return blockOf(cost.Gate) != block })
	return h, nil
}

// judged gives what the check, as it is now defined, made of each distinct result, newest first.
func (h *history) judged(check *pipeline.Check, except map[int64]bool) (results []gates.CheckResult) {
	seen := map[string]bool{}
	for _, verdict := range h.Verdicts {
		result := verdict.Check(check.Name)
		if !h.present[check.Name][result.Definition] || !hasJudged(result) || except[verdict.ID] {
			continue
		}
		if id := identity(check, verdict); !seen[id] {
			seen[id], results = true, append(results, result)
		}
	}
	return results
}

func hasJudged(result gates.CheckResult) bool {
	return result.Status == gates.Pass || result.Status == gates.Warn || result.Status == gates.Fail
}

// identity is the same for verdicts in which the check read the same contents. The world is never the same twice.
func identity(check *pipeline.Check, verdict *gates.Verdict) string {
	if check.OnWorld() {
		return strconv.FormatInt(verdict.ID, 10)
	}
	var id strings.Builder
	for _, judged := range verdict.Subject {
		if ref := refOf(judged); slices.ContainsFunc(check.Reads, func(read pipeline.OutputRef) bool { return alike(read, ref) }) {
			id.Write(judged.Digest[:])
		}
	}
	return id.String()
}

func refOf(judged gates.Judged) pipeline.OutputRef {
	stage, _, _ := pipeline.CutAddress(judged.Stage) // one that does not parse matches nothing
	return pipeline.OutputRef{Stage: stage, Output: judged.Name}
}

// alike reports whether two outputs are the same but for their keys and the module that they were used in.
func alike(a, b pipeline.OutputRef) bool { return a.Stage.Name == b.Stage.Name && a.Output == b.Output }

// spending sums the costs of the gate's rounds over keys.
func (h *history) spending() (rows []Spending) {
	places := map[string]int{}
	for _, cost := range h.Costs {
		address := blockOf(cost.Address)
		if _, known := places[address]; !known {
			places[address], rows = len(rows), append(rows, Spending{Gate: blockOf(cost.Gate), Address: address})
		}
		row := &rows[places[address]]
		row.Attempts, row.Seconds, row.Dollars = row.Attempts+cost.Attempts, row.Seconds+cost.Seconds, row.Dollars+cost.Dollars
	}
	return rows
}
