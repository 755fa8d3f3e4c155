package cli

import (
	"context"
	"errors"
	"os"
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
	cmd.Flags().StringArrayVar(&f.force, "force", nil, "run this `stage`, this gate's checks or this module, although it is fresh")
	cmd.Flags().BoolVar(&f.Retry, "retry", false, "give a gate that stopped its fixes and limits back")
	cmd.Flags().StringVarP(&f.Note, "message", "m", "", "with --retry, a `note` for feedback fixes")
	cmd.Flags().BoolVar(&f.Overwrite, "overwrite", false, "publish over files that baton did not write, or that were edited since")
	a.addJSONFlag(cmd)
	return f
}

// addWorkFlags adds the options that a plan has no use for.
func addWorkFlags(cmd *cobra.Command, f *runFlags) {
	addJobsFlag(cmd, f)
	cmd.Flags().BoolVar(&f.FailFast, "fail-fast", false, "stop everything at the first failure")
}

func addJobsFlag(cmd *cobra.Command, f *runFlags) {
	cmd.Flags().IntVarP(&f.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), "run up to `N` commands at once")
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
	options.Definition, options.Ledger, options.Mask = p.def, p.ledger, p.mask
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
		Long:    "Run what is not fresh. Targets limit the run to those stages, gates and modules, what they need, and the gates that guard them.",
		Example: "  baton run\n  baton run --var video=talk.mp4\n  baton run edit --force edit\n  baton run 'clip[inbox/a.mp4]'\n  baton run --retry -m 'keep the intro'",
	}
	flags := a.addRunFlags(cmd)
	addWorkFlags(cmd, flags)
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
	if !a.json && a.err.Terminal() && term.IsTerminal(os.Stdin) {
		options.Ask = newPrompt(a.err, p).ask
	}
	summary, err := a.carryOut(ctx, p, options)
	if err != nil {
		return err
	}
	if err := a.out.Flush(); err != nil && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return statusOf(summary.Status)
}

// carryOut makes one run, shows it and notifies of it, for run, loop and serve alike.
// Beside an error, the summary is that of a run that did not pass.
func (a *app) carryOut(ctx context.Context, p *project, options engine.Options) (*event.Summary, error) {
	runner := p.runner()
	options.Runner, options.Watch = runner, a.streamEvents
	if !a.json {
		options.Watch = term.NewProgress(a.err, p.place, p.def).Show
	}
	stopNotice := context.AfterFunc(ctx, announceStop)
	summary, err := engine.Run(ctx, options)
	stopNotice()
	a.closeRunner(runner)
	switch {
	case summary == nil:
		summary = p.unstarted(err.Error())
	case err != nil && summary.Status != ledger.RunInterrupted:
		summary.Status, summary.Detail = ledger.RunFailed, err.Error()
	case err == nil && !a.json:
		a.printResult(p, summary, options.Ask != nil)
	}
	_ = a.out.Flush() // a later flush reports the same error
	a.notify(ctx, p, summary)
	return summary, err
}

// unstarted stands for a run that the ledger never heard of.
func (p *project) unstarted(reason string) *event.Summary {
	return &event.Summary{Run: ledger.Run{Pipeline: p.def.Name, Status: ledger.RunFailed, Detail: reason}}
}

func (p *project) runner() *local.Runner {
	return local.New(local.Options{ProjectDir: p.def.Dir, Tools: p.def.Tools, Store: p.ledger.Store(), Vault: p.vault})
}

func (a *app) closeRunner(runner *local.Runner) {
	if err := runner.Close(); err != nil {
		a.warnf("the work folders could not be cleared: %v", err)
	}
}

// announceStop tells a person why baton does not end at once. It has a printer of its own, since progress goes on beside it.
func announceStop() {
	if screen := term.NewPrinter(os.Stderr); screen.Terminal() {
		screen.Printf("\n%s\n", term.Yellow.Of("Stopping. Press Ctrl-C again to end at once."))
		_ = screen.Flush()
	}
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

// eventRecord is an event as --json prints it: the summary's questions have their ids.
type eventRecord struct {
	event.Event
	Summary *summaryRecord `json:"summary,omitempty"`
}

type summaryRecord struct {
	*event.Summary
	Questions []questionRecord `json:"questions,omitempty"`
}

// streamEvents goes on whatever becomes of the stream, so that a reader who leaves does not cut the run short.
func (a *app) streamEvents(events []event.Event) {
	for _, e := range events {
		record := eventRecord{Event: e}
		if e.Summary != nil {
			record.Summary = &summaryRecord{e.Summary, questionRecords(e.Summary.Questions)}
		}
		_ = a.out.JSONLine(record)
	}
	_ = a.out.Flush()
}

// printResult prints what a person has to deal with. With asked, they have seen the questions' exhibits already.
func (a *app) printResult(p *project, summary *event.Summary, asked bool) {
	if len(summary.Failures)+len(summary.Handovers)+len(summary.Questions) > 0 {
		a.err.Printf("\n")
	}
	a.err.Failures(p.place, summary.ID, summary.Failures, false)
	_ = a.err.Flush()
	a.out.Handovers(p.place, summary.ID, summary.Handovers)
	if len(summary.Failures)+len(summary.Handovers) == 0 {
		a.out.Blocked(summary.Steps)
	}
	if len(summary.Questions) > term.Few {
		a.out.Questions(p.place, summary.Questions)
	} else {
		for _, question := range summary.Questions {
			a.out.Asking(&question)
			if !asked {
				a.out.Exhibits(p.place, p.ledger.Store(), &question)
			}
			a.out.Answering(p.place, &question, p.place.Rerun())
		}
	}
	if a.out.Copies(p.place, summary.Copies) {
		a.out.Printf("\n")
	}
	a.out.Summary(summary.Run)
}
