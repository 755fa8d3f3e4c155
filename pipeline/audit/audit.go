// Package audit finds the weak points of a pipeline's loop, and the samples that a check's limits should rest on.
// It changes nothing in the project or the state folder.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"baton/pipeline"
	"baton/pipeline/ledger"
)

// Window is how many of a gate's latest verdicts and rounds count as its history.
const Window = 1000

// Rule names a kind of point.
type Rule string

// The rules.
const (
	GatePlacement   Rule = "gate_placement"
	PersonOnly      Rule = "person_only"
	UnguardedOutput Rule = "unguarded_output"
	NoFix           Rule = "no_fix"
	WaivedRead      Rule = "waived_read"
	NoTimeLimit     Rule = "no_time_limit"
	NeverHit        Rule = "never_hit"
	ShouldBeDefault Rule = "should_be_default"
	NeverFailed     Rule = "never_failed"
)

// Level says how sure a point is.
type Level string

// The levels.
const (
	Warning Level = "warning" // the loop is weak here
	Hint    Level = "hint"    // true, but often meant, and it has done no harm so far
)

// Point is one weak point.
type Point struct {
	Rule    Rule   `json:"rule"`
	Level   Level  `json:"level"`
	Address string `json:"address"`
	pipeline.Source
	Summary  string `json:"summary"`
	Evidence string `json:"evidence"`
	Edit     string `json:"edit"`
	// Comparisons and Saving belong to GatePlacement.
	Comparisons []Comparison `json:"comparisons,omitempty"`
	Saving      *Saving      `json:"saving,omitempty"`
}

// Spending is what one gate's rounds spent on one stage, or on the command of a check or fix.
type Spending struct {
	Gate     string  `json:"gate"`
	Address  string  `json:"address"`
	Attempts int     `json:"attempts"`
	Seconds  float64 `json:"seconds"`
	Dollars  float64 `json:"dollars"`
}

// Report is the outcome of an audit.
type Report struct {
	Pipeline string     `json:"pipeline"`
	Points   []Point    `json:"points"`   // warnings first
	Spending []Spending `json:"spending"` // dearest first
	Verdicts int        `json:"verdicts"` // how many were read
	Rounds   int        `json:"rounds"`
	// Notes say what the audit could not tell, or left out.
	Notes []string `json:"notes"`
}

type auditor struct {
	*Bench
	graph  blocks
	report *Report
	met    map[string]bool
}

// Audit examines the definition and its history.
func (b *Bench) Audit(ctx context.Context) (*Report, error) {
	a := &auditor{Bench: b, graph: blocksOf(b.def), met: map[string]bool{}, report: &Report{Pipeline: b.def.Name, Points: []Point{}, Spending: []Spending{}, Notes: []string{}}}
	a.timeLimit()
	for _, stage := range b.def.Stages {
		a.waivers(stage)
		a.publishing(stage)
	}
	for _, gate := range b.def.Gates {
		if err := a.gate(ctx, gate); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(a.report.Points, func(x, y Point) int {
		return cmp.Or(cmp.Compare(y.Level, x.Level), cmp.Compare(x.File, y.File), x.Line-y.Line)
	})
	slices.SortStableFunc(a.report.Spending, func(x, y Spending) int { return cmp.Compare(y.Seconds, x.Seconds) })
	return a.report, ctx.Err()
}

func (a *auditor) gate(ctx context.Context, gate *pipeline.Gate) error {
	past, err := a.historyOf(ctx, gate)
	if err != nil {
		return err
	}
	if a.firstAt(gate.Source, gate.Addr.Name) {
		a.report.Verdicts += len(past.Verdicts)
	}
	a.report.Rounds += len(past.Rounds)
	a.report.Spending = append(a.report.Spending, past.spending()...)
	if past.Partial {
		a.note("Of %s, only the latest %d verdicts and their rounds were read. Hit rates cover all.", gate.Addr, Window)
	}
	if _, instances := a.instancesOf(ctx, gate); len(instances) == 0 && gate.HasWhen {
		a.note("%s has no instance to tell its condition by, so its checks and fixes were not examined.", gate.Addr)
		return nil
	}
	checks, on := a.checksInForce(ctx, gate)
	if !on {
		a.note("%s is turned off by its condition, so its checks and fixes were not examined.", gate.Addr)
		return nil
	}
	if !a.personOnly(gate, checks) {
		a.unanswered(gate, checks, past)
	}
	if err := a.neverFailed(gate, checks, past); err != nil {
		return err
	}
	if err := a.fixRecords(gate, past); err != nil {
		return err
	}
	return a.placement(ctx, gate, checks, past)
}

// firstAt is true once for what is written in one place, however many module blocks use its folder.
func (a *auditor) firstAt(source pipeline.Source, what string) bool {
	id := source.String() + " " + what
	first := !a.met[id]
	a.met[id] = true
	return first
}

func (a *auditor) add(point Point) {
	said := point.Summary
	if block, _, _ := pipeline.CutAddress(point.Address); block.Module != "" {
		said = strings.ReplaceAll(said, block.Module+".", "")
	}
	if a.firstAt(point.Source, said) {
		a.report.Points = append(a.report.Points, point)
	}
}

func (a *auditor) note(format string, args ...any) {
	a.report.Notes = append(a.report.Notes, fmt.Sprintf(format, args...))
}

func (b *Bench) scopeOf(gate *pipeline.Gate) (scope ledger.Scope) {
	scope.Pipeline, scope.Gate = gate.History(b.def)
	return scope
}

// blockOf spells an address from the ledger without its keys.
func blockOf(address string) string {
	instance, rest, err := pipeline.CutAddress(address)
	if err != nil {
		return address
	}
	return strings.TrimSuffix(instance.Block().String()+"."+rest, ".")
}

// namesListed is how many names a sentence spells out.
const namesListed = 5

// series joins names for a sentence.
func series[T any](items []T) string {
	var names []string
	for _, item := range items[:min(len(items), namesListed)] {
		names = append(names, fmt.Sprint(item))
	}
	if more := len(items) - namesListed; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
