package cli

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
	"baton/pipeline/engine"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
	"baton/stages/local"
)

// runFlags are the options that run and plan share.
type runFlags struct {
	engine.Options
	force []string
}

func (a *app) addRunFlags(cmd *cobra.Command) *runFlags {
	f := &runFlags{Options: engine.Options{Jobs: runtime.GOMAXPROCS(0)}}
	a.addVariableFlags(cmd)
	cmd.Flags().StringArrayVar(&f.force, "force", nil, "run this `stage`, or this gate's checks, although it is fresh")
	cmd.Flags().BoolVar(&f.Retry, "retry", false, "give a gate that stopped its fixes and limits back")
	cmd.Flags().StringVarP(&f.Note, "message", "m", "", "with --retry, a `note` for feedback fixes")
	cmd.Flags().BoolVar(&f.Overwrite, "overwrite", false, "publish over files that baton did not write, or that were edited since")
	a.addJSONFlag(cmd)
	return f
}

// options gives the engine's options for these flags and targets.
func (f *runFlags) options(p *project, targets []string) (options engine.Options, err error) {
	switch {
	case f.Note != "" && !f.Retry:
		return options, usagef("-m gives a note to the fixes of a retry; add --retry")
	case f.Jobs < 1:
		return options, usagef("-j takes a number of jobs from 1 up")
	}
	options = f.Options
	options.Definition, options.Mask = p.def, p.mask
	if options.Targets, err = p.blocks(targets); err != nil {
		return options, err
	}
	options.Force, err = p.blocks(f.force)
	return options, err
}

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run [TARGET...]",
		Short:   "Run what is not fresh",
		Long:    "Run what is not fresh. Targets limit the run to those stages and gates, what they need, and the gates that guard them.",
		Example: "  baton run\n  baton run --var video=talk.mp4\n  baton run edit --force edit\n  baton run --retry -m 'keep the intro'",
	}
	flags := a.addRunFlags(cmd)
	cmd.Flags().IntVarP(&flags.Jobs, "jobs", "j", flags.Jobs, "run up to `N` commands at once")
	cmd.Flags().BoolVar(&flags.FailFast, "fail-fast", false, "stop everything at the first failure")
	cmd.RunE = func(cmd *cobra.Command, targets []string) error {
		return a.withProject(toRun, func(p *project) error { return a.run(cmd.Context(), p, flags, targets) })
	}
	return cmd
}

func (a *app) run(ctx context.Context, p *project, flags *runFlags, targets []string) error {
	options, err := flags.options(p, targets)
	if err != nil {
		return err
	}
	p.place.RunArgs = a.runArgs(p, targets)
	runner := local.New(local.Options{ProjectDir: p.def.Dir, Tools: p.def.Tools, Store: p.ledger.Store(), Vault: p.vault})
	options.Ledger, options.Runner, options.Watch = p.ledger, runner, a.streamEvents
	if !a.json {
		options.Watch = term.NewProgress(a.err, p.place, p.def).Show
	}
	summary, err := engine.Run(ctx, options)
	if closeErr := runner.Close(); closeErr != nil {
		a.warnf("the work folders could not be cleared: %v", closeErr)
	}
	if err != nil {
		return err
	}
	if !a.json {
		a.printResult(p, summary)
	}
	if err := a.out.Flush(); err != nil && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return statusOf(summary.Status)
}

// runArgs are the arguments that lead another run to the same cases.
func (a *app) runArgs(p *project, targets []string) []string {
	args := slices.Clone(targets)
	for _, path := range a.varFiles {
		args = append(args, "--var-file", path)
	}
	for _, option := range a.vars {
		args = append(args, "--var", p.mask(option))
	}
	return args
}

// streamEvents goes on whatever becomes of the stream, so that a reader who leaves does not cut the run short.
func (a *app) streamEvents(events []event.Event) {
	for _, e := range events {
		_ = a.out.JSONLine(e)
	}
	_ = a.out.Flush()
}

func (a *app) printResult(p *project, summary *event.Summary) {
	if len(summary.Failures)+len(summary.Handovers)+len(summary.Questions) > 0 {
		a.err.Printf("\n")
	}
	for _, failure := range summary.Failures {
		a.err.Failure(p.place, failure)
	}
	_ = a.err.Flush()
	for _, handover := range summary.Handovers {
		a.out.Handover(p.place, handover)
	}
	if a.out.Copies(p.place, summary.Copies) {
		a.out.Printf("\n")
	}
	a.out.Summary(summary.Run)
}

func statusOf(status ledger.RunStatus) exitStatus {
	switch status {
	case ledger.RunPassed:
		return exitPassed
	case ledger.RunWaiting:
		return exitWaiting
	}
	return exitFailed
}
