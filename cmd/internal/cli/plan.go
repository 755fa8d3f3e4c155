package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
	"baton/pipeline"
	"baton/pipeline/engine"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// planRecord is a plan as --json prints it.
type planRecord struct {
	Pipeline  string           `json:"pipeline"`
	Steps     []ledger.Step    `json:"steps"`
	Copies    []event.Copy     `json:"copies"`
	Questions []questionRecord `json:"questions"`
}

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "plan [TARGET...]", Short: "Tell what would run, and why, without changing anything"}
	flags := a.addRunFlags(cmd)
	all := addAllFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, targets []string) error {
		return a.withProject(toPlan, func(p *project) error { return a.plan(cmd.Context(), p, flags, targets, *all) })
	}
	return cmd
}

func (a *app) plan(ctx context.Context, p *project, flags *runFlags, targets []string, all bool) error {
	options, err := flags.options(p, targets)
	if err != nil {
		return err
	}
	summary, err := engine.Plan(ctx, options)
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case summary.Detail != "":
		return fmt.Errorf("there is no plan: %s", summary.Detail)
	case a.json:
		return a.out.JSON(planRecord{p.def.Name, summary.Steps, list(summary.Copies), questionRecords(summary.Questions)})
	}
	tally := map[ledger.StepStatus]int{}
	for _, step := range summary.Steps {
		if !isGate(step.Address) {
			tally[step.Status]++
		}
	}
	var table term.Table
	folded := p.addPlanned(&table, summary, all)
	a.out.Table("", &table)
	if folded {
		a.out.Printf("%s\n", term.Dim.Of(foldedNote))
	}
	a.out.Printf("%s: %s\n", term.Bold.Of(p.def.Name), describeTally(tally))
	return nil
}

// addPlanned adds a row for all that is not fresh, and reports whether any stands for many instances.
func (p *project) addPlanned(table *term.Table, summary *event.Summary, all bool) (folded bool) {
	due := slices.DeleteFunc(slices.Clone(summary.Steps), func(step ledger.Step) bool { return step.Status == ledger.Reused || step.Status == ledger.Passed })
	groups := term.Fold(due, all, func(step ledger.Step) (string, string) { return step.Address, string(step.Status) })
	for _, group := range groups {
		address, reason := term.Sum(group, func(step ledger.Step) (string, string) { return step.Address, step.Detail })
		table.Add(plannedStatus(group[0].Status), term.Plain.Of(address), term.Plain.Of(reason))
		folded = folded || len(group) > 1
	}
	for _, group := range term.FoldCopies(summary.Copies, all) {
		first, status := group[0], term.Status(group[0].Status)
		if first.Status == event.UpToDate {
			continue
		}
		if first.Status == event.Written {
			status = term.Cyan.Of("would publish")
		}
		output, reason := term.Sum(group, func(c event.Copy) (string, string) { return c.Output, term.CopyDetail(c) })
		table.Add(status, term.Plain.Of(output), term.Plain.Of(term.Join(": ", p.place.Paths(first.Path, len(group)), reason)))
		folded = folded || len(group) > 1
	}
	unmade := map[pipeline.Address][]string{}
	for _, step := range due {
		if address, _, _ := pipeline.CutAddress(step.Address); step.Status == ledger.WouldRun || step.Status == ledger.MayRun {
			unmade[address.Block()] = append(unmade[address.Block()], step.Address)
		}
	}
	for _, stage := range p.def.Stages {
		for _, output := range stage.Outputs {
			if !output.Published {
				continue
			}
			describe := func(address string) (string, string) { return address + "." + output.Name, "once it is made" }
			for _, group := range term.Fold(unmade[stage.Addr], all, describe) {
				address, reason := term.Sum(group, describe)
				table.Add(term.Yellow.Of("may publish"), term.Plain.Of(address), term.Plain.Of(reason))
			}
		}
	}
	return folded
}

func plannedStatus(status ledger.StepStatus) term.Span {
	if status == ledger.Failed {
		return term.Red.Of("would fail")
	}
	return term.Status(status)
}

func describeTally(tally map[ledger.StepStatus]int) string {
	parts := []string{term.Count(tally[ledger.WouldRun], "stage") + " would run"}
	for _, status := range []ledger.StepStatus{ledger.MayRun, ledger.Failed, ledger.Blocked, ledger.Waiting, ledger.Skipped} {
		if tally[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", tally[status], plannedStatus(status).Text))
		}
	}
	return strings.Join(append(parts, fmt.Sprintf("%d fresh", tally[ledger.Reused])), ", ")
}
