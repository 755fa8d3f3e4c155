package hclspec

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/suggest"
)

// spot is how far a reference to a block has got. It is filled in field by field as steps are taken.
type spot struct {
	instance               // with nothing more, a folder: the reference's own, or inside a module
	kind     pipeline.Kind // all the blocks of that kind
	block    *repeater     // a block
	chosen   bool          // one instance of it
	output   *outputBlock
}

// isRepeated reports whether the next step is a key.
func (at spot) isRepeated() bool { return at.block != nil && !at.chosen }

// walk follows one reference.
type walk struct {
	*evaluation
	ref      expr.Ref
	problems hcl.Diagnostics
}

// follow gives the value of a reference to a block, and makes no more of it than is asked for.
func (ev *evaluation) follow(ref expr.Ref) (cty.Value, hcl.Diagnostics) {
	w := walk{evaluation: ev, ref: ref}
	v := w.descend(spot{instance: instance{scope: ev.scope}, kind: pipeline.Kind(ref.Root)}, ref.Path)
	if w.problems != nil {
		return cty.DynamicVal, w.problems
	}
	return v, nil
}

func (w *walk) fail(summary, detail string, args ...any) cty.Value {
	if w.problems == nil {
		w.problems = expr.Errorf(w.ref.Range, summary, detail, args...)
	}
	return cty.DynamicVal
}

func (w *walk) descend(at spot, path []expr.Step) cty.Value {
	if len(path) == 0 {
		if at.kind != "" && at.block == nil && at.scope == w.scope {
			return w.incomplete(at)
		}
		if w.arrive != nil {
			w.arrive(at)
			return cty.DynamicVal
		}
		if !at.isRepeated() {
			return w.whole(at, nil)
		}
		return w.overKeys(at, false, func(one spot) cty.Value { return w.whole(one, w.ref.Uses) })
	}
	step, rest := path[0], path[1:]
	switch {
	case at.isRepeated():
		return w.takeKey(at, step, rest)
	case at.output != nil:
		return w.fail("Invalid use of an output", "%s is a path, and has no fields. To look into the file, write jsondecode(file(...)) or take a measure.", at.output.ref)
	case step.Bracketed && (at.block != nil && len(rest) > 0 || step.Splat) || step.Bracketed && at.kind == "" && !slices.Contains(w.names(at), step.Name):
		return w.fail("This block has no keys", "%s has no for_each, or its key is given already. Leave out the [ ].", at.name())
	case step.Open && at.block != nil:
		w.whole(at, nil)
		return cty.DynamicVal
	case step.Open:
		return w.incomplete(at)
	}
	next, ok := w.child(at, step.Name)
	if !ok {
		return w.unknown(at, step.Name)
	}
	return w.descend(next, rest)
}

func (w *walk) takeKey(at spot, step expr.Step, rest []expr.Step) cty.Value {
	below := func(one spot) cty.Value { return w.descend(one, rest) }
	switch {
	case !step.Bracketed:
		return w.fail("Which instance?", "%s has for_each. Put a key after it, as in [each.key], or [*] for a list of them all.", at.name())
	case step.Splat:
		return w.overKeys(at, true, below)
	case at.set.unexpanded != nil:
		v := below(w.choose(at, ""))
		if step.Open {
			return cty.UnknownVal(v.Type())
		}
		return v
	case step.Open:
		for _, key := range at.set.keys {
			below(w.choose(at, key))
		}
		return cty.DynamicVal
	case !hasKey(at.set.values, step.Name):
		return w.fail("Unknown key", "%s has no instance %q.%s", at.name(), step.Name, hintAtKey(step.Name, at.set.keys))
	}
	return below(w.choose(at, step.Name))
}

// hintAtKey keeps to small sets: a large batch may have a missing key in every instance.
func hintAtKey(given string, keys []string) string {
	if len(keys) > maxHints {
		return ""
	}
	return suggest.Hint(given, "", keys)
}

// overKeys makes a list, or else an object by key, of a value for each instance.
func (w *walk) overKeys(at spot, asList bool, value func(spot) cty.Value) cty.Value {
	keys := at.set.keys
	if at.set.unexpanded != nil {
		before := len(w.touched)
		sample := value(w.choose(at, "")).Type()
		switch isRun := w.world != nil && w.inquiry == nil; {
		case !isRun && asList:
			return cty.UnknownVal(cty.List(sample))
		case !isRun:
			return cty.UnknownVal(cty.Map(sample))
		case !w.lenient && len(w.touched) > before:
			w.skipped(w.ref.Range, *w.touched[before].From)
		}
		keys = nil
	}
	list := make([]cty.Value, len(keys))
	for i, key := range keys {
		list[i] = value(w.choose(at, key))
	}
	if asList {
		return cty.TupleVal(list)
	}
	byKey := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		byKey[key] = list[i]
	}
	return cty.ObjectVal(byKey)
}

// whole makes the value of all that lies below a spot, or of as much as the given steps take.
func (w *walk) whole(at spot, uses [][]expr.Step) cty.Value {
	if at.output != nil {
		return w.resultPath(at.instance, at.block.asStage, at.output)
	}
	if slices.ContainsFunc(uses, func(use []expr.Step) bool { return len(use) == 0 }) {
		uses = nil
	}
	after := func(name string) (rests [][]expr.Step) {
		for _, use := range uses {
			if step := use[0]; step.Name == name || step.Open || step.Splat || at.isRepeated() {
				rests = append(rests, use[1:])
			}
		}
		return rests
	}
	if at.isRepeated() {
		return w.overKeys(at, false, func(one spot) cty.Value { return w.whole(one, after("")) })
	}
	fields := map[string]cty.Value{}
	for _, name := range w.names(at) {
		if rests := after(name); uses == nil || rests != nil {
			next, _ := w.child(at, name)
			fields[name] = w.whole(next, rests)
		}
	}
	return cty.ObjectVal(fields)
}

// names lists the steps that lead on from a spot that is not repeated.
func (w *walk) names(at spot) []string {
	switch {
	case at.kind == "" && w.arrive != nil:
		return []string{string(pipeline.KindStage), string(pipeline.KindGate), string(pipeline.KindModule)}
	case at.kind == "":
		return []string{string(pipeline.KindStage), string(pipeline.KindModule)} // a gate has no value
	case at.block == nil:
		return slices.Sorted(maps.Keys(at.blocks[at.kind]))
	case at.block.asStage == nil:
		return nil
	}
	var names []string
	for _, output := range at.block.asStage.outputList {
		names = append(names, output.name)
	}
	return names
}

func (w *walk) child(at spot, name string) (_ spot, ok bool) {
	switch {
	case at.kind == "":
		at.kind = pipeline.Kind(name)
		return at, slices.Contains(w.names(spot{}), name)
	case at.block != nil && at.block.asStage == nil:
		return at, false
	case at.block != nil:
		at.output = at.block.asStage.outputs[name]
		return at, at.output != nil
	}
	if at.block = at.blocks[at.kind][name]; at.block == nil {
		return at, false
	}
	if !at.block.repeated {
		return w.choose(at, ""), true
	}
	if at.set = w.keysOf(at.scope, at.block); at.set.unexpanded != nil {
		w.hinder(at.set.unexpanded)
	}
	return at, true
}

// choose goes to one instance of a block, and for a module on into its folder.
func (w *walk) choose(at spot, key string) spot {
	at.key, at.chosen = key, true
	if at.block.asModule == nil {
		return at
	}
	inner := w.scopeOf(at.instance, at.block.asModule)
	if why := inner.unexpanded; why != nil && (*why == pipeline.Unexpanded{} || w.expander.isBinding(inner)) {
		w.hinder(why)
	}
	return spot{instance: instance{scope: inner}}
}

// hinder notes that something is not what it will be. A fault weighs more than a wait.
func (ev *evaluation) hinder(why *pipeline.Unexpanded) {
	if ev.hindrance == nil || *ev.hindrance == (pipeline.Unexpanded{}) {
		ev.hindrance = why
	}
}

func (ev *evaluation) keysOf(s *scope, block *repeater) *keySet {
	if s == s.declared {
		return openSet(&pipeline.Unexpanded{})
	}
	if set := s.sets[block.forEach]; set != nil {
		return set
	}
	return ev.expander.keysOf(s, block.forEach)
}

func (ev *evaluation) scopeOf(at instance, module *moduleBlock) *scope {
	if at.scope == at.declared {
		return module.inside.declared
	}
	if inner := at.inner[at.address(module.repeater)]; inner != nil {
		return inner
	}
	return ev.expander.scopeOf(at, module)
}

// name spells a spot for a message.
func (at spot) name() string {
	switch {
	case at.block != nil:
		return at.address(at.block).String()
	case at.kind == "":
		return at.prefix
	}
	return strings.TrimPrefix(at.prefix+"."+string(at.kind), ".")
}

func (w *walk) incomplete(at spot) cty.Value {
	return w.fail("Incomplete reference", "Write %s.NAME, with the name spelled out. To choose among several, put them in a map and index that.", at.name())
}

func (w *walk) unknown(at spot, name string) cty.Value {
	advice := ""
	if len(*w.diags) <= maxHints {
		advice = suggest.Hint(name, at.name()+".", w.names(at))
	}
	switch {
	case at.kind == "":
		return w.fail("Unknown name", "%s has no %q. Its outputs are %[1]s.stage.STAGE.OUTPUT.", at.name(), name)
	case at.block == nil:
		return w.fail("Unknown "+string(at.kind), "%s.%s is not declared.%s", at.name(), name, advice)
	}
	return w.fail("Unknown output", "%s has no output %q.%s", at.name(), name, advice)
}

// outputsBehind checks a reference to a block, and lists the outputs that it may lead to.
func (l *loader) outputsBehind(ref expr.Ref) ([]pipeline.OutputRef, hcl.Diagnostics) {
	ev := l.probe()
	if _, diags := ev.follow(ref); diags != nil || ref.Uses == nil {
		return refsOf(ev.touched), diags
	}
	if end := l.endOf(ref); end.isRepeated() {
		for _, use := range ref.Uses {
			ref := ref
			ref.Path, ref.Uses = slices.Concat(ref.Path, []expr.Step{{Bracketed: true, Open: true}}, use), nil
			if _, diags := ev.follow(ref); diags != nil {
				return nil, diags
			}
		}
	}
	return refsOf(ev.touched), nil
}

// endOf gives the spot that a sound reference leads to.
func (l *loader) endOf(ref expr.Ref) (end spot) {
	ev := instance{scope: l.declared}.newEvaluation(context.Background(), nil)
	ev.arrive = func(at spot) { end = at }
	_, _ = ev.follow(ref)
	return end
}

// checkIsOutput refuses an attribute that is nothing but a reference which stops short of an output.
// A local may hold a repeated block, to go over it.
func (l *loader) checkIsOutput(a *attribute, ref expr.Ref, example pipeline.OutputRef) bool {
	switch end := l.endOf(ref); {
	case end.output != nil || end.scope == nil || a.to == schema.Any && (end.isRepeated() || ref.Root == "module"):
		return true
	case end.isRepeated() && end.block.asStage != nil:
		l.errorf(ref.Range, "A stage is not an output", "Name one of its outputs: %s[*].%s for a list, or %[1]s[each.key].%[2]s for one.", l.textAt(ref.Range), example.Output)
	default:
		l.errorf(ref.Range, "A "+ref.Root+" is not an output", "Name one of its outputs, as in %s.", example)
	}
	return false
}
