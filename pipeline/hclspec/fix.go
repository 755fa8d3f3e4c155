package hclspec

import (
	"bytes"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/hclspec/suggest"
)

type fixBlock struct {
	*body
	*work
	decl      *pipeline.Fix
	target    link // the stage that it reruns
	set       *attribute
	ignore    []string
	variation variation
}

func (l *loader) decodeFix(gate *gateBlock, b *body) *fixBlock {
	var target link
	var stage *stageBlock
	if !b.has("do") {
		target, stage = l.fixStage(gate, b)
	}
	b.owner.stage = stage
	fix := &fixBlock{body: b, target: target, work: l.decodeWork(b), set: l.attribute(b, "set")}
	fix.decl = &pipeline.Fix{
		Name: b.name, Source: sourceOf(b.at), On: l.answeredChecks(gate, b), HasCommand: fix.run != nil, Do: b.has("do"),
	}
	l.settings(b).ofFix(fix.decl)
	if fix.decl.Do {
		l.decodeAction(gate, fix)
		return fix
	}
	l.requires(b, "run", "uses", "secrets", "ignore")
	if stage == nil {
		return fix
	}
	for _, ref := range l.references(b, "ignore", nil, "input") {
		if _, ok := find(l, ref, stage.inputs); ok {
			fix.ignore = append(fix.ignore, ref.Name)
		}
	}
	fix.decl.Stage = stage.decl.Addr
	stage.fixes = append(stage.fixes, fix)
	stage.decl.Reads = distinct(slices.Concat(stage.decl.Reads, readsOf(b)))
	l.checkInputOrder(stage, fix.set)
	l.probeFix(stage, fix)
	return fix
}

func (s settings) ofFix(decl *pipeline.Fix) {
	decl.Feedback, decl.Repeat, decl.LastResort = s.flag("feedback", false), s.count("repeat", 1), s.flag("last_resort", false)
}

// decodeAction completes a fix that acts on the world.
func (l *loader) decodeAction(gate *gateBlock, fix *fixBlock) {
	b := fix.body
	l.excludes(b, "do", "With do no stage reruns. Make them two fixes.", "stage", "set", "run", "feedback", "ignore")
	onResults := func(name string) bool { return gate.checks[name] == nil || !gate.checks[name].decl.OnWorld() }
	if !b.has("on") {
		if fix.decl.On = slices.DeleteFunc(fix.decl.On, onResults); len(fix.decl.On) == 0 {
			l.lacks(b, "The fix answers nothing", "do changes no result, so it answers only checks on the outside world: those that have pending, or read no output. %s has none.", gate.decl.Addr)
		}
	} else if at := slices.IndexFunc(fix.decl.On, onResults); at >= 0 {
		l.errorf(b.rangeOf("on"), "do cannot answer this check", "check.%s judges results, and do changes none. Answer it with set, run or feedback.", fix.decl.On[at])
	}
	ev, sightings := l.watchingProbe()
	uses := l.probeWork(ev, fix.work)
	l.digestFix(ev, fix, uses, *sightings)
}

// fixStage gives nil when an error keeps the stage from being known.
func (l *loader) fixStage(gate *gateBlock, b *body) (link, *stageBlock) {
	named := gate.guards
	if len(named) == 0 && !gate.faulty && len(gate.checks) > 0 {
		l.lacks(b, "No stage to rerun", "%s guards no stage. Add guards to it, or act on the world with do.", gate.addr)
		return link{}, nil
	}
	if b.has("stage") {
		named = l.links(b, "stage", pipeline.KindStage)
	}
	if len(named) == 0 || !b.has("stage") && gate.faulty && named[0].whole != nil {
		return link{}, nil
	}
	target, at := named[0], b.rangeOf("stage")
	switch written := l.textAt(target.Range()); {
	case slices.ContainsFunc(named, func(other link) bool { return !bytes.Equal(l.textAt(other.Range()), written) }):
		l.lacks(b, "Which stage does it rerun?", "%s guards several stages. Add stage = %s, or another of them.", gate.addr, written)
	case target.target.addr.Module != gate.addr.Module:
		l.errorf(at, "A fix cannot reach into a module", "Only the gates of a module can send back its stages. Move the fix into the module, or name a stage that feeds it.")
	case target.whole != nil:
		l.errorf(at, "Which instance does it rerun?", "A fix reruns one instance, and %s has for_each. Give the gate for_each = stage.%s, and write stage.%[2]s[each.key].", target.target.addr, target.target.addr.Name)
	case gate.repeated && !target.mentions("each"):
		l.errorf(at, sharedStageSummary, "Every instance of %s would send back %s. %s", gate.addr, written, sharedStageCure)
	default:
		return target, target.target.asStage
	}
	return link{}, nil
}

const (
	sharedStageSummary = "Several gates' fixes share a stage"
	sharedStageCure    = "Have each instance send back a stage of its own, as in stage.NAME[each.key]."
)

func (l *loader) answeredChecks(gate *gateBlock, b *body) []string {
	var on []string
	if !b.has("on") {
		on = append(on, gates.CheckContract)
		for _, check := range gate.decl.Checks {
			on = append(on, check.Name)
		}
		return on
	}
	known := maps.Clone(gate.checks)
	known[gates.CheckContract], known[gates.CheckExit] = nil, nil
	refs := l.references(b, "on", nil, "check")
	for _, ref := range refs {
		if _, ok := find(l, ref, known); ok {
			on = append(on, ref.Name)
		}
	}
	if len(refs) == 0 && !b.faulty {
		l.errorf(b.rangeOf("on"), "The fix answers nothing", "List the checks that it answers, or leave on out to answer all but check.exit.")
	}
	return distinct(on)
}

// probeFix checks the fix, and the stage's own command once more, with the params that the fix gives.
func (l *loader) probeFix(stage *stageBlock, fix *fixBlock) {
	ev, sightings := l.watchingProbe()
	ev.imitate(stage)
	ev.params = stage.probed.params
	set := ev.applySet(fix)
	l.hide("", set)
	if set.Type().IsObjectType() {
		fix.decl.Sets = slices.Sorted(maps.Keys(set.Type().AttributeTypes()))
	}
	l.noteParamsReadBySet(stage, fix)
	mayFeedBack := fix.decl.Feedback || fix.has("feedback") && len(fix.attributes["feedback"].Expr.Variables()) > 0
	if set.IsKnown() && len(fix.decl.Sets) == 0 && !fix.has("run") && !mayFeedBack {
		l.lacks(fix.body, "The fix changes nothing", "Give it a set, a run, a do or feedback = true. To ride out passing faults, give the stage a retry block.")
	}
	uses := l.probeWork(ev, fix.work)
	l.digestFix(ev, fix, uses, *sightings)
	if len(fix.decl.Sets) > 0 && !fix.has("run") {
		l.probeWork(ev, stage.work)
	}
}

// imitate gives a probe the stage's inputs and outputs as the load found them.
func (ev *evaluation) imitate(stage *stageBlock) {
	ev.stage, ev.inputs, ev.promises = stage, stage.probed.inputs, stage.probed.promises
}

// applySet lays a fix's set over the params, and gives it.
func (ev *evaluation) applySet(fix *fixBlock) cty.Value {
	set := ev.value(fix.set)
	switch {
	case set.IsNull():
		return set
	case !set.IsKnown() || !ev.params.IsKnown():
		ev.params = cty.DynamicVal
		return set
	}
	params := ev.params.AsValueMap()
	for name, value := range set.AsValueMap() {
		if !hasKey(params, name) {
			advice := suggest.Hint(name, "", slices.Collect(maps.Keys(params)))
			ev.errorf(keyRange(fix.body, "set", name), "Unknown param", "%s has no param %q. Give it a default in the stage's params.%s", ev.stage.decl.Addr, name, advice)
			continue
		}
		params[name] = value
	}
	ev.params = cty.ObjectVal(params)
	return set
}

// noteParamsReadBySet counts a param as read when it goes into another. Going into its own next value is no use.
func (l *loader) noteParamsReadBySet(stage *stageBlock, fix *fixBlock) {
	if fix.set == nil {
		return
	}
	for _, ref := range fix.set.Refs {
		own := keyRange(fix.body, "set", ref.Name)
		if ref.Root == "param" && (own == fix.rangeOf("set") || !own.Overlaps(ref.Range)) {
			stage.noteParamRead(ref.Name)
		}
	}
}
