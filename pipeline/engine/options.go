// Package engine carries out a run.
//
// One loop owns the run's state and does no I/O. It hands tasks to workers, and each task
// comes back as a reply that the loop applies. A first run, a round, a resumed case and a plan
// all take this one path: a round only changes a stage's recipe, and freshness does the rest.
package engine

import (
	"context"

	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
	"baton/stages"
)

// Options is what a run works with.
type Options struct {
	Definition *pipeline.Definition
	Ledger     *ledger.Ledger
	Runner     stages.Runner // a plan needs none
	// Mask hides secrets in the text that the engine itself records.
	Mask func(string) string
	// Watch, if set, is given the run's events in order. It may be slow.
	Watch func([]event.Event)
	// Ask, if set, puts a question to a person once nothing else can go on, and Watch has seen all so far.
	// It sets the question's Answer and Note, or leaves it unanswered.
	Ask func(ctx context.Context, question *ledger.Question) error

	// Targets limit the run to these stages and gates, what they need, and the gates that guard any of those.
	Targets []pipeline.Address
	// Force names stages, and gates whose checks, run although they are fresh.
	Force     []pipeline.Address
	Jobs      int  // at least 1
	Retry     bool // a stopped case gets its fixes and limits back
	Note      string
	Overwrite bool
	FailFast  bool
}

// Run runs what is not fresh. When ctx ends, so do the run's commands, and the run is Interrupted.
// An error means that the ledger could not be kept; all that goes wrong in the pipeline is in the summary.
func Run(ctx context.Context, options Options) (*event.Summary, error) {
	return newRun(options, false).carryOut(ctx)
}

// Plan tells what Run would do, as far as that is known without starting a command, and changes nothing.
func Plan(ctx context.Context, options Options) (*event.Summary, error) {
	return newRun(options, true).carryOut(ctx)
}
