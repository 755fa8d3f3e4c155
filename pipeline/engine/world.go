package engine

import (
	"context"
	"encoding/json"

	"baton/contracts"
	"baton/gates"
	"baton/gates/measure"
	"baton/pipeline"
)

// world is the results that a node may read, as they stood when its task was made.
type world struct {
	evaluator pipeline.Evaluator
	meter     *measure.Meter
	stages    map[pipeline.Address]*outcome
}

func (r *run) worldOf(n *node) world {
	view := world{evaluator: r.evaluator, meter: r.meter, stages: make(map[pipeline.Address]*outcome, len(n.in))}
	for _, e := range n.in {
		if e.kind == needs && e.node.role == stageRole {
			view.stages[e.node.addr] = e.node.outcome
			if n.role == stageRole && n.stage.Always && e.node.withheldFrom(n) {
				delete(view.stages, e.node.addr)
			}
		}
	}
	return view
}

func (w world) content(ref pipeline.OutputRef) (contracts.Content, bool) {
	_, content, ok := w.stages[ref.Stage].output(ref.Output)
	return content, ok
}

func (w world) judged(ref pipeline.OutputRef) (gates.Judged, bool) {
	stored, _, ok := w.stages[ref.Stage].output(ref.Output)
	return gates.Judged{Stage: ref.Stage.String(), Stored: stored}, ok
}

// Output implements pipeline.World.
func (w world) Output(ref pipeline.OutputRef) (string, bool) {
	content, ok := w.content(ref)
	return content.Path, ok
}

// Settled implements pipeline.PartialWorld.
func (w world) Settled(stage pipeline.Address) bool { return w.stages[stage] != nil }

// Measure implements pipeline.World.
func (w world) Measure(ctx context.Context, name string, files []measure.File, fields []string) (json.RawMessage, error) {
	return w.meter.Take(ctx, name, files, fields)
}
