package hclspec

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"baton/pipeline"
)

// order builds the graph, which stays nil when it has a cycle.
func (l *loader) order() {
	graph, cycles := pipeline.NewGraph(l.def.Stages, l.def.Gates)
	for _, cycle := range cycles {
		l.errorf(l.rangeOfBlock(cycle.Path[0]), "Blocks wait for each other", "Each of these waits for the next: %s. %s", cycle, l.adviseCycle(cycle.Path))
	}
	if l.def.Graph = graph; graph == nil {
		return
	}
	for _, gate := range l.gateList {
		for _, fix := range gate.fixes {
			target := fix.decl.Stage
			reaches := func(guard pipeline.Address) bool { return guard == target || graph.IsAncestor(target, guard) }
			if fix.owner.stage != nil && !gate.faulty && len(gate.decl.Guards) > 0 && !slices.ContainsFunc(gate.decl.Guards, reaches) && !l.hasBrokenEdges() {
				l.errorf(fix.rangeOf("stage"), "The fix cannot reach the gate",
					"%s is neither guarded by %s nor an ancestor of a stage that is, so rerunning it would change nothing there. Name another stage, or add it to guards.", target, gate.decl.Addr)
			}
		}
	}
}

// hasBrokenEdges reports whether an error may have cost the graph an edge, so that what seems out of reach may not be.
func (l *loader) hasBrokenEdges() bool {
	return slices.ContainsFunc(l.stageList, func(stage *stageBlock) bool {
		return stage.faulty || slices.ContainsFunc(stage.inputList, func(input *inputBlock) bool { return input.source == nil || input.source.broken })
	})
}

func (l *loader) rangeOfBlock(block pipeline.Address) hcl.Range {
	if block.Kind == pipeline.KindGate {
		return l.gates[block.Name].at
	}
	return l.stages[block.Name].at
}

// adviseCycle points out an edge that nobody wrote: a stage's wait for a gate.
func (l *loader) adviseCycle(path []pipeline.Address) string {
	for i, block := range path[:len(path)-1] {
		next := path[i+1]
		if block.Kind == pipeline.KindStage && next.Kind == pipeline.KindGate && !slices.Contains(l.stages[block.Name].decl.After, next) {
			return fmt.Sprintf("%s waits for %s without saying so, because it lies downstream of a stage that the gate guards. "+
				"To let it run first, add after = [%s] to that gate; or merge the gates in this path into one.", block, next, block)
		}
	}
	return "Take out one of the inputs, after entries or references that link them. To send a result back to an earlier stage, give a gate a fix."
}

// checkIrreversible refuses an irreversible stage that a round could run again.
func (l *loader) checkIrreversible() {
	for _, stage := range l.stageList {
		if !stage.decl.Irreversible || l.def.Graph == nil {
			continue
		}
		for _, gate := range l.def.Graph.Senders(stage.decl.Addr) {
			l.errorf(stage.rangeOf("irreversible"), "A fix could repeat an irreversible stage",
				"A fix of %s reruns %s or a stage that it needs. Let that gate pass before this stage starts, and judge this one in a gate that has no fixes, or only fixes with do.", gate, stage.decl.Addr)
		}
	}
}
