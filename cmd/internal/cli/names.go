package cli

import (
	"slices"
	"strings"

	"baton/pipeline"
	"baton/pipeline/hclspec/suggest"
)

// kind is a sort of thing that an argument can name.
type kind string

const (
	aStage   kind = "stage"
	aGate    kind = "gate"
	aCheck   kind = "check"
	anOutput kind = "output"
)

// named is a stage or gate, or one of its outputs or checks.
type named struct {
	kind  kind
	block pipeline.Address
	part  string
}

// address spells it as the ledger does.
func (n named) address() string {
	switch n.kind {
	case aCheck:
		return pipeline.CheckAddress(n.block, n.part)
	case anOutput:
		return pipeline.OutputRef{Stage: n.block, Output: n.part}.String()
	}
	return n.block.String()
}

// short is its shortest spelling.
func (n named) short() string { return strings.TrimSuffix(n.block.Name+"."+n.part, ".") }

func (n named) answersTo(given string) bool {
	bare := strings.TrimPrefix(given, string(n.block.Kind)+".")
	return given == n.short() || bare == n.short() || given == n.address() || (n.kind == aCheck && given == n.block.Name+".check."+n.part)
}

// names lists everything in the definition that is of one of the kinds.
func (p *project) names(kinds ...kind) []named {
	var all []named
	for _, stage := range p.def.Stages {
		all = append(all, named{kind: aStage, block: stage.Addr})
		for _, output := range stage.Outputs {
			all = append(all, named{anOutput, stage.Addr, output.Name})
		}
	}
	for _, gate := range p.def.Gates {
		all = append(all, named{kind: aGate, block: gate.Addr})
		for _, check := range gate.Checks {
			all = append(all, named{aCheck, gate.Addr, check.Name})
		}
	}
	return slices.DeleteFunc(all, func(n named) bool { return !slices.Contains(kinds, n.kind) })
}

// resolve finds what an argument names, among the kinds that the command takes.
func (p *project) resolve(given string, kinds ...kind) (named, error) {
	candidates := p.names(kinds...)
	found := slices.DeleteFunc(slices.Clone(candidates), func(n named) bool { return !n.answersTo(given) })
	switch len(found) {
	case 0:
		return named{}, unknownName(given, kinds, candidates)
	case 1:
		return found[0], nil
	}
	return named{}, usagef("%q has two meanings; write %s or %s", given, found[0].address(), found[1].address())
}

func unknownName(given string, kinds []kind, candidates []named) error {
	var words, names, parts []string
	for _, k := range kinds {
		words = append(words, string(k))
	}
	bare := strings.TrimPrefix(strings.TrimPrefix(given, "stage."), "gate.")
	for _, n := range candidates {
		names = append(names, n.short())
		if n.block.Name == bare || n.part == bare {
			parts = append(parts, n.short())
		}
	}
	if len(parts) > 0 {
		names = parts
	}
	return usagef("there is no %s %q.%s", strings.Join(words, " or "), given, suggest.Hint(bare, "", names))
}

// blocks resolves names of stages and gates.
func (p *project) blocks(given []string) ([]pipeline.Address, error) {
	var addresses []pipeline.Address
	for _, name := range given {
		found, err := p.resolve(name, aStage, aGate)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, found.block)
	}
	return addresses, nil
}
