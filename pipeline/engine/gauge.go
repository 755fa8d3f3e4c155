package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"

	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

// Gauge carries checks out just as a run does, but on any files, and records nothing.
type Gauge struct{ w *worker }

// NewGauge takes the Definition, Ledger, Runner and Mask of the options.
func NewGauge(options Options) Gauge { return Gauge{newWorker(options, true)} }

// Read carries out one check of a gate instance, with the files at the given absolute paths in place of outputs.
// An error means that the check is broken on them. A pending check is asked only once.
func (g Gauge) Read(ctx context.Context, evaluator pipeline.Evaluator, gate pipeline.Address, check *pipeline.Check,
	files map[pipeline.OutputRef]string,
) (gates.CheckResult, error) {
	view := world{evaluator: evaluator, meter: g.w.meter, stages: map[pipeline.Address]*outcome{}}
	for ref, path := range files {
		content, err := g.w.store.ScanWhole(ctx, path)
		if err != nil {
			return gates.CheckResult{}, err
		}
		if view.stages[ref.Stage] == nil {
			view.stages[ref.Stage] = &outcome{status: ledger.Reused, attempt: &ledger.Attempt{}}
		}
		o := view.stages[ref.Stage]
		o.attempt.Outputs, o.contents = append(o.attempt.Outputs, stored(ref.Output, filepath.Base(path), content)), append(o.contents, content)
	}
	var tail string
	j := &judging{addr: gate, world: view, obtain: func(ctx context.Context, d *draft, _ request) (obtained, error) {
		d.attempt.Log = "logs/" + rand.Text() + ".log"
		result, err := g.w.Runner.Run(ctx, d.attempt)
		record := &ledger.Attempt{}
		transcribe(record, d.attempt, result)
		tail = strings.TrimSpace(result.Tail)
		return obtained{attempt: record}, err
	}}
	once, result := *check, gates.CheckResult{Name: check.Name}
	once.Pending = nil
	err := g.w.carryOutCheck(ctx, j, &once, &result)
	if err != nil && tail != "" {
		err = fmt.Errorf("%w: %s", err, lastLine(tail)) // there is no log to point at
	}
	return result, err
}
