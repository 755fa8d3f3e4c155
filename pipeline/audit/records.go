package audit

import (
	"fmt"
	"maps"
	"slices"

	"baton/gates"
	"baton/gates/ranking"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

const (
	// leastTries misses in a row happen to a fix that hits one time in three less than once in twenty-five.
	leastTries = 8
	// leastResults passes in a row happen to a check that fails one time in seven less than once in twenty.
	leastResults = 20
	nearlyAlways = 0.85
	// recentResults is how many first results tell how the default does now.
	recentResults = 20
)

func (a *auditor) neverFailed(gate *pipeline.Gate, checks []*pipeline.Check, past *history) error {
	for _, check := range checks {
		// The results of one case are too much alike to count as several.
		if len(past.judged(check, past.fixed)) < leastResults {
			continue
		}
		failed, err := a.ledger.HasFailed(a.scopeOf(gate), slices.Collect(maps.Keys(past.present[check.Name]))...)
		if err != nil {
			return err
		}
		if failed {
			continue
		}
		judged := past.judged(check, nil)
		point := Point{
			Rule: NeverFailed, Level: Hint, Address: pipeline.CheckAddress(gate.Addr, check.Name), Source: check.Source,
			Summary:  fmt.Sprintf("check.%s of %s has never failed", check.Name, gate.Addr),
			Evidence: fmt.Sprintf("It let all of %d distinct results through, so nothing shows that it can catch a fault.", len(judged)),
			Edit:     "Run it once on a result that you know to be bad. Mend the check if that passes too.",
		}
		if check.Kind == pipeline.CheckValue {
			var values []float64
			for _, result := range judged {
				if result.Value != nil {
					values = append(values, *result.Value)
				}
			}
			if len(values) > 0 {
				point.Evidence += fmt.Sprintf(" Its values ran from %s to %s.", gates.Number(slices.Min(values)), gates.Number(slices.Max(values)))
			}
			point.Edit = fmt.Sprintf("See whether its limits are too loose: baton calibrate %s proposes some from these results.", point.Address)
		}
		a.add(point)
	}
	return nil
}

func (a *auditor) fixRecords(gate *pipeline.Gate, past *history) error {
	rates, err := a.ledger.HitRates(a.scopeOf(gate))
	if err != nil {
		return err
	}
	for _, fix := range gate.Fixes {
		f := fixRecord{gate: gate, fix: fix, past: past, records: map[string]ranking.Record{}}
		for _, check := range fix.On {
			f.records[check] = rates.Evidence(check, gates.Fix{Name: fix.Name, Digest: fix.Digest}).Record
		}
		for _, check := range fix.On {
			if point := f.neverHit(check); point != nil {
				a.add(*point)
			}
		}
		for _, check := range gate.Checks {
			if point := f.shouldBeDefault(check); point != nil {
				a.add(*point)
				break
			}
		}
	}
	return nil
}

// fixRecord is what is known of a fix as it is now defined.
type fixRecord struct {
	gate    *pipeline.Gate
	fix     *pipeline.Fix
	past    *history
	records map[string]ranking.Record // by the checks that it answers
}

// kept lists its rounds for a check that were kept, newest first.
func (f fixRecord) kept(check string) []ledger.PastRound {
	return slices.DeleteFunc(slices.Clone(f.past.Rounds), func(round ledger.PastRound) bool {
		return round.Fix != f.fix.Name || round.FixDigest != f.fix.Digest || round.Outcome != gates.Kept || !slices.Contains(round.Answers, check)
	})
}

func (f fixRecord) point(rule Rule, summary string) *Point {
	return &Point{
		Rule: rule, Level: Warning, Address: pipeline.FixAddress(f.gate.Addr, f.fix.Name), Source: f.fix.Source,
		Summary: fmt.Sprintf("fix.%s of %s %s", f.fix.Name, f.gate.Addr, summary),
	}
}

func (f fixRecord) neverHit(check string) *Point {
	record := f.records[check]
	if record.Tries < leastTries || record.Hits > 0 {
		return nil
	}
	_, high := record.Interval()
	point := f.point(NeverHit, "has never hit on check."+check)
	point.Evidence = fmt.Sprintf("It has 0 hits in %d tries, so its hit rate is under %.0f%% (95%% interval).", record.Tries, 100*high)
	point.Edit = "Remove the fix, or change what it does, which starts its record afresh."
	for _, other := range f.fix.On {
		if f.records[other].Hits > 0 {
			point.Edit = fmt.Sprintf("Keep it for check.%s, where it does hit, and leave check.%s out of its on.", other, check)
		}
	}
	if kept := len(f.kept(check)); kept > 0 {
		point.Level = Hint
		point.Evidence += fmt.Sprintf(" But %d of its rounds were better and were kept, so other fixes may build on it.", kept)
		point.Edit = "Make it go further, or join it with the fix that finishes the job, to save a round."
	}
	return point
}

func (f fixRecord) shouldBeDefault(check *pipeline.Check) *Point {
	record := f.records[check.Name]
	// A last resort costs quality, and the others need a failure to work on.
	if f.fix.LastResort || f.fix.Feedback || f.fix.Do || record.Tries < leastTries || float64(record.Hits) < nearlyAlways*float64(record.Tries) {
		return nil
	}
	first := f.past.judged(check, f.past.fixed)
	first = first[:min(len(first), recentResults)]
	// A pass in the newest may mean that the default has been changed already.
	if len(first) < leastTries || float64(failures(first)) < nearlyAlways*float64(len(first)) || first[0].Status != gates.Fail {
		return nil
	}
	point := f.point(ShouldBeDefault, "should be the default")
	point.Evidence = fmt.Sprintf("Before any fix, check.%s failed on %d of the last %d results, and this fix hit in %d of %d tries. Nearly every case pays for an attempt that is thrown away.",
		check.Name, failures(first), len(first), record.Hits, record.Tries)
	kept := f.kept(check.Name)
	if helpers := f.helpers(kept, check.Name); len(helpers) > 0 {
		point.Evidence += fmt.Sprintf(" It has always built on %s, which the default may need too.", series(helpers))
	}
	var changes []string
	for _, round := range kept {
		if !slices.Contains(changes, round.Change) {
			changes = append(changes, round.Change)
		}
	}
	switch {
	case f.fix.HasCommand || len(changes) == 0:
		point.Edit = fmt.Sprintf("Move what the fix does into %s, and remove the fix.", f.fix.Stage)
	case len(changes) == 1:
		point.Edit = fmt.Sprintf("Write %s in the params of %s, and remove the fix.", changes[0], f.fix.Stage)
	default:
		point.Edit = fmt.Sprintf("Move the params of %s towards what it sets (%s), and keep the fix for the rest.", f.fix.Stage, series(changes))
	}
	return point
}

// helpers names the fixes for the same check that were already in force in every one of the rounds.
func (f fixRecord) helpers(rounds []ledger.PastRound, check string) (names []string) {
	for _, other := range f.gate.Fixes {
		since := map[int64]int{} // by case, the first round of the other fix that was kept
		for _, round := range f.past.Rounds {
			if round.Fix == other.Name && round.Outcome == gates.Kept && slices.Contains(round.Answers, check) {
				since[round.Case] = round.Number
			}
		}
		alone := func(round ledger.PastRound) bool { return since[round.Case] == 0 || since[round.Case] >= round.Number }
		if len(rounds) > 0 && !slices.ContainsFunc(rounds, alone) {
			names = append(names, "fix."+other.Name)
		}
	}
	return names
}
