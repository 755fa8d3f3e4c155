package hclspec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
)

// expander makes one expansion. With no world it tells what can be told at load.
type expander struct {
	*evaluator
	ctx   context.Context
	world pipeline.PartialWorld
	// loader, at load, is told what is wrong and what is to be hidden.
	loader *loader
	// hasty leaves files out of digests, for an expansion that is only checked.
	hasty bool

	made pipeline.Expansion
	// waits says that a run may find other instances.
	waits   bool
	refusal error // what ends the run
	counts  map[pipeline.Kind]int
	binding []*scope // those whose vars are being evaluated

	published places
	fixReads  map[pipeline.Address][]pipeline.OutputRef // by stage
	senders   map[[2]pipeline.Address]pipeline.Address  // the instance of a gate block that can send back a stage
	stamps    map[string]string
	reported  map[hcl.Range]bool
}

// inquiry is the evaluation of a for_each or a module's vars, which may need results that are not there yet.
type inquiry struct {
	world  pipeline.PartialWorld
	opened []pipeline.OutputRef
	awaits []pipeline.Address
}

// open notes that an output is read, and reports whether it is final.
func (q *inquiry) open(ref pipeline.OutputRef) bool {
	q.opened = append(q.opened, ref)
	if !q.world.Settled(ref.Stage) {
		q.awaits = append(q.awaits, ref.Stage)
		return false
	}
	return true
}

// isWaiting reports whether an inquiry has met something that is not known yet.
func (ev *evaluation) isWaiting() bool {
	return ev.inquiry != nil && (len(ev.inquiry.awaits) > 0 || ev.hindrance != nil)
}

func (e *evaluator) Expand(ctx context.Context, world pipeline.PartialWorld) (*pipeline.Expansion, error) {
	if e.final != nil {
		return e.final, nil
	}
	x := newExpander(ctx, e.top)
	x.world = world
	if x.expand(); x.refusal != nil {
		return nil, x.refusal
	}
	return &x.made, nil
}

// expandAhead checks the instances that the load can tell. Where those are all, a run need not make them again.
func (l *loader) expandAhead() {
	if l.diags.HasErrors() {
		return
	}
	x := newExpander(context.Background(), l.program)
	x.loader, x.hasty = l, l.allowUnset
	if x.expand(); !x.waits && !x.hasty {
		x.final = new(x.made)
	}
	l.def.Evaluator = x.evaluator
}

func newExpander(ctx context.Context, top *program) *expander {
	return &expander{
		evaluator: &evaluator{top: top, scopes: map[string]*scope{"": {program: top}}}, ctx: ctx,
		counts: map[pipeline.Kind]int{}, published: newPlaces(), stamps: map[string]string{}, reported: map[hcl.Range]bool{},
		fixReads: map[pipeline.Address][]pipeline.OutputRef{}, senders: map[[2]pipeline.Address]pipeline.Address{},
	}
}

// expand finds all the keys before it makes any instance, so that too many are refused quickly.
func (x *expander) expand() {
	root := x.scopes[""]
	if x.survey(root); x.refusal == nil {
		x.instantiate(root)
	}
	x.refusal = cmp.Or(x.refusal, context.Cause(x.ctx))
	x.made.Awaits, x.made.Evaluator = distinct(x.made.Awaits), x.evaluator
}

func (x *expander) survey(s *scope) {
	for _, block := range s.blockList {
		instances := 1
		if block.repeated {
			instances = len(x.probe(instance{scope: s}).keysOf(s, block).keys)
		}
		x.count(block, instances)
	}
	for _, block := range s.blockList {
		if block.asModule == nil {
			continue
		}
		for at := range x.instancesOf(s, block) {
			x.survey(x.probe(at).scopeOf(at, block.asModule))
		}
	}
}

func (x *expander) count(block *repeater, instances int) {
	kind := block.addr.Kind
	x.counts[kind] += instances
	if kind == pipeline.KindModule && x.counts[pipeline.KindStage]+instances*block.asModule.inside.leastStages() > pipeline.MaxInstances {
		kind = pipeline.KindStage
	} else if x.counts[kind] <= pipeline.MaxInstances {
		return
	}
	x.refuse(expr.Errorf(block.written.rangeOf("for_each"), "Too many instances",
		"With %s the run goes past the limit of %d %s instances. Split the batch, or let one instance take several items.", block.addr, pipeline.MaxInstances, kind)[0])
}

// leastStages is how many stages each instance of a module is sure to have.
func (p *program) leastStages() (stages int) {
	for _, stage := range p.stageList {
		if !stage.repeated {
			stages++
		} else if set := stage.forEach.fixed; set != nil {
			stages += len(set.keys)
		}
	}
	return stages
}

// instancesOf goes through a block's instances, until the expansion is refused or interrupted.
func (x *expander) instancesOf(s *scope, block *repeater) func(func(instance) bool) {
	return func(yield func(instance) bool) {
		at, keys := instance{scope: s}, []string{""}
		if block.repeated {
			at.set = s.sets[block.forEach]
			keys = at.set.keys
		}
		for _, at.key = range keys {
			if x.refusal != nil || x.ctx.Err() != nil || !yield(at) {
				return
			}
		}
	}
}

func (x *expander) probe(at instance) *evaluation {
	ev := at.newEvaluation(x.ctx, nil)
	if ev.expander = x; x.loader != nil {
		ev.seen = x.loader.hideSighting
	}
	return ev
}

func (x *expander) inquire(at instance, attributes ...*attribute) *evaluation {
	ev := x.probe(at)
	ev.inquiry, ev.final = &inquiry{world: x.world}, !at.allowUnset
	if slices.ContainsFunc(attributes, func(a *attribute) bool { return a.late && a.looks }) {
		ev.world, ev.final, x.waits = x.world, false, true
	}
	return ev
}

// conclude says why an inquiry gave no answer, or gives nil when it did. final says that a later one would not do better.
func (x *expander) conclude(ev *evaluation, block *repeater, known bool) (why *pipeline.Unexpanded, final bool) {
	var skipped *pipeline.SkippedError
	switch err := ev.err(); {
	case ev.hindrance != nil:
		why = ev.hindrance
	case errors.As(err, &skipped):
		return &pipeline.Unexpanded{Skipped: true}, true
	case err != nil:
		return x.fault(ev, block), x.ctx.Err() == nil
	case known:
		return nil, true
	case len(ev.inquiry.awaits) > 0 || x.world == nil:
		why = &pipeline.Unexpanded{}
	default:
		why = &pipeline.Unexpanded{Problem: fmt.Sprintf("%s: %s depends on a variable that has no value", sourceOf(block.written.at), block.addr)}
	}
	x.made.Awaits = append(x.made.Awaits, ev.inquiry.awaits...)
	x.waits = x.waits || *why == pipeline.Unexpanded{}
	return why, false
}

func circular(block *repeater) *pipeline.Unexpanded {
	return &pipeline.Unexpanded{Problem: fmt.Sprintf("%s: the instances of %s depend on themselves; take the reference to it out of the for_each or vars that it uses", sourceOf(block.written.at), block.addr)}
}

// keysOf works out a repetition's keys in a scope.
func (x *expander) keysOf(s *scope, forEach *repetition) *keySet {
	if s.sets == nil {
		s.sets = map[*repetition]*keySet{}
	}
	at := instance{scope: s}
	address := at.address(forEach.owner)
	set := forEach.fixed
	if earlier, ok := s.settled.Load(keysAt(address)); ok {
		set = earlier.(*keySet)
	}
	switch {
	case s.unexpanded != nil:
		set = openSet(s.unexpanded)
	case set == nil:
		s.sets[forEach] = openSet(circular(forEach.owner))
		ev := x.inquire(at, forEach.attribute)
		set = ev.keySetOf(forEach.attribute, ev.required(forEach.attribute))
		why, final := x.conclude(ev, forEach.owner, set != nil)
		reads := ev.inquiry.opened
		if why != nil {
			set, reads = openSet(why), append(reads, x.probe(at).readsOf(forEach.attribute)...)
			x.checkCircle(why, forEach.owner)
		}
		if set.reads = groupReads(reads); final && why == nil {
			s.settled.Store(keysAt(address), set)
		}
	}
	s.sets[forEach] = set
	return set
}

// keysAt sets the keys of a module block apart from the bindings of its only instance, which has the same address.
type keysAt pipeline.Address

func (x *expander) checkCircle(why *pipeline.Unexpanded, block *repeater) {
	if *why == *circular(block) {
		x.refuse(expr.Errorf(block.written.at, "A block's instances depend on themselves", "The for_each or vars of %s leads back to it. Take one of the references out.", block.addr)[0])
	}
}

// scopeOf makes the scope of one instance of a module.
func (x *expander) scopeOf(at instance, module *moduleBlock) *scope {
	address := at.address(module.repeater)
	inner := &scope{program: module.inside, prefix: address.String(), caller: at, unexpanded: at.standIn()}
	if at.inner == nil {
		at.inner = map[pipeline.Address]*scope{}
	}
	at.inner[address], x.scopes[inner.prefix] = inner, inner
	if inner.unexpanded != nil {
		inner.decidedBy = at.decisive()
		return inner
	}
	if earlier, ok := at.settled.Load(address); ok {
		inner.bindings = *earlier.(*bindings)
		return inner
	}
	inner.unexpanded, x.binding = circular(module.repeater), append(x.binding, inner)
	ev := x.inquire(at, module.arguments...)
	given, open := ev.arguments(module)
	for _, argument := range given {
		open = open || !argument.value.IsWhollyKnown() && (argument.from.late || !at.allowUnset)
	}
	if !open && !ev.failed() && ev.hindrance == nil {
		ev.bind(inner, given)
	}
	why, final := x.conclude(ev, module.repeater, !open)
	inner.unexpanded, x.binding = why, x.binding[:len(x.binding)-1]
	reads := slices.Concat(at.decisive(), ev.inquiry.opened)
	if why != nil {
		x.checkCircle(why, module.repeater)
		inner.bindings = bindings{}
		if !final {
			reads = append(reads, x.probe(at).readsOf(module.arguments...)...)
		}
	}
	if inner.decidedBy = distinct(reads); why == nil {
		at.settled.Store(address, new(inner.bindings))
		x.hide(inner)
	}
	return inner
}

func (x *expander) isBinding(s *scope) bool { return x != nil && slices.Contains(x.binding, s) }

func (x *expander) hide(s *scope) {
	if x.loader == nil {
		return
	}
	for v, value := range s.bound {
		x.loader.hide(v.name, value)
	}
	for l, value := range s.boundLocals {
		x.loader.hide(l.name, value)
	}
}

// standIn says why the instance only stands in for others, or is nil.
func (at instance) standIn() *pipeline.Unexpanded {
	if at.set != nil {
		return at.set.unexpanded
	}
	return at.unexpanded
}

// fault turns an evaluation's errors into a stand-in. At load they are errors, but where a file brought
// the instance about they are warnings: one bad item must not keep the rest of a batch from running.
func (x *expander) fault(ev *evaluation, block *repeater) *pipeline.Unexpanded {
	why := &pipeline.Unexpanded{Problem: ev.err().Error()}
	for _, diag := range *ev.diags {
		if x.loader == nil || x.reported[*diag.Subject] {
			continue
		}
		if address := ev.address(block); address != block.addr {
			diag.Detail += " This is in " + address.String() + "."
		}
		if ev.isFound() {
			diag.Severity = hcl.DiagWarning
		}
		x.reported[*diag.Subject], x.loader.diags = true, append(x.loader.diags, diag)
	}
	return why
}

func (x *expander) refuse(diag *hcl.Diagnostic) {
	if x.refusal != nil {
		return
	}
	if x.refusal = (&evaluationError{diag}); x.loader != nil {
		x.loader.diags = append(x.loader.diags, diag)
	}
}

func (x *expander) stamp(file string) string {
	if file != "" && !hasKey(x.stamps, file) {
		x.stamps[file] = x.top.stamp(file)
	}
	return x.stamps[file]
}
