package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
	"baton/contracts"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

// pathRecord is what path prints with --json.
type pathRecord struct {
	Output  string           `json:"output"`
	Path    string           `json:"path"`
	Digest  contracts.Digest `json:"digest"`
	Size    int64            `json:"size"`
	Run     int64            `json:"run"`
	Attempt int64            `json:"attempt"`
	// Unpassed are the gates with a say over it that did not pass in that run.
	Unpassed []string `json:"unpassed_gates"`
}

func (a *app) pathCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "path STAGE.OUTPUT",
		Short:   "Print where an output's latest result lies",
		Example: `  mpv "$(baton path edit.cut)"`,
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withProject(toInspect, func(p *project) error { return a.path(cmd.Context(), p, args[0]) })
		},
	}
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) path(ctx context.Context, p *project, given string) error {
	name, err := p.resolveOne(given, anOutput)
	if err != nil {
		return err
	}
	record, err := p.latestResult(ctx, name)
	if err != nil {
		return err
	}
	latest, err := p.ledger.LastStep(p.def.Name, name.block.String())
	if err != nil {
		return err
	}
	if latest.Run != record.Run {
		a.warnf("this result is from run %d; %s had none in run %d (%s)", record.Run, name.block, latest.Run, latest.Status)
	}
	for _, group := range term.Fold(record.Unpassed, false, func(gate string) (string, string) { return gate, "" }) {
		gate, count := term.Sum(group, func(gate string) (string, string) { return gate, "" })
		a.warnf("%s has not passed this result", term.Join(", in ", gate, count))
	}
	if a.json {
		return a.out.JSON(record)
	}
	if a.out.Terminal() {
		a.out.Printf("%s\n", record.Path)
		return nil
	}
	_, err = fmt.Fprintln(a.out.Raw(), record.Path)
	return err
}

// latestResult finds an output in the latest run that had it, and makes sure that it is still there.
func (p *project) latestResult(ctx context.Context, name named) (*pathRecord, error) {
	step, err := p.ledger.LastResult(p.def.Name, name.block.String())
	if err != nil {
		return nil, orElse(err, "%s has no result yet; make it with %s", name.block, p.place.Command("run", name.block.String()))
	}
	attempt, err := p.ledger.Attempt(step.Attempt)
	if err != nil {
		return nil, err
	}
	remake := p.place.Command("run", name.block.String())
	output, ok := attempt.Output(name.part)
	if !ok {
		return nil, fmt.Errorf("%s had no such output when it last ran; make it with %s", name.block, remake)
	}
	content, err := p.ledger.Store().Get(ctx, output.File(), output.Digest)
	if errors.Is(err, store.ErrLost) {
		return nil, fmt.Errorf("the result of %s is gone or was altered; make it again with %s", name.address(), remake)
	}
	if err != nil {
		return nil, err
	}
	unpassed, err := p.unpassedGates(name.block, step.Run)
	return &pathRecord{name.address(), content.Path, output.Digest, output.Size, step.Run, attempt.ID, list(unpassed)}, err
}

// unpassedGates lists the gates that guard the stage or an ancestor, or can send one back, and did not pass in the run.
func (p *project) unpassedGates(stage pipeline.Address, run int64) (unpassed []string, err error) {
	reaches := func(other pipeline.Address) bool {
		return other.Block() == stage.Block() || (other.Name != "" && p.def.Graph.IsAncestor(other.Block(), stage.Block()))
	}
	steps, err := p.ledger.Steps(run)
	if err != nil {
		return nil, err
	}
	for _, gate := range p.def.Gates {
		if !slices.ContainsFunc(gate.Guards, reaches) && !slices.ContainsFunc(gate.Fixes, func(fix *pipeline.Fix) bool { return reaches(fix.Stage) }) {
			continue
		}
		var all, own []ledger.Step
		for _, step := range steps {
			if address, _, _ := pipeline.CutAddress(step.Address); gate.Addr.Covers(address) {
				if all = append(all, step); sameItem(address, stage) {
					own = append(own, step)
				}
			}
		}
		if len(own) == 0 { // its keys are not the stage's, so any instance may have a say
			own = all
		}
		if len(own) == 0 {
			unpassed = append(unpassed, gate.Addr.String())
		}
		for _, step := range own {
			if step.Status != ledger.Passed && step.Status != ledger.Skipped {
				unpassed = append(unpassed, step.Address)
			}
		}
	}
	return unpassed, nil
}
