package hclspec

import (
	"errors"
	"fmt"
	"slices"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
)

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
