package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
	"baton/contracts"
	"baton/pipeline"
	"baton/pipeline/ledger"
	"baton/pipeline/schedule"
	"baton/stages"
)

// overrides are the options of loop that stand in for parts of the schedule block.
type overrides struct {
	every       time.Duration
	cron, until string
	paced       bool
	times       int
}

func (a *app) loopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "loop [TARGET...]",
		Short:   "Run the schedule in the foreground",
		Long:    "Run the pipeline again and again, as its schedule says. The definition is read afresh for each run.",
		Example: "  baton loop\n  baton loop --every 5m --until healthy\n  baton loop --cron '0 2 * * *'\n  baton loop --paced --times 20",
	}
	flags := a.addRunFlags(cmd)
	addWorkFlags(cmd, flags)
	var o overrides
	every := cmd.Flags().String("every", "", "run at this `interval`, such as 90s or 1h")
	cmd.Flags().StringVar(&o.cron, "cron", "", "run at these `times`: minute, hour, day of the month, month, day of the week")
	cmd.Flags().BoolVar(&o.paced, "paced", false, "let each run choose the next with wake_in")
	cmd.Flags().StringVar(&o.until, "until", "", "end when this `gate` passes")
	cmd.Flags().IntVar(&o.times, "times", 0, "end after `N` runs")
	cmd.RunE = func(cmd *cobra.Command, targets []string) error {
		if err := o.check(cmd.Flags().Changed, *every); err != nil {
			return err
		}
		s := &scheduled{app: a, flags: flags, targets: targets, overrides: o}
		if !s.begin() {
			return exitWrong
		}
		return s.loop(cmd.Context())
	}
	return cmd
}

// check refuses what is wrong whatever the definition says, and reads the interval.
func (o *overrides) check(given func(flag string) bool, every string) error {
	var ok bool
	switch o.every, ok = stages.ParseDuration(every); {
	case given("every") && given("cron"), o.paced && (given("every") || given("cron")):
		return usagef("a loop has one of --every, --cron and --paced; keep one")
	case given("every") && (!ok || o.every <= 0):
		return usagef("--every takes a duration above zero, such as 90s, 2h or 1d")
	case given("times") && o.times < 1:
		return usagef("--times takes a number of runs from 1 up")
	case given("cron") && o.cron == "":
		return usagef("--cron takes five fields, such as '30 2 * * *'")
	case given("until") && o.until == "":
		return usagef("--until takes the name of a gate")
	}
	if err := schedule.Check(pipeline.Schedule{Cron: o.cron}); err != nil {
		return usageError(err.Error())
	}
	return nil
}

// apply gives the project's schedule with the overrides in it.
func (o overrides) apply(p *project) (pipeline.Schedule, error) {
	s := *cmp.Or(p.def.Schedule, &pipeline.Schedule{})
	switch {
	case o.cron != "":
		s.Cron, s.Every, s.Paced = o.cron, 0, nil
	case o.every > 0:
		s.Cron, s.Every, s.Paced, s.CatchUp = "", o.every, nil, pipeline.CatchUpLatest
	case o.paced:
		s.Cron, s.Every, s.Paced = "", 0, cmp.Or(s.Paced, &pipeline.Paced{Min: schedule.DefaultPaceMin, Max: schedule.DefaultPaceMax})
	case p.def.Schedule == nil:
		return s, usagef(`pipeline %s has no schedule; add one, such as schedule { every = "1h" }, or give baton loop --every, --cron or --paced`, p.def.Name)
	}
	s.Times = cmp.Or(o.times, s.Times)
	if o.until != "" {
		gate, err := p.resolve(o.until, aGate)
		if err != nil {
			return s, err
		}
		if p.lacksKey(gate.block) {
			return s, usagef("--until takes one gate, and %s has many instances; write %s", gate.block, term.Quote(p.template(gate)))
		}
		s.Until = &gate.block
	}
	return s, nil
}

// loop runs a schedule that has begun, to its end.
func (s *scheduled) loop(ctx context.Context) (err error) {
	if s.ledger, err = ledger.Open(s.project.stateDir); err != nil {
		return err
	}
	result, err := schedule.Loop(ctx, schedule.Options{
		Pipeline: s, Schedule: s.schedule, Ledger: s.ledger, Name: s.project.def.Name, Identity: s.identity(),
		Clock: schedule.SystemClock{}, Watch: s.show,
	})
	if err = cmp.Or(err, s.ledger.Close()); err == nil && !result.Passed() {
		return exitFailed
	}
	return err
}

// identity tells apart the loops that share a state folder. It holds what the command line says and
// nothing that the definition does, so that an edit does not make a loop a stranger to its own record.
func (s *scheduled) identity() contracts.Digest {
	dir, _ := filepath.Rel(s.project.stateDir, s.project.place.Dir) // both are absolute
	fields := slices.Concat(s.targets, s.vars, s.varFiles)
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		if strings.HasPrefix(entry, "BATON_VAR_") {
			fields = append(fields, entry)
		}
	}
	return contracts.DigestOfFields(append(fields, dir, s.cron, s.every.String(), strconv.FormatBool(s.paced))...)
}

func (s *scheduled) show(e schedule.Event) {
	switch {
	case s.json:
		_ = s.out.JSONLine(e)
	case e.Type == schedule.Ended:
		s.out.Loop(e)
	default:
		s.err.Loop(e)
	}
	s.flush()
}
