package cli

import (
	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
)

func (a *app) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Check the definition, and list all that is wrong with it",
		Args:  arguments(0, 0),
		RunE:  func(*cobra.Command, []string) error { return a.validate() },
	}
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) validate() error {
	p, diagnostics, err := a.load(true)
	switch {
	case err != nil:
		return err
	case p.def == nil:
		return a.refuse(diagnostics)
	case a.json:
		return a.printValidation(true, diagnostics)
	}
	for _, d := range diagnostics {
		a.err.Diagnostic(d)
	}
	a.out.Printf("%s is %s: %s\n", term.Bold.Of(p.def.Name), term.Green.Of("valid"),
		term.Join(", ", term.Count(len(p.def.Stages), "stage"), term.Count(len(p.def.Gates), "gate"), countWarnings(len(diagnostics))))
	return nil
}
