package gates_test

import (
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"baton/contracts"
	_ "baton/contracts/seeded"
	"baton/gates"
)

var limit = gates.Limits{WarnAbove: new(6.5), FailAbove: new(8.5)}

func measured(name string, value float64) gates.CheckResult {
	return gates.CheckResult{Name: name, Status: limit.Judge(value), Value: &value, Limits: limit}
}

func found(messages ...string) gates.CheckResult {
	check := gates.CheckResult{Name: "a", Status: gates.Fail}
	for _, message := range messages {
		check.Findings = append(check.Findings, contracts.Finding{Message: message})
	}
	return check
}

func verdict(checks ...gates.CheckResult) *gates.Verdict { return &gates.Verdict{Checks: checks} }

func TestAValueMustBeStrictlyPastALimit(t *testing.T) {
	for value, want := range map[float64]string{
		6.5:     "pass 6.5",
		8.5:     "warn 8.5 is above the warning level of 6.5",
		8.50001: "fail 8.50001 is above the limit of 8.5",
		12345.6: "fail 12346 is above the limit of 8.5",
	} {
		if check := measured("speed", value); string(check.Status)+" "+check.Summary() != want {
			t.Errorf("%v gives %s %s, want %s", value, check.Status, check.Summary(), want)
		}
	}
}

func TestWhichRoundsAreBetter(t *testing.T) {
	notRun := gates.CheckResult{Name: "b", Status: gates.NotRun}
	for name, c := range map[string]struct {
		before, after  *gates.Verdict
		feedback, want bool
	}{
		"nearer":                      {verdict(measured("a", 12)), verdict(measured("a", 9)), false, true},
		"further":                     {verdict(measured("a", 9)), verdict(measured("a", 12)), false, false},
		"the same":                    {verdict(measured("a", 9)), verdict(measured("a", 9)), true, false},
		"one nearer, one further":     {verdict(measured("a", 12), measured("b", 9)), verdict(measured("a", 9), measured("b", 10)), false, false},
		"one fault for another":       {verdict(measured("a", 12), measured("b", 1)), verdict(measured("a", 1), measured("b", 9)), false, false},
		"a later check gets to run":   {verdict(measured("a", 9), notRun), verdict(measured("a", 1), measured("b", 99)), false, true},
		"a check no longer runs":      {verdict(measured("a", 1), measured("b", 99)), verdict(measured("a", 9), notRun), false, false},
		"fewer findings":              {verdict(found("x", "y")), verdict(found("x")), false, true},
		"other findings":              {verdict(found("x")), verdict(found("y", "z")), false, false},
		"other findings, by feedback": {verdict(found("x")), verdict(found("y", "z")), true, true},
		"one finding stays":           {verdict(found("x")), verdict(found("x", "z")), true, false},
		"a finding comes back":        {verdict(found("x")), verdict(found("first")), true, false},
	} {
		round := gates.Round{Before: c.before}
		if c.feedback {
			round.Feedback = json.RawMessage("{}")
		}
		kase := gates.Case{Rounds: []gates.Round{{Before: verdict(found("first")), After: c.before}, round}}
		if got, reason := kase.Better(c.after); got != c.want {
			t.Errorf("%s: better is %t (%s)", name, got, reason)
		}
	}
}

// The decision is a pure function, so whole cases can be played out with no process.
func TestEveryCaseEndsWithinItsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := gates.Policy{Rounds: rapid.IntRange(0, 12).Draw(t, "rounds"), Stall: rapid.IntRange(1, 3).Draw(t, "stall")}
		for i := range rapid.IntRange(0, 5).Draw(t, "fixes") {
			policy.Fixes = append(policy.Fixes, gates.Fix{
				Name: string(rune('a' + i)), On: []string{rapid.SampledFrom([]string{"speed", "other"}).Draw(t, "on")},
				Repeat: rapid.IntRange(1, 4).Draw(t, "repeat"), LastResort: rapid.Bool().Draw(t, "last"),
			})
		}
		kase, failing := gates.Case{}, verdict(measured("speed", 20))
		taken, stalled := map[string]int{}, map[string]int{}
		open := func(fix gates.Fix) bool {
			return fix.On[0] == "speed" && taken[fix.Name] < fix.Repeat && stalled[fix.Name] < policy.Stall
		}
		choices, stop := kase.Next(policy, failing, nil)
		for ; stop == ""; choices, stop = kase.Next(policy, failing, nil) {
			fix := choices[0].Fix
			if !open(fix) || len(kase.Rounds) >= policy.Rounds {
				t.Fatalf("round %d takes %+v", len(kase.Rounds)+1, fix)
			}
			if fix.LastResort && slices.ContainsFunc(policy.Fixes, func(f gates.Fix) bool { return open(f) && !f.LastResort }) {
				t.Fatalf("the last resort %s went before another fix", fix.Name)
			}
			outcome := rapid.SampledFrom([]gates.Outcome{gates.Kept, gates.Undone}).Draw(t, "outcome")
			kase.Rounds = append(kase.Rounds, gates.Round{Fix: fix.Name, Outcome: outcome})
			taken[fix.Name]++
			if stalled[fix.Name]++; outcome == gates.Kept {
				stalled[fix.Name] = 0
			}
		}
		if len(kase.Rounds) < policy.Rounds && slices.ContainsFunc(policy.Fixes, open) {
			t.Fatalf("it stopped early: %s", stop)
		}
		kase.Stop(policy, stop)
		kase.Reopen(policy, false)
		if choices, _ := kase.Next(policy, failing, nil); len(choices) > 0 {
			t.Fatalf("a stopped case goes on with %s", choices[0].Name)
		}
	})
}
