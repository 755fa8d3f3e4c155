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
	decl   *pipeline.Gate
	when   *attribute
	checks map[string]*checkBlock
	fixes  map[string]*fixBlock
}

func (l *loader) declareGates(blocks []*body) {
	for _, b := range l.unique(blocks) {
		gate := &gateBlock{
			body:   b,
			decl:   &pipeline.Gate{Addr: pipeline.GateAddress(b.name), Source: sourceOf(b.at)},
			checks: map[string]*checkBlock{},
			fixes:  map[string]*fixBlock{},
		}
		for _, nested := range b.blocks {
			nested.owner.gate = gate
		}
		l.gates[b.name], l.gateList, l.def.Gates = gate, append(l.gateList, gate), append(l.def.Gates, gate.decl)
	}
}

func (l *loader) decodeGate(gate *gateBlock) {
	b, decl := gate.body, gate.decl
	if decl.Guards = l.addresses(b, "guards", "stage"); len(decl.Guards) == 0 && len(b.blocksOf("check")) == 0 && !b.faulty {
		l.errorf(b.rangeOf("guards"), "The gate guards nothing", "List the stages that it judges, as in guards = [stage.NAME], or give it a check.")
	}
	decl.After = l.addresses(b, "after", "stage", "gate")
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
	repeats := 0
	for _, nested := range l.unique(b.blocksOf("fix")) {
		fix := l.decodeFix(gate, nested)
		gate.fixes[nested.name], decl.Fixes = fix, append(decl.Fixes, fix.decl)
		repeats += fix.decl.Repeat
		if fix.decl.Do {
			decl.Reads = append(decl.Reads, readsOf(nested)...)
		}
	}
	decl.Reads = distinct(decl.Reads)

	decl.FailFast = l.flag(b, "fail_fast", false)
	decl.Rounds = l.count(b, "rounds", max(defaultRounds, repeats))
	decl.Stall = l.count(b, "stall", defaultStall)
	decl.Budget = l.budget(b)
	decl.Written = l.choice(b, "order", "ranked", "written") == "written"
}
