package hclspec

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/values"
	"baton/stages"
	"baton/stages/script"
)

// program is a loaded definition's pipeline.Evaluator. Nothing in it changes after the load.
type program struct {
	declared      *pipeline.Definition
	dir, stateDir string
	environ       map[string]string
	allowUnset    bool
	now           time.Time
	scheduledAt   time.Time // in the schedule's timezone
	variables     map[string]*variable
	locals        map[string]*local
	literals      map[string]bool // the strings that locals spell out
	shared        pipeline.Task   // what the pipeline block gives every command
	stages        map[string]*stageBlock
	gates         map[string]*gateBlock
}

// blockOf finds the block that an instance belongs to.
func blockOf[B any](blocks map[string]*B, kind pipeline.Kind, instance pipeline.Address) (*B, error) {
	if block := blocks[instance.Name]; block != nil && instance == (pipeline.Address{Kind: kind, Name: instance.Name}) {
		return block, nil
	}
	return nil, fmt.Errorf("the pipeline has no %s at %s", kind, instance)
}

func (p *program) Expand(ctx context.Context, _ pipeline.PartialWorld) (*pipeline.Expansion, error) {
	expansion := &pipeline.Expansion{Gates: p.declared.Gates, Evaluator: p}
	ev := p.newEvaluation(ctx, nil)
	for _, block := range p.declared.Stages {
		instance := *block
		instance.Reads = distinct(ev.edges(p.stages[block.Addr.Name]))
		expansion.Stages = append(expansion.Stages, &instance)
	}
	return expansion, ev.err()
}

func (p *program) Do(ctx context.Context, applied pipeline.AppliedFix, world pipeline.World) (*pipeline.Task, error) {
	gate, err := blockOf(p.gates, pipeline.KindGate, applied.Gate)
	if err != nil {
		return nil, err
	}
	fix := gate.fixes[applied.Fix]
	if fix == nil || !fix.decl.Do {
		return nil, fmt.Errorf("%s has no fix %q that acts on the world", applied.Gate, applied.Fix)
	}
	ev := p.newEvaluation(ctx, world)
	ev.checks = applied.Values
	task := ev.task(fix.work, nil)
	if ev.failed() {
		return nil, ev.err()
	}
	return &task, nil
}

// edges gives the outputs that an instance uses. A from counts for what it evaluates to, unless only a run can tell.
func (ev *evaluation) edges(stage *stageBlock) []pipeline.OutputRef {
	var reads []pipeline.OutputRef
	for _, input := range stage.inputList {
		if from := input.source; input.kind == "from" && !input.open {
			reads = append(reads, ev.outputsIn(from, ev.value(from))...)
		} else {
			reads = append(reads, from.reads...)
		}
	}
	reads = append(reads, readsOf(stage.body)...)
	for _, fix := range stage.fixes {
		reads = append(reads, readsOf(fix.body)...)
	}
	return reads
}

func (p *program) When(ctx context.Context, instance pipeline.Address, world pipeline.World) (bool, error) {
	var when *attribute
	if gate, err := blockOf(p.gates, pipeline.KindGate, instance); err == nil {
		when = gate.when
	} else if stage, err := blockOf(p.stages, pipeline.KindStage, instance); err == nil {
		when = stage.when
	} else {
		return false, err
	}
	if when == nil {
		return true, nil
	}
	ev := p.newEvaluation(ctx, world)
	return ev.required(when).RawEquals(cty.True), ev.err()
}

func (p *program) Stage(ctx context.Context, instance pipeline.Address, applied []pipeline.AppliedFix, world pipeline.World) (*pipeline.StageTask, error) {
	stage, err := blockOf(p.stages, pipeline.KindStage, instance)
	if err != nil {
		return nil, err
	}
	ev := p.newEvaluation(ctx, world)
	ev.stage = stage
	if !stage.paramsFirst {
		if ev.layInputs(); ev.failed() {
			return nil, ev.err()
		}
	}
	replacement, err := ev.applyFixes(applied)
	if err != nil {
		return nil, err
	}
	if stage.paramsFirst {
		if ev.layInputs(); ev.failed() {
			return nil, ev.err()
		}
	}
	task := &pipeline.StageTask{Task: ev.task(stage.work, replacement.work), Retry: stage.retry, Params: map[string]string{}}
	if ev.failed() {
		return nil, ev.err()
	}
	task.Inputs = ev.laid
	for i, input := range task.Inputs {
		if slices.Contains(replacement.ignore, input.Name) && input.Read != stages.ReadExpression {
			task.Inputs[i].Read = stages.ReadWaived
		}
	}
	for _, output := range stage.outputList {
		if !output.value.IsKnown() {
			return nil, fmt.Errorf("%s: the path of %s depends on a variable that has no value", sourceOf(output.at), output.ref)
		}
		task.Outputs = append(task.Outputs, output.task)
	}
	for name, value := range ev.params.AsValueMap() {
		task.Params[name] = values.HCL(value)
	}
	return task, nil
}

// applyFixes works out the params, and gives the last fix that has a command, or a fix with nothing in it.
func (ev *evaluation) applyFixes(applied []pipeline.AppliedFix) (*fixBlock, error) {
	replacement := &fixBlock{}
	ev.params = ev.defaultParams()
	for _, a := range applied {
		gate, err := blockOf(ev.gates, pipeline.KindGate, a.Gate)
		if err != nil {
			return nil, err
		}
		fix := gate.fixes[a.Fix]
		if fix == nil || fix.owner.stage != ev.stage {
			return nil, fmt.Errorf("%s has no fix %q for %s", a.Gate, a.Fix, ev.stage.decl.Addr)
		}
		ev.checks = a.Values
		ev.applySet(fix)
		if fix.run != nil {
			replacement = fix
		}
	}
	return replacement, ev.err()
}

func (p *program) checkOf(instance pipeline.Address, name string) (*checkBlock, error) {
	gate, err := blockOf(p.gates, pipeline.KindGate, instance)
	if err != nil {
		return nil, err
	}
	if check := gate.checks[name]; check != nil {
		return check, nil
	}
	return nil, fmt.Errorf("%s has no check %q", instance, name)
}

func (p *program) Check(ctx context.Context, gate pipeline.Address, name string, world pipeline.World) (*pipeline.CheckTask, error) {
	check, err := p.checkOf(gate, name)
	if err != nil {
		return nil, err
	}
	ev, task := p.newEvaluation(ctx, world), &pipeline.CheckTask{}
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
	for _, ref := range check.laid {
		member := ev.output(ref).member()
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
	refs := slices.Clone(check.guarded)
	if check.show != nil {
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

func (p *program) Observe(ctx context.Context, gate pipeline.Address, name, stdout string, world pipeline.World) (*pipeline.Observation, error) {
	check, err := p.checkOf(gate, name)
	if err != nil {
		return nil, err
	}
	ev := p.newEvaluation(ctx, world)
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
