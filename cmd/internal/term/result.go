package term

import (
	"fmt"
	"slices"
	"strings"

	"baton/gates"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// FindingsInFull is how many of a check's findings a report lists.
const FindingsInFull = 20

// failure prints all that is known of why a stage failed. logOptions lead baton logs to its attempt.
func (p *Printer) failure(place Place, failure event.Failure, logOptions ...string) {
	problem, more, _ := strings.Cut(failure.Problem, "\n")
	p.Printf("%s %s\n", Red.Of(failure.Stage+" failed:"), problem)
	p.Block("  ", Plain.Of(more))
	if attempt := failure.Attempt; attempt != nil {
		for _, breach := range attempt.Breaches {
			p.Block("  ", Plain.Of(breach.Message))
			if len(breach.Places) != 1 || !strings.Contains(breach.Message, breach.Places[0].String()) {
				p.Findings("    ", breach.Places, FindingsInFull)
			}
		}
		p.Block("  | ", Plain.Of(attempt.Tail))
		if attempt.Hint != "" {
			p.Block("  ", Yellow.Of("Hint: "+attempt.Hint))
		}
		if attempt.Tail != "" {
			p.Printf("  The whole log: %s\n", Cyan.Of(place.Command(append([]string{"logs", ShortName(failure.Stage)}, logOptions...)...)))
		}
	}
}

// handover prints what a person needs to take over from a gate.
func (p *Printer) handover(place Place, handover event.Handover) {
	verb := " stopped:"
	if handover.Status == ledger.Broken {
		verb = " is broken:"
	}
	reason, _, _ := strings.Cut(handover.Reason, "\n")
	p.Printf("%s %s\n", Red.Of(handover.Gate+verb), reason)
	var failing []gates.CheckResult
	if handover.Verdict != nil {
		failing = slices.Concat(handover.Verdict.With(gates.Broken), handover.Verdict.With(gates.Fail))
		p.heading("What fails", len(failing))
		p.Checks("    ", failing, FindingsInFull)
	}
	p.heading("What was tried", len(handover.Rounds))
	p.Rounds("    ", handover.Rounds)

	p.heading("The best attempt", len(handover.Best))
	var best Table
	for _, location := range handover.Best {
		best.Add(Plain.Of(location.Output), Plain.Of(place.Path(location.Path)))
	}
	p.Table("    ", &best)

	p.heading("What to do next", 1)
	p.Table("    ", nextSteps(place, handover, failing))
	p.Printf("\n")
}

func (p *Printer) heading(text string, entries int) {
	if entries > 0 {
		p.Printf("\n  %s\n", Bold.Of(text))
	}
}

func nextSteps(place Place, handover event.Handover, failing []gates.CheckResult) *Table {
	var steps Table
	add := func(what, command string) { steps.Add(Plain.Of(what), Cyan.Of(command)) }
	for _, check := range failing {
		if check.Attempt != 0 && !isBuiltIn(check) {
			add("read the log of check."+check.Name, place.Command("logs", ShortName(handover.Gate)+"."+check.Name))
		}
	}
	for _, round := range slices.Backward(handover.Rounds) {
		if round.Stage == "" {
			add("read the log of fix."+round.Fix, place.Command("logs", handover.Gate+".fix."+round.Fix))
			break
		}
	}
	if handover.Status == ledger.Broken {
		add("mend it and go on; no fix was spent on it", place.Rerun())
		return &steps
	}
	add("change an input or a stage, or add a fix, then", place.Rerun())
	if len(handover.Rounds) > 0 {
		add("or give the fixes another turn", place.Rerun("--retry"))
	}
	return &steps
}

// Copies prints the copies that were refused or withheld, and reports whether there were any.
func (p *Printer) Copies(place Place, copies []event.Copy) bool {
	var table Table
	for _, group := range FoldCopies(copies, false) {
		switch first := group[0]; {
		case first.Status == event.Withheld && len(group) > 1:
			_, reason := Sum(group, func(c event.Copy) (string, string) { return c.Output, c.Detail })
			table.Add(Status(first.Status), Plain.Of(place.Paths(first.Path, len(group))), Plain.Of(reason))
		case first.Status == event.Withheld || first.Status == event.Refused:
			for _, c := range group[:min(len(group), Listed)] {
				table.Add(Status(c.Status), Plain.Of(place.Path(c.Path)), Plain.Of(CopyDetail(c)))
			}
			if more := len(group) - Listed; more > 0 {
				table.Add(Status(first.Status), Plain.Of(fmt.Sprintf("and %d more", more)),
					Cyan.Of(place.Command(slices.Concat([]string{"plan"}, place.RunArgs, []string{"--all"})...)))
			}
		}
	}
	p.Table("", &table)
	return len(table.rows) > 0
}

// CopyDetail is why a copy is not written, to stand after its path.
func CopyDetail(c event.Copy) string {
	if rest, ok := strings.CutPrefix(c.Detail, c.Path+" "); ok {
		return "it " + rest
	}
	return c.Detail
}

// Summary prints how a run ended, on one line.
func (p *Printer) Summary(run ledger.Run) {
	p.Printf("%s run %d %s", Bold.Of(run.Pipeline), run.ID, Status(run.Status))
	if cost := Join(", ", Duration(run), Dollars(run.Counts.Dollars)); cost != "" {
		p.Printf(" (%s)", cost)
	}
	if rest := Join("; ", run.Detail, Counts(run.Counts)); rest != "" {
		p.Printf(": %s", rest)
	}
	p.Printf("\n")
}

// Duration is how long a run took, or nothing if it has not said that it ended.
func Duration(run ledger.Run) string {
	if run.EndedAt.IsZero() {
		return ""
	}
	return Seconds(run.EndedAt.Sub(run.StartedAt).Seconds())
}

// Counts words those of a run's counts that are not zero.
func Counts(counts ledger.Counts) string {
	some := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%d %s", n, what)
	}
	rounds := ""
	if counts.Rounds > 0 {
		rounds = Count(counts.Rounds, "round")
	}
	return Join(", ", some(counts.Ran, "ran"), some(counts.Reused, "reused"), some(counts.Failed, "failed"),
		some(counts.Skipped, "skipped"), some(counts.NotRun, "not run"), rounds, some(counts.Published, "published"))
}
