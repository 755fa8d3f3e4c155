package term

import (
	"fmt"
	"strings"

	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
	"baton/stages"
)

const (
	verbWidth     = len("published")
	widestName    = 32
	findingsBrief = 3
)

// Progress writes a run's events as lines that are never redrawn.
type Progress struct {
	p         *Printer
	place     Place
	nameWidth int
}

// NewProgress returns a view whose columns fit the definition's names.
func NewProgress(p *Printer, place Place, def *pipeline.Definition) *Progress {
	view := &Progress{p: p, place: place}
	for _, stage := range def.Stages {
		view.nameWidth = max(view.nameWidth, width(stage.Addr.String()))
	}
	for _, gate := range def.Gates {
		view.nameWidth = max(view.nameWidth, width(gate.Addr.String()))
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
		v.line(Dim.Of("start"), e.Address, Dim.Of(e.Attempt.Reason))
	case event.AttemptEnded:
		v.attemptEnded(e.Attempt)
	case event.Settled:
		if status := e.Step.Status; status == ledger.Skipped || (status == ledger.Failed && e.Step.Attempt == 0) {
			v.line(Status(status), e.Address, Plain.Of(e.Step.Detail))
		}
	case event.Judged:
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

func (v *Progress) attemptEnded(attempt *ledger.Attempt) {
	for _, note := range attempt.Notes {
		v.line(Cyan.Of("note"), attempt.Address, Plain.Of(note))
	}
	cost := Join(", ", Seconds(attempt.Seconds), Dollars(attempt.Dollars))
	switch {
	case attempt.Ending == ledger.Interrupted:
		v.line(Yellow.Of("cut off"), attempt.Address, Plain.Of("after "+cost))
	case attempt.Ending == ledger.Faulted: // its step or verdict tells why
	case attempt.Ending == stages.Succeeded:
		v.line(Status("done"), attempt.Address, Plain.Of(cost))
	case strings.Contains(attempt.Address, ".check."):
		// What a check's exit status means is for the verdict to say.
		v.line(Dim.Of("ended"), attempt.Address, Plain.Of(cost+", "+attempt.Problem))
	default:
		v.line(Status("failed"), attempt.Address, Plain.Of(cost+", "+attempt.Problem))
	}
}

func (v *Progress) line(verb Span, address string, detail Span) {
	if gate, check, ok := strings.Cut(address, ".check."); ok {
		address, detail.Text = gate, "check."+check+": "+detail.Text
	}
	detail.Text, _, _ = strings.Cut(detail.Text, "\n")
	v.p.row("", []int{verbWidth, v.nameWidth, 1}, nil, []Span{verb, Plain.Of(address), detail})
}
