package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"baton/pipeline/audit"
)

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List the loop's weak points, each with its evidence and the edit to make",
		Args:  arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withBench(func(p *project, bench *audit.Bench) error { return a.audit(cmd.Context(), p, bench) })
		},
	}
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) audit(ctx context.Context, p *project, bench *audit.Bench) error {
	report, err := bench.Audit(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(report)
	}
	a.out.Audit(p.place, report)
	return nil
}

// withBench is withProject for a command that carries out checks and records nothing.
func (a *app) withBench(do func(*project, *audit.Bench) error) error {
	return a.withProject(toInspect, func(p *project) error {
		if err := a.recallVariables(p); err != nil {
			return err
		}
		bench := audit.NewBench(p.def, p.ledger, p.vault)
		err := do(p, bench)
		return cmp.Or(err, bench.Close())
	})
}

// recallVariables gives each variable with no value the one that it had in the latest run. Without that,
// a check that uses it could be neither evaluated nor matched with its history.
func (a *app) recallVariables(p *project) error {
	runs, err := p.ledger.Runs(p.def.Name, 1)
	if err != nil || len(runs) == 0 {
		return err
	}
	var names []string
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(runs[0].Variables)) {
		value := runs[0].Variables[name]
		if _, known := p.def.Variables[name]; !known && !strings.Contains(value, "***") { // a secret is recorded masked
			names = append(names, "var."+name)
			fmt.Fprintf(&text, "%s = %s\n", name, value)
		}
	}
	if len(names) == 0 {
		return nil
	}
	file, err := os.CreateTemp("", "baton-*.hcl")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text.String())
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	again := *a
	again.varFiles = append([]string{file.Name()}, a.varFiles...)
	recalled, _, err := again.load(true)
	// The values may no longer fit the definition, which is good without them.
	if err == nil && recalled.def != nil {
		p.def, p.vault = recalled.def, recalled.vault
		a.err.Printf("Taking %s from run %d.\n", strings.Join(names, ", "), runs[0].ID)
	}
	return err
}
