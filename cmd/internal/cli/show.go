package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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
	}
	all := addAllFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.withProject(toInspect, func(p *project) error { return a.show(p, args, *all) })
	}
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) show(p *project, args []string, all bool) error {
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
	table, folded := stageTable(record, all)
	a.out.Table("", table)
	if folded {
		a.out.Printf("%s\n", term.Dim.Of(foldedNote))
	}
	a.out.Printf("\n")

	var failures []event.Failure
	var judged []stepRecord
	for _, step := range record.Steps {
		if isGate(step.Address) {
			judged = append(judged, step)
		} else if step.Status == ledger.Failed {
			failures = append(failures, event.Failure{Stage: step.Address, Problem: step.Detail, Attempt: step.Attempt})
		}
	}
	a.out.Failures(p.place, run.ID, failures, all, "--run", strconv.FormatInt(run.ID, 10))
	a.printGates(p, judged, all)

	var published term.Table
	outputOf := func(p ledger.Publication) (string, string) { return p.Stage + "." + p.Output, "" }
	for _, group := range term.Fold(record.Publications, all, outputOf) {
		output, count := term.Sum(group, outputOf)
		published.Add(term.Status("published"), term.Plain.Of(p.place.Paths(group[0].Path, len(group))),
			term.Dim.Of(output+" "+cmp.Or(count, group[0].Digest.Short())))
	}
	a.out.Table("", &published)
	return nil
}

// printGates gives a batch's gates one line, except for those with an objection of their own.
func (a *app) printGates(p *project, steps []stepRecord, all bool) {
	objects := func(step stepRecord) bool {
		return (step.Status == ledger.Stopped || step.Status == ledger.Broken) && !term.EchoesFailure(step.Verdict, step.rounds())
	}
	inFull := func(step stepRecord) {
		a.printGate(step)
		a.out.Printf("\n")
	}
	brief := func(step stepRecord) (string, string) { return step.Address, term.Objection(step.Verdict, step.Detail) }
	for _, group := range term.Fold(steps, all, func(step stepRecord) (string, string) { return step.Address, fmt.Sprint(step.Status, objects(step)) }) {
		if len(group) == 1 || objects(group[0]) {
			term.Bounded(a.out, group, inFull, brief, p.place.ShowAll(group[0].Run))
			continue
		}
		address, reason := term.Sum(group, func(step stepRecord) (string, string) { return step.Address, step.Detail })
		if mended := len(slices.DeleteFunc(slices.Clone(group), func(step stepRecord) bool { return len(step.rounds()) == 0 })); mended > 0 {
			reason += fmt.Sprintf("; %d needed a fix", mended)
		}
		a.out.Printf("%s %s: %s\n\n", term.Bold.Of(address), term.Status(group[0].Status), reason)
	}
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

// workRow is a stage, or the command of a check or fix, with the attempts that one run spent on it.
type workRow struct {
	address, readings, why string
	status                 term.Span
	made                   []ledger.Attempt
}

// stageTable also reports whether any of its rows stands for many instances.
func stageTable(record *runRecord, all bool) (table *term.Table, folded bool) {
	table = &term.Table{Header: []string{"STAGE", "STATUS", "ATTEMPTS", "TIME", "COST", "INPUTS", "WHY"}, Right: []int{2, 3, 4}}
	for _, group := range term.Fold(workRows(record), all, func(row workRow) (string, string) { return row.address, row.status.Text }) {
		var attempts int
		var seconds, dollars float64
		var count, took string
		readings := group[0].readings
		for _, row := range group {
			for _, attempt := range row.made {
				attempts, seconds, dollars = attempts+1, seconds+attempt.Seconds, dollars+attempt.Dollars
			}
			if row.readings != group[0].readings {
				readings = "not all alike"
			}
		}
		if attempts > 0 {
			count, took = strconv.Itoa(attempts), term.Seconds(seconds)
		}
		address, why := term.Sum(group, func(row workRow) (string, string) { return row.address, row.why })
		table.Add(term.Plain.Of(address), group[0].status, term.Plain.Of(count), term.Plain.Of(took), term.Plain.Of(term.Dollars(dollars)),
			term.Dim.Of(readings), term.Dim.Of(why))
		folded = folded || len(group) > 1
	}
	return table, folded
}

func workRows(record *runRecord) (rows []workRow) {
	made := map[string][]ledger.Attempt{}
	for _, attempt := range record.Attempts {
		made[attempt.Address] = append(made[attempt.Address], attempt)
	}
	for _, step := range record.Steps {
		if isGate(step.Address) {
			continue
		}
		row := workRow{address: step.Address, status: term.Status(step.Status), why: step.Detail, made: made[step.Address]}
		if step.Status == ledger.Reused {
			row.why = fmt.Sprintf("unchanged since run %d", step.Attempt.Run)
		}
		if step.Attempt != nil {
			row.readings = describeReadings(step.Attempt.Readings)
		}
		rows = append(rows, row)
		delete(made, step.Address)
	}
	// What is left has no step: checks, fixes, and stages that the run has not seen to their end.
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
			rows = append(rows, workRow{address: last.Address, status: status, why: last.Reason, made: attempts})
			delete(made, last.Address)
		}
	}
	return rows
}
