package gates

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"baton/contracts"
	"baton/gates/ranking"
)

// Policy is what a gate declares about its rounds.
type Policy struct {
	Fixes   []Fix // in written order
	Rounds  int
	Stall   int
	Time    time.Duration // zero: no bound
	Written bool
}

// Fix is what a decision needs to know of a fix.
type Fix struct {
	Name       string
	On         []string
	Repeat     int
	LastResort bool
	Digest     contracts.Digest // hit rates are kept under it
	Variant    contracts.Digest // a case counts the fix as edited when it changes
}

func (f Fix) identity() contracts.Digest {
	return contracts.DigestOfFields(f.Name, f.Variant.String())
}

func (f Fix) made(r Round) bool { return r.Fix == f.Name && r.Variant == f.Variant }

// Has reports whether the round's fix is still declared as it was.
func (p Policy) Has(r Round) bool {
	return slices.ContainsFunc(p.Fixes, func(f Fix) bool { return f.made(r) })
}

// HitRate is the record of one version of a fix on one check.
type HitRate struct {
	Check  string
	Fix    string
	Digest contracts.Digest
	ranking.Record
}

// HitRates are all the records of one gate.
type HitRates []HitRate

// Evidence is what is known of a fix on a check.
func (h HitRates) Evidence(check string, fix Fix) ranking.Evidence {
	var evidence ranking.Evidence
	for _, rate := range h {
		if rate.Check != check {
			continue
		}
		evidence.Serial = max(evidence.Serial, rate.Serial)
		if rate.Fix == fix.Name && rate.Digest == fix.Digest {
			evidence.Record = rate.Record
		}
	}
	return evidence
}

// Choice is a fix that answers failing checks, with its place in the ranking.
type Choice struct {
	Fix
	Answers  []string
	Standing ranking.Standing
}

// Rank orders the fixes that answer any of the named checks, best first.
func (p Policy) Rank(checks []string, rates HitRates) []Choice {
	var choices []Choice
	var candidates []ranking.Candidate
	for _, fix := range p.Fixes {
		choice, candidate := Choice{Fix: fix}, ranking.Candidate{LastResort: fix.LastResort}
		for _, check := range checks {
			if slices.Contains(fix.On, check) {
				choice.Answers = append(choice.Answers, check)
				candidate.Evidence = append(candidate.Evidence, rates.Evidence(check, fix))
			}
		}
		if len(choice.Answers) > 0 {
			choices, candidates = append(choices, choice), append(candidates, candidate)
		}
	}
	ranked := make([]Choice, len(choices))
	for i, standing := range ranking.Rank(candidates, p.Written) {
		ranked[i] = choices[standing.Index]
		ranked[i].Standing = standing
	}
	return ranked
}

// NoFixLeft is the reason to stop when every fix that answers a failing check is used up.
const NoFixLeft = "no fix is left"

// Next decides what follows a failing verdict: the fixes worth a round, best first, or else the reason to stop.
// The caller takes the first whose attempt the case has not made.
func (c *Case) Next(p Policy, verdict *Verdict, rates HitRates) (choices []Choice, stop string) {
	if c.State == CaseStopped {
		return nil, c.Reason
	}
	if p.Time > 0 && c.Seconds >= p.Time.Seconds() {
		return nil, fmt.Sprintf("its time budget of %s is spent", p.Time)
	}
	var failed []string
	for _, check := range verdict.With(Fail) {
		failed = append(failed, check.Name)
	}
	if choices = p.Rank(failed, rates); len(choices) == 0 {
		if crash := verdict.Check(CheckExit); crash.Status == Fail {
			return nil, crash.Message + ", and no fix answers check.exit"
		}
		return nil, "no fix answers check." + strings.Join(failed, " or check.")
	}
	choices = slices.DeleteFunc(choices, func(choice Choice) bool { return c.usedUp(choice.Fix, p.Stall) })
	switch {
	case len(choices) == 0:
		return nil, NoFixLeft
	case len(c.Rounds)-c.Counted >= p.Rounds:
		return nil, fmt.Sprintf("it reached its limit of rounds, %d", p.Rounds)
	}
	// After a retry, what the limits kept from being tried goes first. Otherwise the same rounds would be replayed.
	slices.SortStableFunc(choices, func(a, b Choice) int { return c.tier(a.Fix) - c.tier(b.Fix) })
	return choices, ""
}

func (c *Case) tier(fix Fix) int {
	tier := 0
	if fix.LastResort {
		tier += 2
	}
	if slices.ContainsFunc(c.Rounds[:c.Retried], fix.made) {
		tier++
	}
	return tier
}

func (c *Case) usedUp(fix Fix, stall int) bool {
	taken, stalled := 0, 0
	for _, round := range c.Rounds[c.Counted:] {
		if fix.made(round) {
			taken++
			stalled++
			if round.Outcome == Kept {
				stalled = 0
			}
		}
	}
	return taken >= fix.Repeat || stalled >= stall || slices.Contains(c.Barred, fix.identity())
}
