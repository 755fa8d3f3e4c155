package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"baton/pipeline/collect"
	"baton/pipeline/ledger"
)

func (a *app) gcCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Free space in the state folder now",
		Long: "Free what has not been used for its pipeline's keep, and results that were superseded or undone. " +
			"It is safe beside any number of runs. It also happens by itself at the end of a run.",
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.locate()
			if err != nil {
				return err
			}
			_, err = os.Stat(filepath.Join(p.stateDir, ledger.FileName))
			isState := !errors.Is(err, fs.ErrNotExist)
			return a.withProject(purpose{writes: isState && !dryRun}, func(p *project) error { return a.gc(cmd.Context(), p, isState, dryRun) })
		},
	}
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "tell what would go, and change nothing")
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) gc(ctx context.Context, p *project, isState, dryRun bool) (err error) {
	// Nothing in a folder without a ledger is baton's.
	report := collect.NewReport(dryRun)
	if isState {
		options := collect.Options{Ledger: p.ledger, Definition: p.def, Now: time.Now(), DryRun: dryRun, Waiting: func() {
			a.err.Printf("Waiting for another collection to end.\n")
			_ = a.err.Flush()
		}}
		if options.Disk, err = p.ledger.Store().Disk(); err != nil {
			return err
		}
		if report, err = collect.Collect(ctx, options); report == nil {
			return err
		}
	}
	if a.json {
		return errors.Join(err, a.out.JSON(report))
	}
	a.out.Collection(report)
	return err
}
