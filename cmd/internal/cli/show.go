package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// runRecord is all that the ledger has of one run.
type runRecord struct {
	ledger.Run
	Steps        []stepRecord         `json:"steps"`
	Attempts     []ledger.Attempt     `json:"attempts"`
	Publications []ledger.Publication `json:"publications"`
}

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [RUN]",
		Short: "Show a run's stages, verdicts, rounds, times and costs",
		Long:  "Show a run's stages, verdicts, rounds, times and costs. RUN is its number; the default is the latest.",
		Args:  arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.withProject(toInspect, func(p *project) error { return a.show(p, args) })
		},
	}
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) show(p *project, args []string) error {
	run, err := p.findRun(args)
	if err != nil {
		return err
	}
	record, err := p.runRecord(run)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(record)
	}
	a.out.Summary(record.Run)
	var about facts
	about.add("started", term.Moment(run.StartedAt))
	about.add("targets", strings.Join(run.Targets, ", "))
	about.add("variables", assignments(run.Variables))
	if run.Collected {
		about.add("collected", "only what later runs and published files need is left of it")
	}
	a.out.Table("  ", &about.Table)
	a.out.Printf("\n")
	a.out.Table("", stageTable(record))

	for _, step := range record.Steps {
		if isGate(step.Address) {
			a.out.Printf("\n")
			a.printGate(step)
		} else if step.Status == ledger.Failed {
			a.out.Printf("\n")
			a.out.Failure(p.place, event.Failure{Stage: step.Address, Problem: step.Detail, Attempt: step.Attempt}, "--run", strconv.FormatInt(run.ID, 10))
		}
	}
	var published term.Table
	for _, publication := range record.Publications {
		published.Add(term.Status("published"), term.Plain.Of(p.place.Path(publication.Path)),
			term.Dim.Of(publication.Stage+"."+publication.Output+" "+publication.Digest.Short()))
	}
	if len(record.Publications) > 0 {
		a.out.Printf("\n")
	}
	a.out.Table("", &published)
	return nil
}

func (p *project) findRun(args []string) (*ledger.Run, error) {
	if len(args) == 0 {
		runs, err := p.ledger.Runs(p.def.Name, 1)
		if err != nil {
			return nil, err
		}
		if len(runs) == 0 {
			return nil, fmt.Errorf("%s has not run yet", p.def.Name)
		}
		return &runs[0], nil
	}
	id, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil {
		return nil, usagef("%q is not a run's number; %s lists them", args[0], p.place.Command("runs"))
	}
	return p.runByID(id)
}

func (p *project) runByID(id int64) (*ledger.Run, error) {
	run, err := p.ledger.Run(id)
	if errors.Is(err, ledger.ErrNotFound) || (err == nil && run.Pipeline != p.def.Name) {
		return nil, usagef("%s has no run %d; %s lists them", p.def.Name, id, p.place.Command("runs"))
	}
	return run, err
}

func (p *project) runRecord(run *ledger.Run) (*runRecord, error) {
	steps, err := p.ledger.Steps(run.ID)
	if err != nil {
		return nil, err
	}
	record := &runRecord{Run: *run, Steps: make([]stepRecord, len(steps))}
	for i, step := range steps {
		if record.Steps[i], err = p.stepRecord(step); err != nil {
			return nil, err
		}
	}
	attempts, err := p.ledger.AttemptsIn(run.ID)
	if err != nil {
		return nil, err
	}
	publications, err := p.ledger.PublicationsIn(run.ID)
	record.Attempts, record.Publications = list(attempts), list(publications)
	return record, err
}

// stageTable has a row for each stage, with the work that this run spent on it, and one for each check that ran a command.
func stageTable(record *runRecord) *term.Table {
	made := map[string][]ledger.Attempt{}
	for _, attempt := range record.Attempts {
		made[attempt.Address] = append(made[attempt.Address], attempt)
	}
	table := &term.Table{Header: []string{"STAGE", "STATUS", "ATTEMPTS", "TIME", "COST", "INPUTS", "WHY"}, Right: []int{2, 3, 4}}
	add := func(address string, status term.Span, attempt *ledger.Attempt, why string) {
		var seconds, dollars float64
		var count, took, readings string
		for _, attempt := range made[address] {
			seconds, dollars = seconds+attempt.Seconds, dollars+attempt.Dollars
			count, took = strconv.Itoa(len(made[address])), term.Seconds(seconds)
		}
		if attempt != nil {
			readings = describeReadings(attempt.Readings)
		}
		table.Add(term.Plain.Of(address), status, term.Plain.Of(count), term.Plain.Of(took), term.Plain.Of(term.Dollars(dollars)),
			term.Dim.Of(readings), term.Dim.Of(firstLine(why)))
		delete(made, address)
	}
	for _, step := range record.Steps {
		if step.Status == ledger.Reused {
			step.Detail = fmt.Sprintf("unchanged since run %d", step.Attempt.Run)
		}
		if !isGate(step.Address) {
			add(step.Address, term.Status(step.Status), step.Attempt, step.Detail)
		}
	}
	// What is left has no step: checks, and stages that the run has not seen to their end.
	for _, first := range record.Attempts {
		if attempts := made[first.Address]; attempts != nil {
			last := attempts[len(attempts)-1]
			status := term.Status(ledger.Ran)
			switch {
			case last.Ending == ledger.Running && record.Status == ledger.RunRunning:
				status = term.Status(ledger.Running)
			case last.Ending == ledger.Running || last.Ending == ledger.Interrupted:
				status = term.Status(ledger.Interrupted)
			}
			add(last.Address, status, nil, last.Reason)
		}
	}
	return table
}
