package hclspec

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/values"
	"baton/stages"
	"baton/stages/script"
)

// evaluator is the pipeline.Evaluator of one expansion. Nothing in it changes once that is made.
type evaluator struct {
	top    *program
	scopes map[string]*scope // by the address of the module instance
	// final is the expansion, when no result can change it.
	final *pipeline.Expansion
}

// find gives the instance at an address, and its block.
func (e *evaluator) find(kind pipeline.Kind, addr pipeline.Address) (instance, *repeater, error) {
	if s := e.scopes[addr.Module]; s != nil && addr.Kind == kind {
		at, block := instance{scope: s, key: addr.Key}, s.blocks[kind][addr.Name]
		if block != nil && block.repeated {
			at.set = s.sets[block.forEach]
		}
		if block != nil && (at.set == nil && at.key == "" || at.set != nil && hasKey(at.set.values, at.key)) {
			return at, block, nil
		}
	}
	return instance{}, nil, fmt.Errorf("the pipeline has no %s at %s", kind, addr)
}

func (e *evaluator) Do(ctx context.Context, applied pipeline.AppliedFix, world pipeline.World) (*pipeline.Task, error) {
	at, gate, err := e.find(pipeline.KindGate, applied.Gate)
	if err != nil {
		return nil, err
	}
	fix := gate.asGate.fixes[applied.Fix]
	if fix == nil || !fix.decl.Do {
		return nil, fmt.Errorf("%s has no fix %q that acts on the world", applied.Gate, applied.Fix)
	}
	ev := at.newEvaluation(ctx, world)
	ev.checks = applied.Values
	task := ev.task(fix.work, nil)
	if ev.failed() {
		return nil, ev.err()
	}
	return &task, nil
}

func (e *evaluator) When(ctx context.Context, addr pipeline.Address, world pipeline.World) (bool, error) {
	kind := pipeline.KindStage
	if addr.Kind == pipeline.KindGate {
		kind = addr.Kind
	}
	at, block, err := e.find(kind, addr)
	if err != nil {
		return false, err
	}
	if block.when == nil {
		return true, nil
	}
	ev := at.newEvaluation(ctx, world)
	return ev.required(block.when).RawEquals(cty.True), ev.err()
}

func (e *evaluator) Stage(ctx context.Context, addr pipeline.Address, applied []pipeline.AppliedFix, world pipeline.World) (*pipeline.StageTask, error) {
	at, block, err := e.find(pipeline.KindStage, addr)
	if err != nil {
		return nil, err
	}
	ev, stage := at.newEvaluation(ctx, world), block.asStage
	ev.enter(stage)
	if !stage.paramsFirst {
		if ev.layInputs(); ev.failed() {
			return nil, ev.err()
		}
	}
	replacement, err := e.applyFixes(ev, applied)
	if err != nil {
		return nil, err
	}
	if stage.paramsFirst {
		if ev.layInputs(); ev.failed() {
			return nil, ev.err()
		}
	}
	task := &pipeline.StageTask{Task: ev.task(stage.work, replacement.work), Retry: ev.settings(stage.body).retry(), Params: map[string]string{}}
	if ev.failed() {
		return nil, ev.err()
	}
	task.Inputs = ev.laid
	for i, input := range task.Inputs {
		if slices.Contains(replacement.ignore, input.Name) && input.Read != stages.ReadExpression {
			task.Inputs[i].Read = stages.ReadWaived
		}
	}
	for i, promised := range ev.promises {
		if output := stage.outputList[i]; !promised.value.IsKnown() {
			return nil, fmt.Errorf("%s: the path of %s depends on a variable that has no value", sourceOf(output.at), output.ref)
		}
		promised.Publish = e.top.spellCopy(promised.Publish)
		task.Outputs = append(task.Outputs, promised.TaskOutput)
	}
	for name, value := range ev.params.AsValueMap() {
		task.Params[name] = values.HCL(value)
	}
	return task, nil
}

// applyFixes works out the params, and gives the last fix that has a command, or a fix with nothing in it.
func (e *evaluator) applyFixes(ev *evaluation, applied []pipeline.AppliedFix) (*fixBlock, error) {
	replacement, replacer := &fixBlock{}, instance{}
	ev.params = ev.defaultParams()
	for _, a := range applied {
		sender, gate, err := e.find(pipeline.KindGate, a.Gate)
		if err != nil {
			return nil, err
		}
		fix := gate.asGate.fixes[a.Fix]
		if fix == nil || fix.owner.stage != ev.stage {
			return nil, fmt.Errorf("%s has no fix %q for %s", a.Gate, a.Fix, ev.address(ev.stage.repeater))
		}
		ev.checks, ev.sender = a.Values, sender
		ev.applySet(fix)
		if fix.run != nil {
			replacement, replacer = fix, sender
		}
	}
	ev.sender = replacer
	return replacement, ev.err()
}

// checkOf starts the evaluation of a check.
func (e *evaluator) checkOf(ctx context.Context, addr pipeline.Address, name string, world pipeline.World) (*evaluation, *checkBlock, error) {
	at, gate, err := e.find(pipeline.KindGate, addr)
	if err != nil {
		return nil, nil, err
	}
	if check := gate.asGate.checks[name]; check != nil {
		return at.newEvaluation(ctx, world), check, nil
	}
	return nil, nil, fmt.Errorf("%s has no check %q", addr, name)
}

func (e *evaluator) Check(ctx context.Context, gate pipeline.Address, name string, world pipeline.World) (*pipeline.CheckTask, error) {
	ev, check, err := e.checkOf(ctx, gate, name, world)
	if err != nil {
		return nil, err
	}
	task := &pipeline.CheckTask{}
	switch {
	case check.when != nil && !ev.required(check.when).RawEquals(cty.True):
		task.Skip = true
	case check.run != nil:
		task.Task = ev.checkTask(check)
	case check.approve != nil:
		task.Question, task.Show = strings.Join(textsOf(ev.required(check.approve)), ""), ev.shown(check)
	}
	if ev.failed() {
		return nil, ev.err()
	}
	return task, nil
}

func (ev *evaluation) checkTask(check *checkBlock) *pipeline.Task {
	task := ev.task(check.work, nil)
	for _, member := range ev.laidFor(check) {
		ref := *member.From
		if _, ok := ev.world.Output(ref); ok {
			task.Inputs = append(task.Inputs, pipeline.TaskInput{Name: ref.String(), Source: check.decl.Source, Members: []pipeline.Member{member}, Read: stages.ReadWaived})
		} else if passes(task, member.At) {
			ev.skipped(check.run.at, ref)
		}
	}
	if check.reports {
		task.Outputs = []pipeline.TaskOutput{{Output: stages.Output{Name: "report", At: reportPath, AllowEmpty: true, Report: true}}}
	}
	return &task
}

// laidFor lists the outputs that a check's command may be given, each with its place.
func (ev *evaluation) laidFor(check *checkBlock) (members []pipeline.Member) {
	probe, seen := ev.aside(ev.instance), map[string]bool{}
	for _, a := range check.laying {
		held := a.held()
		for _, member := range probe.membersOf(a) {
			if declared := (pipeline.OutputRef{Stage: member.From.Stage.Block(), Output: member.From.Output}); !seen[member.At] && slices.Contains(held, declared) {
				seen[member.At], members = true, append(members, member)
			}
		}
	}
	return members
}

// passes reports whether a path reaches the command, and does not just stand in a branch that was not taken.
func passes(task pipeline.Task, path string) bool {
	holds := func(text string) bool { return strings.Contains(text, path) }
	for _, value := range task.Env {
		if holds(value) {
			return true
		}
	}
	return slices.ContainsFunc(task.Command.Argv, holds) ||
		slices.ContainsFunc(task.Command.Values, func(value script.Value) bool { return slices.ContainsFunc(value.Words, holds) })
}

// shown gives what an approval shows. Of the default, what was skipped is left out.
func (ev *evaluation) shown(check *checkBlock) []pipeline.OutputRef {
	var refs []pipeline.OutputRef
	if check.show == nil {
		refs = ev.aside(ev.instance).guardedOutputs(check.owner.gate)
	} else {
		refs = ev.outputsIn(check.show, ev.value(check.show))
	}
	return slices.DeleteFunc(refs, func(ref pipeline.OutputRef) bool {
		_, ok := ev.world.Output(ref)
		if !ok && check.show != nil {
			ev.skipped(check.show.Range(), ref)
		}
		return !ok
	})
}

func (e *evaluator) Observe(ctx context.Context, gate pipeline.Address, name, stdout string, world pipeline.World) (*pipeline.Observation, error) {
	ev, check, err := e.checkOf(ctx, gate, name, world)
	if err != nil {
		return nil, err
	}
	ev.stdout = cty.StringVal(strings.TrimRight(strings.ToValidUTF8(stdout, "\uFFFD"), "\r\n"))
	observation := &pipeline.Observation{Value: floatOf(ev.required(check.value)), Limits: ev.limitsOf(check)}
	if assert := ev.required(check.assert); isSet(assert) {
		observation.Assert = new(assert.True())
		if assert.False() {
			observation.Message = strings.Join(textsOf(ev.value(check.message)), "")
		}
	}
	if findings := ev.required(check.findings); isSet(findings) {
		observation.Findings = values.Findings(findings)
	}
	if ev.failed() {
		return nil, ev.err()
	}
	return observation, nil
}
