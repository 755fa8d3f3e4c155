package hclspec

import (
	"maps"
	"slices"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/suggest"
)

// checkHandoffs holds the definition to the contracts that need no run.
func (l *loader) checkHandoffs() {
	byStage, looked := map[pipeline.OutputRef]bool{}, map[pipeline.OutputRef]bool{}
	successors := map[pipeline.OutputRef][]*outputBlock{}
	for _, stage := range l.allStages() {
		for _, ref := range stage.decl.Reads {
			looked[ref] = true // a condition or a fix only looks at it, as a check does
		}
		for _, a := range stage.takers() {
			for _, ref := range a.reads {
				byStage[ref] = true
			}
		}
		for _, output := range stage.outputList {
			for _, draft := range output.supersedes {
				if !stage.off {
					successors[draft] = append(successors[draft], output)
				}
			}
		}
	}
	for _, gate := range l.allGates() {
		for _, ref := range gate.decl.Reads {
			looked[ref] = true
		}
	}
	for _, folder := range l.folders {
		folder.excuse(folder.refused...)
	}
	for _, stage := range l.allStages() {
		for _, output := range stage.outputList {
			switch {
			case byStage[output.ref] || output.has("publish") || output.faulty || output.excused:
			case len(output.supersedes) > 0:
				l.errorf(output.at, "Nothing takes the corrected output", "%s supersedes %s, but no stage takes it and it is not published, so its corrections would be lost. Write from = %s in the stage that needs it, or add publish.",
					output.ref, output.supersedes[0], output.ref)
			case !looked[output.ref]:
				l.errorf(output.at, "Nothing takes this output", "No stage takes %s, no check reads it and it is not published. Take it with input %q { from = %s }, check it, add publish = %q, or remove it.",
					output.ref, output.name, output.ref, "out/"+output.name+output.extension())
			}
		}
		if l.def.Graph != nil && len(successors) > 0 && !stage.off {
			l.checkDrafts(stage, successors)
		}
	}
}

// takers are the expressions through which results go into the stage's work.
func (s *stageBlock) takers() []*attribute {
	takers := slices.DeleteFunc(slices.Clone(s.compiled), func(a *attribute) bool { return a == s.when || a.name == "for_each" && !a.looks })
	for _, input := range s.inputList {
		takers = append(takers, input.compiled...)
	}
	return takers
}

// excuse notes the outputs that refused text names, so that one error is not also reported as an output that nothing takes.
func (l *loader) excuse(refs ...expr.Ref) {
	for _, ref := range refs {
		blocks := l.blocks[pipeline.Kind(ref.Root)]
		if len(l.diags) > maxHints {
			return
		}
		block := blocks[ref.Name]
		if block == nil {
			block = blocks[suggest.Closest(ref.Name, slices.Collect(maps.Keys(blocks)))]
		}
		if block != nil {
			block.excuse(ref.Field)
		}
	}
}

// excuse excuses the output of that name, or with none such all of them.
func (r *repeater) excuse(field string) {
	if stage := r.asStage; stage != nil {
		for name, output := range stage.outputs {
			output.excused = output.excused || name == field || stage.outputs[field] == nil
		}
	}
	if r.asModule != nil {
		for _, inner := range r.asModule.inside.blockList {
			inner.excuse(field)
		}
	}
}

// checkDrafts refuses a stage that takes a draft which has been superseded.
func (l *loader) checkDrafts(stage *stageBlock, successors map[pipeline.OutputRef][]*outputBlock) {
	for _, a := range stage.takers() {
		taken, open := a.reads, false
		for _, input := range stage.inputList {
			if input.source == a && input.kind == "from" {
				taken, open = input.taken, input.open
			}
		}
		for _, draft := range taken {
			newer := l.newest(stage, draft, successors)
			// While a choice between the two is open, the draft may be for when there is no correction.
			if newer == draft || open && slices.Contains(taken, newer) {
				continue
			}
			cure := "Write from = " + newer.String() + "."
			if len(a.passed) > 0 {
				cure = "Hand it " + newer.String() + " in its place."
			} else if a.name != "from" {
				cure = "Read " + newer.String() + " in its place."
			}
			l.errorf(a.Range(), "This stage takes a superseded draft", "%s takes %s, which %s supersedes, so the corrections of %s would be lost. %s", stage.decl.Addr, draft, newer, newer.Stage, cure)
		}
	}
}

// newest follows the outputs that supersede a draft, as far as the stage could take them.
func (l *loader) newest(stage *stageBlock, draft pipeline.OutputRef, successors map[pipeline.OutputRef][]*outputBlock) pipeline.OutputRef {
	for seen := map[pipeline.OutputRef]bool{}; ; {
		seen[draft] = true
		at := slices.IndexFunc(successors[draft], func(next *outputBlock) bool {
			return !seen[next.ref] && next.ref.Stage != stage.decl.Addr && !l.def.Graph.IsAncestor(stage.decl.Addr, next.ref.Stage)
		})
		if at < 0 {
			return draft
		}
		draft = successors[draft][at].ref
	}
}
