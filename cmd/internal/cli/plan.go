package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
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
	cmd.RunE = func(cmd *cobra.Command, targets []string) error {
		return a.withProject(toPlan, func(p *project) error { return a.plan(cmd.Context(), p, flags, targets) })
	}
	return cmd
}

func (a *app) plan(ctx context.Context, p *project, flags *runFlags, targets []string) error {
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
	var table term.Table
	tally := map[ledger.StepStatus]int{}
	unmade := map[string]bool{}
	for _, step := range summary.Steps {
		if !isGate(step.Address) {
			tally[step.Status]++
		}
		unmade[step.Address] = step.Status == ledger.WouldRun || step.Status == ledger.MayRun
		if step.Status != ledger.Reused && step.Status != ledger.Passed {
			table.Add(plannedStatus(step.Status), term.Plain.Of(step.Address), term.Plain.Of(firstLine(step.Detail)))
		}
	}
	for _, c := range summary.Copies {
		status := term.Status(c.Status)
		if c.Status == event.Written {
			status = term.Cyan.Of("would publish")
		}
		if c.Status != event.UpToDate {
			table.Add(status, term.Plain.Of(c.Output), term.Plain.Of(term.Join(": ", p.place.Path(c.Path), term.CopyDetail(c))))
		}
	}
	for _, stage := range p.def.Stages {
		for _, output := range stage.Outputs {
			if output.Published && unmade[stage.Addr.String()] {
				table.Add(term.Yellow.Of("may publish"), term.Plain.Of(stage.Addr.String()+"."+output.Name), term.Plain.Of("once it is made"))
			}
		}
	}
	a.out.Table("", &table)
	a.out.Printf("%s: %s\n", term.Bold.Of(p.def.Name), describeTally(tally))
	return nil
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
