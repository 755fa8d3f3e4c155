package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton/cmd/internal/term"
	"baton/contracts"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

// stepRecord is a step with the records that it refers to.
type stepRecord struct {
	Address string            `json:"address"`
	Run     int64             `json:"run"`
	Status  ledger.StepStatus `json:"status"`
	Detail  string            `json:"detail,omitempty"`
	Attempt *ledger.Attempt   `json:"attempt,omitempty"`
	Recipe  pipeline.Recipe   `json:"recipe,omitempty"`
	Verdict *gates.Verdict    `json:"verdict,omitempty"`
	Case    *gates.Case       `json:"case,omitempty"`
}

func (p *project) stepRecord(step ledger.Step) (record stepRecord, err error) {
	record = stepRecord{Address: step.Address, Run: step.Run, Status: step.Status, Detail: step.Detail}
	if step.Attempt != 0 {
		record.Attempt, err = p.ledger.Attempt(step.Attempt)
	}
	if step.Verdict != 0 && err == nil {
		record.Verdict, err = p.ledger.Verdict(step.Verdict)
	}
	if step.Case != 0 && err == nil {
		record.Case, err = p.ledger.Case(step.Case)
	}
	return record, err
}

func (s stepRecord) rounds() []gates.Round {
	if s.Case == nil {
		return nil
	}
	return s.Case.Rounds
}

func isGate(address string) bool {
	instance, _, _ := pipeline.CutAddress(address)
	return instance.Kind == pipeline.KindGate
}

// orElse puts a plain sentence in place of the ledger's having no record.
func orElse(err error, format string, args ...any) error {
	if errors.Is(err, ledger.ErrNotFound) {
		return fmt.Errorf(format, args...)
	}
	return err
}

// printGate prints a gate's verdict and the rounds that led to it.
func (a *app) printGate(step stepRecord) {
	a.out.Printf("%s %s", term.Bold.Of(step.Address), term.Status(step.Status))
	if step.Detail != "" {
		a.out.Printf(": %s", term.FirstLine(step.Detail))
	}
	a.out.Printf("\n")
	a.out.Rounds("  ", step.rounds())
	if step.Verdict != nil {
		a.out.Checks("  ", step.Verdict.Checks, term.FindingsInFull)
	}
}

// describeReadings says what the read audit saw: "read: text, video; unread: music".
func describeReadings(readings map[string]contracts.Reading) string {
	var parts []string
	for _, reading := range []contracts.Reading{contracts.Read, contracts.Unread, contracts.NotObserved} {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(readings)), func(name string) bool { return readings[name] != reading })
		if len(names) > 0 {
			parts = append(parts, string(reading)+": "+strings.Join(names, ", "))
		}
	}
	return strings.Join(parts, "; ")
}

// facts is a table of labelled values, less the empty ones.
type facts struct{ term.Table }

func (f *facts) add(label, value string) {
	for line := range strings.Lines(value) {
		f.Add(term.Dim.Of(label), term.Plain.Of(strings.TrimSuffix(line, "\n")))
		label = ""
	}
}
