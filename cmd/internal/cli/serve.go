package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"baton/pipeline/schedule"
)

// mendPause is how often serve looks at a pipeline that has never loaded.
const mendPause = time.Second

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve [DIR...]",
		Short:   "Run several pipelines' schedules",
		Long:    "Run the schedules of the pipelines in these folders, side by side. One that fails, or whose definition is wrong, does not stop the others.",
		Example: "  baton serve nightly deploy-watch",
	}
	flags := &runFlags{}
	addJobsFlag(cmd, flags)
	a.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, dirs []string) error {
		served, err := a.served(dirs, flags)
		if err != nil {
			return err
		}
		return serve(cmd.Context(), served)
	}
	return cmd
}

// served gives each folder an app of its own, whose lines say whose they are.
func (a *app) served(dirs []string, flags *runFlags) (served []*scheduled, err error) {
	if len(dirs) == 0 {
		return []*scheduled{{app: a, flags: flags}}, nil
	}
	if a.dir != "" {
		return nil, usagef("serve takes its folders as arguments or one with -C, not both")
	}
	var seen []os.FileInfo
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err == nil { // loading reports the others
			if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				return nil, usagef("%s is named twice; name each folder once", dir)
			}
			seen = append(seen, info)
		}
		own := *a
		own.dir, own.vars, own.out, own.err = dir, slices.Clone(a.vars), a.out.Labelled(dir), a.err.Labelled(dir)
		if a.json {
			own.out = a.out.Tagged(dir)
		}
		served = append(served, &scheduled{app: &own, flags: flags})
	}
	return served, nil
}

// serve ends when every loop has. If no definition loads, it does not begin.
func serve(ctx context.Context, served []*scheduled) error {
	good := 0
	for _, s := range served {
		if s.begin() {
			good++
		}
	}
	if good == 0 {
		return exitWrong
	}
	errs := make([]error, len(served))
	var loops sync.WaitGroup
	for i, s := range served {
		loops.Go(func() { errs[i] = s.serve(ctx) })
	}
	loops.Wait()
	return cmp.Or(errs...)
}

func (s *scheduled) serve(ctx context.Context) error {
	defer s.flush()
	if s.project == nil {
		s.warnf("this pipeline's schedule starts once this is mended")
		s.flush()
	}
	for tried := time.Now(); s.project == nil; {
		if (schedule.SystemClock{}).Sleep(ctx, mendPause); ctx.Err() != nil {
			return exitFailed
		}
		if s.Edited() || time.Since(tried) >= schedule.ReloadPause {
			tried = time.Now()
			s.begin()
		}
	}
	err := s.loop(ctx)
	if err == nil || errors.Is(err, exitFailed) || ctx.Err() != nil {
		return err
	}
	s.printError(err)
	return exitFailed
}
