package term

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"baton/gates"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

const (
	// Few is how many instances of a block that fared alike are each shown in full.
	Few = 5
	// Listed is how many get a line of their own in a list that points at the rest.
	Listed = 20
)

// Fold gathers the instances of one block that fared alike, where they are more than Few, at the place of the first.
// Every other item is a group of its own, and with all so is each.
func Fold[T any](items []T, all bool, describe func(T) (address, fate string)) (groups [][]T) {
	kinds, sizes := make([]string, len(items)), map[string]int{}
	for i, item := range items {
		address, fate := describe(item)
		kinds[i] = Pattern(address) + " " + fate
		sizes[kinds[i]]++
	}
	places := map[string]int{}
	for i, item := range items {
		if at, known := places[kinds[i]]; known && !all && sizes[kinds[i]] > Few {
			groups[at] = append(groups[at], item)
		} else {
			places[kinds[i]], groups = len(groups), append(groups, []T{item})
		}
	}
	return groups
}

var anyKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\["(?:[^"\\]|\\.)*"\]`) })

// Sum gives the address and the reason to show for a group of Fold's.
func Sum[T any](group []T, describe func(T) (address, reason string)) (address, reason string) {
	if address, reason = describe(group[0]); len(group) == 1 {
		return address, FirstLine(reason)
	}
	counts, commonest := map[string]int{}, ""
	for _, item := range group {
		_, reason := describe(item)
		reason = anyKey().ReplaceAllLiteralString(FirstLine(reason), "[*]")
		if counts[reason]++; counts[reason] > counts[commonest] {
			commonest = reason
		}
	}
	if commonest != "" && len(counts) > 1 {
		commonest += fmt.Sprintf(" (%d of them)", counts[commonest])
	}
	return Pattern(address), Join(": ", Count(len(group), "item"), commonest)
}

// Bounded prints a group of Fold's: a few in full, some on a line each, and the command that shows the rest.
func Bounded[T any](p *Printer, group []T, inFull func(T), brief func(T) (address, reason string), showAll string) {
	for _, item := range group[:min(len(group), Few)] {
		inFull(item)
	}
	if len(group) <= Few {
		return
	}
	var table Table
	for _, item := range group[Few:min(len(group), Listed)] {
		address, reason := brief(item)
		table.Add(Red.Of(address), Plain.Of(clip(FirstLine(reason), findingWidth)))
	}
	p.Table("", &table)
	if more := len(group) - Listed; more > 0 {
		p.Printf("and %d more. ", more)
	}
	p.Printf("All %d in full: %s\n\n", len(group), Cyan.Of(showAll))
}

// Failures prints the stages that failed in a run. logOptions lead baton logs to their attempts.
func (p *Printer) Failures(place Place, run int64, failures []event.Failure, all bool, logOptions ...string) {
	inFull := func(failure event.Failure) {
		p.failure(place, failure, logOptions...)
		p.Printf("\n")
	}
	brief := func(failure event.Failure) (string, string) {
		if failure.Attempt == nil {
			return failure.Stage, failure.Problem
		}
		tail := strings.TrimSpace(failure.Attempt.Tail)
		return failure.Stage, Join(": ", FirstLine(failure.Problem), tail[strings.LastIndexAny(tail, "\r\n")+1:])
	}
	for _, group := range Fold(failures, all, func(f event.Failure) (string, string) { return f.Stage, "" }) {
		Bounded(p, group, inFull, brief, place.ShowAll(run))
	}
}

// Handovers prints the gates that stopped or broke in a run.
func (p *Printer) Handovers(place Place, run int64, handovers []event.Handover) {
	fate := func(h event.Handover) (string, string) {
		return h.Gate, fmt.Sprint(h.Status, EchoesFailure(h.Verdict, h.Rounds))
	}
	brief := func(h event.Handover) (string, string) { return h.Gate, Objection(h.Verdict, h.Reason) }
	for _, group := range Fold(handovers, false, fate) {
		if first := group[0]; len(group) > 1 && EchoesFailure(first.Verdict, first.Rounds) {
			address, reason := Sum(group, func(h event.Handover) (string, string) { return h.Gate, h.Reason })
			p.Printf("%s %s\n\n", Red.Of(address+" stopped where a stage failed:"), reason)
			continue
		}
		Bounded(p, group, func(h event.Handover) { p.handover(place, h) }, brief, place.ShowAll(run))
	}
}

// Blocked prints why steps could not start.
func (p *Printer) Blocked(steps []ledger.Step) {
	blocked := slices.DeleteFunc(slices.Clone(steps), func(step ledger.Step) bool { return step.Status != ledger.Blocked })
	for _, group := range Fold(blocked, false, func(step ledger.Step) (string, string) { return step.Address, "" }) {
		address, reason := Sum(group, func(step ledger.Step) (string, string) { return step.Address, step.Detail })
		p.Printf("%s %s\n", Red.Of(address+" is blocked:"), reason)
	}
}

// EchoesFailure reports whether a gate has nothing to add to the failure of its stage.
func EchoesFailure(verdict *gates.Verdict, rounds []gates.Round) bool {
	return verdict != nil && len(rounds) == 0 && slices.ContainsFunc(verdict.With(gates.Fail), isBuiltIn)
}

// Objection is the first thing that a verdict holds against a result, or else the reason why its gate ended.
func Objection(verdict *gates.Verdict, reason string) string {
	if verdict != nil {
		if failing := slices.Concat(verdict.With(gates.Broken), verdict.With(gates.Fail)); len(failing) > 0 {
			return Join(": ", "check."+failing[0].Name, failing[0].Summary())
		}
	}
	return reason
}

// Questions lists more questions than anyone would read in full, and the commands that show and answer them.
func (p *Printer) Questions(place Place, questions []ledger.Question) {
	p.Printf("%s\n", Yellow.Of(fmt.Sprintf("%d questions wait:", len(questions))))
	var list, next Table
	for _, q := range questions[:min(len(questions), Listed)] {
		list.Add(Cyan.Of(QuestionID(&q)), Plain.Of(q.Gate), Plain.Of(FirstLine(q.Text)))
	}
	p.Table("  ", &list)
	if more := len(questions) - Listed; more > 0 {
		p.Printf("  and %d more; %s lists them all\n", more, Cyan.Of(place.Command("approve")))
	}
	first := &questions[0]
	next.Add(Plain.Of("look at one"), Cyan.Of(place.Command("why", first.Gate)))
	next.Add(Plain.Of("yes to one"), Cyan.Of(place.Command("approve", QuestionID(first))))
	next.Add(Plain.Of("no to one"), Cyan.Of(place.Command("reject", QuestionID(first), "-m", "what is wrong")))
	next.Add(Plain.Of("yes to all"), Cyan.Of(place.Command("approve", "--all")))
	next.Add(Plain.Of("and then go on"), Cyan.Of(place.Rerun()))
	p.heading("To answer", 1)
	p.Table("    ", &next)
	p.Printf("\n")
}

// FoldCopies is Fold for copies.
func FoldCopies(copies []event.Copy, all bool) [][]event.Copy {
	return Fold(copies, all, func(c event.Copy) (string, string) { return c.Output, string(c.Status) })
}

// Paths stands for the paths of a group, of which path is the first.
func (p Place) Paths(path string, count int) string {
	if count == 1 {
		return p.Path(path)
	}
	return fmt.Sprintf("%s and %d more", p.Path(path), count-1)
}

// ShowAll spells the command that shows every instance of a run.
func (p Place) ShowAll(run int64) string { return p.Command("show", fmt.Sprint(run), "--all") }
