package term

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
	"baton/stages"
)

const (
	verbWidth     = len("published")
	widestName    = 56
	findingsBrief = 3
)

// Progress writes a run's events as lines that are never redrawn.
type Progress struct {
	p         *Printer
	place     Place
	nameWidth int
	// pendingExits has the exit statuses that mean "ask again later", by check block. pending holds the checks that last said so.
	pendingExits map[string][]int
	pending      map[string]bool
	skipped      map[string]int // by block
}

// NewProgress returns a view whose columns fit the definition's names. They widen as keys come, and never narrow.
func NewProgress(p *Printer, place Place, def *pipeline.Definition) *Progress {
	view := &Progress{p: p, place: place, pendingExits: map[string][]int{}, pending: map[string]bool{}, skipped: map[string]int{}}
	for _, stage := range def.Stages {
		view.nameWidth = max(view.nameWidth, width(stage.Addr.String()))
	}
	for _, gate := range def.Gates {
		view.nameWidth = max(view.nameWidth, width(gate.Addr.String()))
		for _, check := range gate.Checks {
			if check.Pending != nil {
				view.pendingExits[pipeline.CheckAddress(gate.Addr, check.Name)] = check.Pending.Exit
			}
		}
	}
	view.nameWidth = min(view.nameWidth, widestName)
	return view
}

// Show writes a batch of events at once. A stream that cannot be written does not end the run.
func (v *Progress) Show(events []event.Event) {
	for _, e := range events {
		v.show(e)
	}
	_ = v.p.Flush()
}

func (v *Progress) show(e event.Event) {
	switch e.Type {
	case event.AttemptStarted:
		if !v.pending[e.Address] {
			v.line(Dim.Of("start"), e.Address, Dim.Of(e.Attempt.Reason))
		}
	case event.AttemptEnded:
		v.attemptEnded(e.Attempt)
	case event.Settled:
		v.settled(e.Step)
	case event.Judged:
		maps.DeleteFunc(v.pending, func(check string, _ bool) bool { return strings.HasPrefix(check, e.Address+".") })
		if e.Verdict.Known && e.Verdict.Passed() && strings.Contains(e.Address, "[") {
			return // like a reused stage; a batch would repeat hundreds every night
		}
		v.line(Status(e.Verdict.Status()), e.Address, Span{})
		v.p.Checks(strings.Repeat(" ", verbWidth+4), e.Verdict.Checks, findingsBrief)
	case event.RoundStarted:
		change := Join(" with ", fmt.Sprintf("fix.%s reruns %s", e.Round.Fix, e.Round.Stage), e.Round.Change)
		if e.Round.Stage == "" {
			change = "fix." + e.Round.Fix + " acts on the world"
		}
		v.line(Cyan.Of(fmt.Sprintf("round %d", e.Round.Number)), e.Address, Plain.Of(change))
	case event.RoundEnded:
		v.line(Status(e.Round.Outcome), e.Address, Plain.Of("fix."+e.Round.Fix+": "+describeEffect(*e.Round)))
	case event.Published:
		v.line(Status("published"), e.Address, Plain.Of(v.place.Path(e.Publication.Path)))
	case event.Notice:
		v.line(Yellow.Of("notice"), e.Address, Plain.Of(e.Text))
	}
}

func (v *Progress) settled(step *ledger.Step) {
	switch {
	case step.Status == ledger.Failed && step.Attempt == 0:
		v.line(Status(step.Status), step.Address, Plain.Of(step.Detail))
	case step.Status == ledger.Skipped:
		block := Pattern(step.Address)
		if v.skipped[block]++; v.skipped[block] <= Few {
			v.line(Status(step.Status), step.Address, Plain.Of(step.Detail))
		} else if v.skipped[block] == Few+1 {
			v.line(Status(step.Status), block, Dim.Of("and more, which are not listed"))
		}
	}
}

func (v *Progress) attemptEnded(attempt *ledger.Attempt) {
	owner, part, _ := pipeline.CutAddress(attempt.Address)
	for _, note := range attempt.Notes {
		v.line(Cyan.Of("note"), attempt.Address, Plain.Of(note))
	}
	cost := Join(", ", Seconds(attempt.Seconds), Dollars(attempt.Dollars))
	if attempt.Ending == stages.Crashed && slices.Contains(v.pendingExits[owner.Block().String()+"."+part], attempt.ExitCode) {
		v.pending[attempt.Address] = true // a notice says so once
		return
	}
	switch {
	case attempt.Ending == ledger.Interrupted:
		v.line(Yellow.Of("cut off"), attempt.Address, Plain.Of("after "+cost))
	case attempt.Ending == ledger.Faulted: // its step or verdict tells why
	case attempt.Ending == stages.Succeeded:
		v.line(Status("done"), attempt.Address, Plain.Of(cost))
	case strings.HasPrefix(part, "check."):
		// What a check's exit status means is for the verdict to say.
		v.line(Dim.Of("ended"), attempt.Address, Plain.Of(cost+", "+attempt.Problem))
	default:
		v.line(Status("failed"), attempt.Address, Plain.Of(cost+", "+attempt.Problem))
	}
}

func (v *Progress) line(verb Span, address string, detail Span) {
	if gate, part, err := pipeline.CutAddress(address); err == nil && part != "" {
		address, detail.Text = gate.String(), part+": "+detail.Text
	}
	if columns := width(address); columns <= widestName {
		v.nameWidth = max(v.nameWidth, columns)
	}
	detail.Text, _, _ = strings.Cut(detail.Text, "\n")
	v.p.row("", []int{verbWidth, v.nameWidth, 1}, nil, []Span{verb, Plain.Of(address), detail})
}
