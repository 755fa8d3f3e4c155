package cli

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
)

func (a *app) runsCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List the latest runs",
		Args:  arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if limit < 0 {
				return usagef("-n takes a number of runs, or 0 for all")
			}
			return a.withProject(toInspect, func(p *project) error { return a.runs(p, limit) })
		},
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "list the latest `N` runs, or with 0 all")
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) runs(p *project, limit int) error {
	if limit == 0 {
		limit = -1
	}
	runs, err := p.ledger.Runs(p.def.Name, limit)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.out.JSON(list(runs))
	case len(runs) == 0:
		a.out.Printf("%s has not run yet.\n", p.def.Name)
		return nil
	}
	// Only the variables that tell these runs apart are worth the room.
	differs := map[string]bool{}
	for _, run := range runs {
		for name, value := range run.Variables {
			differs[name] = differs[name] || runs[0].Variables[name] != value
		}
	}
	table := term.Table{Header: []string{"RUN", "STATUS", "STARTED", "TIME", "COST", "STAGES", "TARGETS", "VARIABLES"}, Right: []int{0, 3, 4}}
	for _, run := range runs {
		variables := maps.Clone(run.Variables)
		maps.DeleteFunc(variables, func(name, _ string) bool { return !differs[name] })
		table.Add(term.Plain.Of(strconv.FormatInt(run.ID, 10)), term.Status(run.Status), term.Plain.Of(term.Moment(run.StartedAt)),
			term.Plain.Of(term.Duration(run)), term.Plain.Of(term.Dollars(run.Counts.Dollars)), term.Plain.Of(term.Counts(run.Counts)),
			term.Dim.Of(strings.Join(run.Targets, ", ")), term.Dim.Of(assignments(variables)))
	}
	a.out.Table("", &table)
	return nil
}

// assignments spells variables or params on one line.
func assignments(values map[string]string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, name+" = "+values[name])
	}
	return strings.Join(parts, ", ")
}
