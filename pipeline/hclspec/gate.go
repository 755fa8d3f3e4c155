package hclspec

import (
	"baton/gates"
	"baton/pipeline"
)

// The defaults of a gate.
const (
	defaultRounds = 5
	defaultStall  = 2
)

type gateBlock struct {
	*body
	*repeater
	decl   *pipeline.Gate
	guards []link
	checks map[string]*checkBlock
	fixes  map[string]*fixBlock
}

func (l *loader) declareGates(blocks []*body) {
	for _, b := range l.unique(blocks) {
		gate := &gateBlock{
			body:   b,
			decl:   &pipeline.Gate{Source: sourceOf(b.at), HasWhen: b.has("when")},
			checks: map[string]*checkBlock{},
			fixes:  map[string]*fixBlock{},
		}
		gate.repeater = l.declareRepeater(pipeline.KindGate, b)
		gate.asGate, gate.decl.Addr = gate, gate.addr
		b.own(owner{gate: gate, each: gate.repeater})
		l.gateList, l.def.Gates = append(l.gateList, gate), append(l.def.Gates, gate.decl)
	}
}

func (l *loader) decodeGates() {
	for _, gate := range l.gateList {
		l.decodeGate(gate)
	}
}

func (l *loader) decodeGate(gate *gateBlock) {
	b, decl := gate.body, gate.decl
	if l.module != nil {
		decl.Pipeline = l.header.name
	}
	l.decodeGuards(gate)
	if len(decl.Guards) == 0 && len(b.blocksOf("check")) == 0 && !b.faulty {
		l.errorf(b.rangeOf("guards"), "The gate guards nothing", "List the stages that it judges, as in guards = [stage.NAME], or give it a check.")
	}
	gate.after = l.links(b, "after", pipeline.KindStage, pipeline.KindGate, pipeline.KindModule)
	decl.After = l.probe().addresses(gate.after...)
	gate.when = l.attribute(b, "when")
	l.probeWhen(b, gate.when)

	decl.Reads = readsOf(b)
	for _, nested := range l.unique(b.blocksOf("check")) {
		if nested.name == gates.CheckContract || nested.name == gates.CheckExit {
			l.errorf(nested.at, "Reserved name", "Every gate has check.%s already. Give this check another name.", nested.name)
		}
		check := l.decodeCheck(gate, nested)
		gate.checks[nested.name], decl.Checks = check, append(decl.Checks, check.decl)
		decl.Reads = append(decl.Reads, check.decl.Reads...)
	}
	for _, nested := range l.unique(b.blocksOf("fix")) {
		fix := l.decodeFix(gate, nested)
		gate.fixes[nested.name], decl.Fixes = fix, append(decl.Fixes, fix.decl)
		if fix.decl.Do {
			decl.Reads = append(decl.Reads, readsOf(nested)...)
		}
	}
	decl.Reads = distinct(decl.Reads)
	l.settings(b).ofGate(decl)
}

func (l *loader) decodeGuards(gate *gateBlock) {
	gate.guards = l.links(gate.body, "guards", pipeline.KindStage)
	gate.decl.Guards = l.probe().addresses(gate.guards...)
	for _, guard := range gate.guards {
		if guard.whole != nil && guard.whole.repeatsLike(gate.repeater) {
			gate.faulty = true
			l.errorf(guard.Range(), "Each instance would guard them all", "%s has the same for_each as this gate, so every key would wait for every other. Write %s.%s[each.key].",
				guard.whole.addr, guard.whole.addr.Kind, guard.whole.addr.Name)
		}
	}
}

// ofGate fills in a gate's settings, once its fixes are known.
func (s settings) ofGate(decl *pipeline.Gate) {
	repeats := 0
	for _, fix := range decl.Fixes {
		repeats += fix.Repeat
	}
	decl.FailFast = s.flag("fail_fast", false)
	decl.Rounds = s.count("rounds", max(defaultRounds, repeats))
	decl.Stall = s.count("stall", defaultStall)
	decl.Budget = s.budget()
	decl.Written = s.choice("order", "ranked", "written") == "written"
}
