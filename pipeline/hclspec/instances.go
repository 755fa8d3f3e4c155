package hclspec

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
)

// instantiate lists the instances of a scope's blocks. Gates come first, since a stage needs what its fixes read.
func (x *expander) instantiate(s *scope) {
	for _, kind := range []pipeline.Kind{pipeline.KindGate, pipeline.KindStage, pipeline.KindModule} {
		for _, block := range s.blockList {
			if block.addr.Kind != kind {
				continue
			}
			var previous pipeline.Address
			for at := range x.instancesOf(s, block) {
				x.add(x.probe(at), block, pipeline.Instance{Previous: previous, Unexpanded: at.standIn()})
				if block.serial {
					previous = at.address(block)
				}
			}
		}
	}
}

func (x *expander) add(ev *evaluation, block *repeater, made pipeline.Instance) {
	// A stand-in is evaluated for its edges alone, and an instance that is switched off may well lack what it would need.
	judge := func() pipeline.Instance {
		if made.Unexpanded == nil && ev.failed() && !ev.isOff(block.when) {
			made.Unexpanded = x.fault(ev, block)
		}
		return made
	}
	switch {
	case block.asStage != nil:
		stage := x.stage(ev, block.asStage)
		stage.Instance = judge()
		x.countEdges(block, len(stage.Reads)+len(stage.After))
		x.made.Stages = append(x.made.Stages, stage)
	case block.asGate != nil:
		gate := x.gate(ev, block.asGate)
		gate.Instance = judge()
		x.countEdges(block, len(gate.Reads)+len(gate.After)+len(gate.Guards))
		x.made.Gates = append(x.made.Gates, gate)
	default:
		inner, module := ev.scopeOf(ev.instance, block.asModule), *block.asModule.decl
		module.Addr = ev.address(block)
		if inner.unexpanded == nil {
			module.Budget = x.budget(ev, inner)
		}
		made.Unexpanded = inner.unexpanded
		module.Instance = judge()
		inner.unexpanded, x.made.Modules = module.Unexpanded, append(x.made.Modules, &module)
		x.instantiate(inner)
	}
}

// maxEdges keeps a batch in which every key waits for every other from taking all the memory there is.
const maxEdges = 2_000_000

func (x *expander) countEdges(block *repeater, edges int) {
	if x.edges += edges; x.edges > maxEdges {
		x.refuse(expr.Errorf(block.written.at, "Too many instances wait for each other",
			"With %s the run goes past the limit of %d waits of one instance for another. Name one instance with [each.key], or put a single stage between the two batches.", block.addr, maxEdges)[0])
	}
}

// isOff reports whether a condition is false for this instance, whatever a run finds.
func (ev *evaluation) isOff(when *attribute) bool {
	if when == nil {
		return false
	}
	probe := ev.aside(ev.instance)
	return probe.value(when).RawEquals(cty.False) && !probe.looked
}

// budget is that of a module's block, or else that of its own pipeline block.
func (x *expander) budget(ev *evaluation, inner *scope) pipeline.Budget {
	if len(inner.module.blocksOf("budget")) > 0 {
		return ev.settings(inner.module.body).budget()
	}
	own := x.probe(instance{scope: inner})
	own.diags = ev.diags
	return own.settings(inner.header).budget()
}

func (x *expander) stage(ev *evaluation, block *stageBlock) *pipeline.Stage {
	stage := *block.decl
	stage.Addr, stage.After = ev.address(block.repeater), ev.addresses(block.after...)
	ev.enter(block)
	ev.inputs = block.probed.inputs
	if block.varies {
		stage.Claim = ev.settings(block.body).claim()
	}
	taken := make([][]pipeline.OutputRef, len(block.inputList))
	for i, input := range block.inputList {
		taken[i] = ev.taken(input)
	}
	// What a for_each holds is a matter for the expressions that use each.value.
	own := slices.DeleteFunc(slices.Clone(block.compiled), func(a *attribute) bool { return a.name == "for_each" })
	for _, nested := range block.blocks {
		for _, a := range nested.settings {
			own = append(own, a)
		}
	}
	stage.Reads = distinct(slices.Concat(slices.Concat(taken...), ev.readsOf(own...), x.fixReads[stage.Addr], ev.decisive()))
	stage.Outputs = ev.outputsOf(block, taken)
	if ev.standIn() == nil {
		x.checkPlaces(ev, &stage)
	}
	return &stage
}

// outputsOf shares the block's declarations where nothing in them is the instance's own.
func (ev *evaluation) outputsOf(block *stageBlock, taken [][]pipeline.OutputRef) []pipeline.Output {
	outputs, shared := block.decl.Outputs, true
	for i, output := range block.outputList {
		if len(output.supersedes) == 0 && output.unpublished == ev.promises[i].unpublished {
			continue
		}
		if shared {
			outputs, shared = slices.Clone(outputs), false
		}
		ev.touched = nil
		for _, a := range output.draftLinks {
			ev.value(a)
		}
		drafts := refsOf(ev.touched)
		for _, input := range output.draftInputs {
			drafts = append(drafts, taken[slices.Index(block.inputList, input)]...)
		}
		outputs[i].Published, outputs[i].Supersedes = !ev.promises[i].unpublished, distinct(drafts)
	}
	return outputs
}

// checkPlaces checks where an instance's inputs, outputs and copies go.
func (x *expander) checkPlaces(ev *evaluation, made *pipeline.Stage) {
	stage := ev.stage
	if slices.ContainsFunc(stage.inputList, func(input *inputBlock) bool { return input.varies }) ||
		slices.ContainsFunc(stage.outputList, func(output *outputBlock) bool { return output.placeVaries }) {
		ev.checkLayout()
	}
	if !slices.ContainsFunc(ev.promises, func(p promise) bool { return p.Publish != "" }) || ev.isOff(stage.when) {
		return
	}
	for _, clash := range ev.checkCopies(x.published) {
		x.settleClash(ev, clash)
	}
	for i := 0; i < len(ev.promises) && ev.isFound(); i++ {
		x.foundCopies[pipeline.OutputRef{Stage: made.Addr, Output: ev.promises[i].Name}.String()] = made
	}
}

// settleClash fails the instances that files brought about, and refuses a clash that the definition alone makes.
// Neither of two wins: a newcomer that sorts first would replace the copy that the other made the night before.
func (x *expander) settleClash(ev *evaluation, clash clash) {
	earlier := x.foundCopies[clash.earlier]
	if earlier != nil && earlier.Unexpanded == nil {
		earlier.Unexpanded = &pipeline.Unexpanded{Problem: (&evaluationError{clash.Diagnostic}).Error()}
	}
	if ev.isFound() {
		return // the error stays with it, and fails it
	}
	*ev.diags = slices.DeleteFunc(*ev.diags, func(diag *hcl.Diagnostic) bool { return diag == clash.Diagnostic })
	if earlier == nil || !clash.samePath {
		x.refuse(clash.Diagnostic)
	}
}

func (x *expander) gate(ev *evaluation, block *gateBlock) *pipeline.Gate {
	gate := *block.decl
	gate.Addr, gate.Guards, gate.After = ev.address(block.repeater), ev.addresses(block.guards...), ev.addresses(block.after...)
	gate.Reads = ev.readsOf(block.when)
	gate.Checks, gate.Fixes = make([]*pipeline.Check, len(gate.Checks)), make([]*pipeline.Fix, len(gate.Fixes))
	for i, declared := range block.decl.Checks {
		gate.Checks[i] = ev.check(block, block.checks[declared.Name])
		gate.Reads = append(gate.Reads, gate.Checks[i].Reads...)
	}
	for i, declared := range block.decl.Fixes {
		fix := block.fixes[declared.Name]
		gate.Fixes[i] = x.fix(ev, block, fix)
		if declared.Do {
			gate.Reads = append(gate.Reads, ev.readsOf(fix.compiled...)...)
		}
	}
	gate.Reads = distinct(append(gate.Reads, ev.decisive()...))
	ev.settings(block.body).ofGate(&gate)
	return &gate
}

func (ev *evaluation) check(gate *gateBlock, block *checkBlock) *pipeline.Check {
	check, s, before := *block.decl, ev.settings(block.body), len(*ev.diags)
	check.Reads = ev.readsOf(block.compiled...)
	if block.guarded != nil {
		check.Reads = distinct(append(check.Reads, ev.guardedOutputs(gate)...))
	}
	var more []string
	if block.varies {
		check.Claim, check.Pending = s.claim(), s.pending()
		if check.Pending != nil {
			more = []string{fmt.Sprint(*check.Pending)}
		}
	}
	if slices.ContainsFunc(block.limits[:], func(a *attribute) bool { return a != nil && a.varies }) {
		check.Limits = ev.limitsOf(block)
	}
	check.Digest = ev.vary(check.Digest, block.variation, more...)
	if len(*ev.diags) > before && ev.isOff(block.when) {
		*ev.diags = (*ev.diags)[:before]
	}
	return &check
}

func (x *expander) fix(ev *evaluation, gate *gateBlock, block *fixBlock) *pipeline.Fix {
	fix := *block.decl
	var more []string
	if block.varies {
		ev.settings(block.body).ofFix(&fix)
		more = []string{fmt.Sprint(fix.Repeat)}
	}
	if fix.Variant = ev.vary(fix.Variant, block.variation, more...); fix.Do {
		return &fix
	}
	// The fix of a stand-in has no stage while its key is not known.
	fix.Stage = pipeline.Address{}
	ev.imitate(block.owner.stage)
	if targets := ev.addresses(block.target); len(targets) == 1 {
		fix.Stage = targets[0]
		if reads := ev.readsOf(block.compiled...); len(reads) > 0 {
			x.fixReads[fix.Stage] = append(x.fixReads[fix.Stage], reads...)
		}
	}
	ev.stage, ev.inputs, ev.promises = nil, nil, nil
	if ev.key != "" && fix.Stage.Key != "" {
		x.claimStage(ev.address(gate.repeater), gate, block, fix.Stage)
	}
	return &fix
}

// claimStage refuses a stage that two instances of one gate would send back.
func (x *expander) claimStage(sender pipeline.Address, gate *gateBlock, fix *fixBlock, stage pipeline.Address) {
	pair := [2]pipeline.Address{gate.addr, stage}
	if other, ok := x.senders[pair]; ok && other != sender {
		x.refuse(expr.Errorf(fix.rangeOf("stage"), sharedStageSummary, "Both %s and %s would send back %s. %s", other, sender, stage, sharedStageCure)[0])
	}
	x.senders[pair] = sender
}
