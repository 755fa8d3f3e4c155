package hclspec

import (
	"fmt"
	"slices"

	"baton/pipeline"
)

// order builds the graph, which stays nil when it has a cycle.
func (l *loader) order() {
	graph, cycles := pipeline.NewGraph(l.def.Stages, l.def.Gates)
	for _, cycle := range cycles {
		l.errorf(l.blockAt(cycle.Path[0]).written.at, "Blocks wait for each other", "Each of these waits for the next: %s. %s", cycle, l.adviseCycle(cycle.Path))
	}
	if l.def.Graph = graph; graph == nil {
		return
	}
	l.checkIrreversible()
	l.checkInquiries()
	for _, gate := range l.allGates() {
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
	return slices.ContainsFunc(l.allStages(), func(stage *stageBlock) bool {
		return stage.faulty || slices.ContainsFunc(stage.inputList, func(input *inputBlock) bool { return input.source == nil || input.source.broken })
	})
}

func (all *loading) allStages() (stages []*stageBlock) {
	for _, folder := range all.folders {
		stages = append(stages, folder.stageList...)
	}
	return stages
}

func (all *loading) allGates() (gates []*gateBlock) {
	for _, folder := range all.folders {
		gates = append(gates, folder.gateList...)
	}
	return gates
}

// blockAt finds a block by its address.
func (p *program) blockAt(addr pipeline.Address) (block *repeater) {
	for _, step := range addr.Path() {
		if block = p.blocks[step.Kind][step.Name]; block.asModule != nil {
			p = block.asModule.inside
		}
	}
	return block
}

// adviseCycle points out an edge that nobody wrote: a stage's wait for a gate.
func (l *loader) adviseCycle(path []pipeline.Address) string {
	for i, block := range path[:len(path)-1] {
		next := path[i+1]
		if block.Kind == pipeline.KindStage && next.Kind == pipeline.KindGate && !slices.Contains(l.blockAt(block).asStage.decl.After, next) {
			return fmt.Sprintf("%s waits for %s without saying so, because it lies downstream of a stage that the gate guards. "+
				"To let it run first, add after = [%s] to that gate; or merge the gates in this path into one.", block, next, block)
		}
	}
	return "Take out one of the inputs, after entries or references that link them. To send a result back to an earlier stage, give a gate a fix."
}

// checkIrreversible refuses an irreversible stage that a round could run again.
func (l *loader) checkIrreversible() {
	for _, stage := range l.allStages() {
		if !stage.decl.Irreversible {
			continue
		}
		for _, gate := range l.def.Graph.Senders(stage.decl.Addr) {
			l.errorf(stage.rangeOf("irreversible"), "A fix could repeat an irreversible stage",
				"A fix of %s reruns %s or a stage that it needs. Let that gate pass before this stage starts, and judge this one in a gate that has no fixes, or only fixes with do.", gate, stage.decl.Addr)
		}
	}
}

// addInheritedReads makes each stage and gate wait for what decides its instances.
func (l *loader) addInheritedReads() {
	for _, block := range l.blockList {
		var reads []pipeline.OutputRef
		for _, a := range l.inquiriesOf(block) {
			if a.name == "for_each" || a.looks {
				reads = append(reads, a.reads...)
			}
		}
		switch {
		case reads == nil:
		case block.asStage != nil:
			block.asStage.decl.Reads = distinct(slices.Concat(block.asStage.decl.Reads, reads))
		case block.asGate != nil:
			block.asGate.decl.Reads = distinct(slices.Concat(block.asGate.decl.Reads, reads))
		}
	}
}

// inquiriesOf lists the expressions that decide a block's instances: its for_each, and those and the vars of the modules around it.
func (p *program) inquiriesOf(block *repeater) (inquiries []*attribute) {
	if block.forEach != nil {
		inquiries = append(inquiries, block.forEach.attribute)
	}
	if p.module == nil {
		return inquiries
	}
	return slices.Concat(inquiries, p.module.arguments, p.declared.caller.inquiriesOf(p.module.repeater))
}

// checkInquiries refuses instances that a round would have to change.
func (l *loader) checkInquiries() {
	reported := map[*attribute]bool{}
	for _, folder := range l.folders {
		for _, block := range folder.blockList {
			for _, a := range folder.inquiriesOf(block) {
				for _, ref := range a.opened() {
					senders := l.def.Graph.Senders(ref.Stage)
					at := slices.IndexFunc(senders, func(gate pipeline.Address) bool {
						return block.asModule == nil && (gate == block.addr || l.def.Graph.ChecksPrecede(block.addr, gate))
					})
					if at >= 0 && !reported[a] {
						reported[a] = true
						l.errorf(a.Range(), "A round would change the instances", "%s reads %s, which a fix of %s can send back after %s has run. Judge %[5]s in a gate of its own, before this, and move the fix there.",
							a.name, ref, senders[at], block.addr, ref.Stage)
					}
				}
			}
		}
	}
}
