// Package cli is baton's command line: it reads arguments, wires the layers together and maps errors to exit statuses.
package cli

import (
	"cmp"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
)

// app is what every command works with.
type app struct {
	out, err *term.Printer

	dir, state string
	json       bool
	vars       []string
	varFiles   []string
	// scheduledAt is the planned time of the run in hand, and zero for a run by hand.
	scheduledAt time.Time
}

// Main carries out a command line and gives the exit status.
func Main(args []string) int {
	a := &app{out: term.NewPrinter(os.Stdout), err: term.NewPrinter(os.Stderr)}
	ctx := watchSignals()
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	// Warnings come before a report, and the error that ended the command after it.
	_ = a.err.Flush()
	status := a.exit(ctx, cmp.Or(err, a.out.Flush()))
	_ = a.err.Flush()
	return status
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "baton",
		Short: "Baton runs a pipeline, checks every handoff, and sends back only the stage at fault.",
		// Cobra's own errors for an unknown command cannot be told from any other.
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return usagef("there is no command %q. Did you mean %s?", args[0], strings.Join(near, " or "))
			}
			return usagef("there is no command %q; baton --help lists them", args[0])
		},
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usagef("%v; see %s --help", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVarP(&a.dir, "dir", "C", "", "the pipeline's `folder` (default: here)")
	root.PersistentFlags().StringVar(&a.state, "state", "", "the state `folder` (default: $BATON_STATE, or .baton in the pipeline's folder)")
	root.PersistentFlags().StringArrayVar(&a.vars, "var", nil, "set a variable, as `NAME=VALUE`")
	root.PersistentFlags().StringArrayVar(&a.varFiles, "var-file", nil, "read variables from an HCL or JSON `file`")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Run a pipeline:", a.runCommand(), a.planCommand(), a.validateCommand())
	group("Run unattended:", a.loopCommand(), a.serveCommand(), a.gcCommand())
	group("Answer a gate:", a.approveCommand(), a.rejectCommand())
	group("Look back:", a.runsCommand(), a.showCommand(), a.logsCommand(), a.pathCommand(), a.whyCommand())
	group("Improve the loop:", a.fixesCommand(), a.auditCommand(), a.calibrateCommand())
	return root
}

func (a *app) addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
}

func addAllFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("all", false, "list every instance of a batch on its own")
}

const foldedNote = "[*] stands for the items of a batch that fare alike; --all lists each."

// arguments accepts from least to most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usagef("an argument is missing; write baton %s", cmd.Use)
		case len(args) > most:
			return usagef("%q is one argument too many; write baton %s", args[most], cmd.Use)
		}
		return nil
	}
}

// list keeps an empty list from being null in JSON.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
