package term

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"baton/contracts"
	"baton/gates"
)

// findingWidth is the most columns of a finding's line that are shown.
const findingWidth = 300

// Checks prints a verdict's checks, each with up to so many of its findings.
func (p *Printer) Checks(margin string, checks []gates.CheckResult, findings int) {
	var table Table
	for _, check := range checks {
		if isBuiltIn(check) && check.Status == gates.Pass {
			continue
		}
		summary, more, _ := strings.Cut(describeCheck(check), "\n")
		table.Add(Status(check.Status), Plain.Of(check.Name), Plain.Of(summary))
		table.Below(func() {
			p.Block(margin+"      ", Plain.Of(more))
			// Those of a built-in check repeat the stage's failure, which is shown in full.
			if !isBuiltIn(check) {
				p.Findings(margin+"      ", check.Findings, findings)
			}
		})
	}
	p.Table(margin, &table)
}

func isBuiltIn(check gates.CheckResult) bool {
	return check.Name == gates.CheckContract || check.Name == gates.CheckExit
}

// describeCheck adds to a value the limits that it keeps, since a summary names only one that is crossed.
func describeCheck(check gates.CheckResult) string {
	if check.Value == nil {
		return check.Summary()
	}
	limits, kept := check.Limits, ""
	switch limits.Judge(*check.Value) {
	case gates.Pass:
		kept = Join(", ", bound("warns below", limits.WarnBelow), bound("warns above", limits.WarnAbove))
		fallthrough
	case gates.Warn:
		kept = Join(", ", kept, bound("fails below", limits.FailBelow), bound("fails above", limits.FailAbove))
	}
	if kept != "" {
		kept = "(" + kept + ")"
	}
	return Join("; ", Join(" ", check.Summary(), kept), check.Message)
}

func bound(words string, limit *float64) string {
	if limit == nil {
		return ""
	}
	return words + " " + strconv.FormatFloat(*limit, 'f', -1, 64)
}

// Findings prints the first of a list of findings, and how many more there are.
func (p *Printer) Findings(margin string, findings []contracts.Finding, most int) {
	for _, finding := range findings[:min(len(findings), most)] {
		if finding.Kind != "" {
			finding.Message = "[" + finding.Kind + "] " + finding.Message
		}
		first, rest, _ := strings.Cut(finding.String(), "\n")
		p.Printf("%s- %s\n", margin, clip(first, findingWidth))
		p.Block(margin+"  ", Dim.Of(clip(rest, 2*findingWidth)))
		if !strings.Contains(first, finding.Expected) || !strings.Contains(first, finding.Actual) {
			p.Printf("%s  %s\n", margin, Dim.Of(clip(fmt.Sprintf("expected %q, got %q", finding.Expected, finding.Actual), findingWidth)))
		}
	}
	if more := len(findings) - most; more > 0 && most > 0 {
		p.Printf("%s%s\n", margin, Dim.Of(fmt.Sprintf("  and %d more", more)))
	}
}

// Rounds prints what each round tried and what that did.
func (p *Printer) Rounds(margin string, rounds []gates.Round) {
	table := Table{Right: []int{3, 4}}
	for _, round := range rounds {
		table.Add(Plain.Of(fmt.Sprintf("round %d", round.Number)), Plain.Of("fix."+round.Fix), Status(round.Outcome),
			Dim.Of(Seconds(round.Seconds)), Dim.Of(Dollars(round.Dollars)), Plain.Of(Join(" with ", cmp.Or(round.Stage, "acts on the world"), round.Change)))
		table.Below(func() { p.Block(margin+"         ", Dim.Of(describeEffect(round))) })
	}
	p.Table(margin, &table)
}

// describeEffect says what a round did to each check that it answered, and why it was kept or undone.
func describeEffect(round gates.Round) string {
	var effects []string
	for _, name := range round.Answers {
		var trial, movement string
		for _, t := range round.Trials {
			if t.Check == name && t.Hit {
				trial = "hit on"
			} else if t.Check == name {
				trial = "miss on"
			}
		}
		if round.After != nil {
			movement = describeMovement(round.Before.Check(name), round.After.Check(name))
		}
		if trial != "" || movement != "" {
			effects = append(effects, Join(" ", trial, name, movement))
		}
	}
	return Join("; ", strings.Join(effects, ", "), round.Reason)
}

func describeMovement(before, after gates.CheckResult) string {
	switch {
	case before.Value != nil && after.Value != nil:
		return fmt.Sprintf("(%s → %s)", gates.Number(*before.Value), gates.Number(*after.Value))
	case len(before.Findings) > 0 && after.Status != gates.NotRun:
		return fmt.Sprintf("(%d → %s)", len(before.Findings), Count(len(after.Findings), "finding"))
	}
	return ""
}
