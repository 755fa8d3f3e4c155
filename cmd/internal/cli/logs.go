package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"baton/pipeline/ledger"
)

// followPause is how long --follow waits before it looks for more.
const followPause = 100 * time.Millisecond

// logRecord is what logs prints with --json. The log itself may be of any size and need not be text.
type logRecord struct {
	Path    string          `json:"path,omitempty"`
	Attempt *ledger.Attempt `json:"attempt"`
}

func (a *app) logsCommand() *cobra.Command {
	var choice attemptChoice
	var follow bool
	cmd := &cobra.Command{
		Use:     "logs STAGE|GATE.CHECK|GATE.FIX",
		Short:   "Print the log of a stage, a check or a fix that acts on the world",
		Long:    "Print the log of the attempt that is running, or else of the one behind the latest result or failure.",
		Example: "  baton logs edit\n  baton logs edit --round 0\n  baton logs 'clip[inbox/a.mp4].edit'\n  baton logs review.tests --follow",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch choice.inRound = cmd.Flags().Changed("round"); {
			case choice.round < 0:
				return usagef("--round takes a round's number, or 0 for before any fix")
			case cmd.Flags().Changed("try") && choice.try < 1:
				return usagef("--try counts from 1")
			case choice.gate != "" && !choice.inRound:
				return usagef("--gate says whose round is meant; add --round N")
			case follow && a.json:
				return usagef("--json tells where the log lies and does not print it; leave out --follow")
			}
			return a.withProject(toInspect, func(p *project) error { return a.logs(cmd.Context(), p, args[0], choice, follow) })
		},
	}
	cmd.Flags().Int64Var(&choice.run, "run", 0, "look at run `N` and not the latest")
	cmd.Flags().IntVar(&choice.round, "round", 0, "take the attempt of round `N`, or with 0 the one before any fix")
	cmd.Flags().StringVar(&choice.gate, "gate", "", "with --round, the `gate` whose round it is")
	cmd.Flags().IntVar(&choice.try, "try", 0, "take try `N` of a stage that has a retry block")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the attempt ends")
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) logs(ctx context.Context, p *project, given string, choice attemptChoice, follow bool) error {
	name, err := p.resolveOne(given, aStage, aCheck, aFix)
	if err != nil {
		return err
	}
	attempt, err := p.chooseAttempt(name, choice)
	if err != nil {
		return err
	}
	if attempt.Log == "" {
		return fmt.Errorf("the log of %s from run %d has been collected", name.address(), attempt.Run)
	}
	log := &logReader{ctx: ctx, path: filepath.Join(p.stateDir, attempt.Log)}
	defer log.close()
	if a.json {
		record := logRecord{Attempt: attempt}
		if _, err := os.Stat(log.path); err == nil {
			record.Path = log.path
		}
		return a.out.JSON(record)
	}
	if follow {
		log.growing = func() (bool, error) { return p.isRunning(attempt.ID) }
	}
	if err := a.out.Stream(log); err != nil {
		return err
	}
	if log.file == nil {
		a.err.Printf("%s has printed nothing in this attempt.\n", name.address())
	}
	return nil
}

// isRunning goes by the run too, since an attempt whose run was killed still stands in the ledger as running.
func (p *project) isRunning(id int64) (bool, error) {
	attempt, err := p.ledger.Attempt(id)
	if err != nil || attempt.Ending != ledger.Running {
		return false, err
	}
	run, err := p.ledger.Run(attempt.Run)
	return err == nil && run.Status == ledger.RunRunning, err
}

// logReader reads a log that does not exist until its command prints, and that may still grow.
type logReader struct {
	ctx     context.Context
	path    string
	file    *os.File
	growing func() (bool, error) // nil once it is known not to
}

func (r *logReader) Read(buffer []byte) (int, error) {
	for r.ctx.Err() == nil {
		n, err := r.readPresent(buffer)
		if !errors.Is(err, io.EOF) || r.growing == nil {
			return n, err
		}
		switch growing, err := r.growing(); {
		case err != nil:
			return 0, err
		case growing:
			time.Sleep(followPause)
		default:
			r.growing = nil // and read once more, for what came just before the end
		}
	}
	return 0, context.Cause(r.ctx)
}

func (r *logReader) readPresent(buffer []byte) (n int, err error) {
	if r.file == nil {
		if r.file, err = os.Open(r.path); errors.Is(err, fs.ErrNotExist) {
			return 0, io.EOF
		} else if err != nil {
			return 0, fmt.Errorf("cannot read the log: %w", err)
		}
	}
	return r.file.Read(buffer)
}

func (r *logReader) close() {
	if r.file != nil {
		r.file.Close()
	}
}
