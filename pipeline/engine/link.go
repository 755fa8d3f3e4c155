package engine

import (
	"fmt"
	"slices"

	"baton/pipeline"
)

// link builds the graph of nodes from an expansion. A node that an earlier expansion had keeps its state.
func (r *run) link(expansion *pipeline.Expansion) error {
	earlier := r.instances
	r.instances = make(map[pipeline.Address]*node, len(expansion.Stages)+len(expansion.Gates))
	r.evaluator, r.gates = expansion.Evaluator, nil
	carry := func(addr pipeline.Address, unexpanded *pipeline.Unexpanded) *node {
		if n := earlier[addr]; n != nil && n.standIn() == nil && unexpanded == nil {
			return n
		}
		return nil
	}
	var all []*node
	for _, stage := range expansion.Stages {
		n := carry(stage.Addr, stage.Unexpanded)
		if n == nil {
			n = &node{role: stageRole, addr: stage.Addr, block: stage.Addr.Block()}
		}
		n.stage, n.guardedBy, n.senders, n.keepers = stage, nil, nil, nil
		all, r.instances[n.addr] = append(all, n), n
	}
	for _, gate := range expansion.Gates {
		var g *gateRun
		if n := carry(gate.Addr, gate.Unexpanded); n != nil {
			g = n.gate
		} else {
			g = r.newGateRun(gate)
		}
		r.declareGate(g, gate)
		all, r.instances[gate.Addr], r.gates = append(all, g.checks, g.rounds), g.rounds, append(r.gates, g)
	}
	for _, n := range all {
		n.in, n.out, n.order = nil, nil, 0
	}
	for _, n := range all {
		r.addNeeds(n)
	}
	for _, g := range r.gates {
		r.addWaits(g)
	}
	for _, g := range r.gates {
		if err := r.orderRounds(g); err != nil {
			return err
		}
	}
	r.enrol(all, expansion.Modules)
	r.addTurns(all, expansion.Modules)
	return r.arrange(all)
}

func (r *run) addNeeds(n *node) {
	var needed []pipeline.Address
	var reads []pipeline.OutputRef
	switch n.role {
	case stageRole:
		needed, reads = slices.Clone(n.stage.After), n.stage.Reads
	case checksRole:
		needed, reads = slices.Concat(n.gate.def.Guards, n.gate.def.After), n.gate.def.Reads
	case roundsRole:
		connect(n.gate.checks, n, needs)
	}
	for _, ref := range reads {
		needed = append(needed, ref.Stage)
	}
	seen := map[pipeline.Address]bool{}
	for _, addr := range needed {
		if !seen[addr] {
			seen[addr] = true
			connect(r.instances[addr], n, needs)
		}
	}
}

// addWaits makes the stages downstream of the guarded ones wait for the gate, except those that it depends on.
func (r *run) addWaits(g *gateRun) {
	walk(g.guards, func(n *node, next func(*node)) {
		switch {
		case n.role != stageRole:
		case r.precedesRounds(n, g):
			g.keep(n)
			for _, e := range n.out {
				next(e.node)
			}
		default:
			connect(g.rounds, n, waits)
		}
	})
}

// orderRounds puts each node that the gate's fixes can reach on the side of its rounds that the graph of blocks chose.
func (r *run) orderRounds(g *gateRun) error {
	var starts, inside, outside []*node
	for _, fix := range g.def.Fixes {
		if n := g.fixStages[fix.Name]; n != nil {
			starts = append(starts, n)
		}
	}
	walk(starts, func(n *node, next func(*node)) {
		switch {
		case n.block == g.rounds.block:
		case !r.precedesRounds(n, g):
			outside = append(outside, n)
		default:
			inside = append(inside, n)
			for _, e := range n.out {
				if e.kind.carries() {
					next(e.node)
				}
			}
		}
	})
	for _, n := range inside {
		connect(n, g.rounds, follows)
		if n.role == roundsRole {
			g.inner = append(g.inner, n.gate)
		}
		if n.role != stageRole {
			continue
		}
		// Blocks are ordered against each other, but nothing orders the instances of one.
		if twin := slices.IndexFunc(n.senders, func(other *gateRun) bool { return other.rounds.block == g.rounds.block }); twin >= 0 && n.standIn() == nil {
			return fmt.Errorf("%s: the fixes of both %s and %s would rerun %s; have each instance of the gate read and send back only its own stages",
				g.def.Source, n.senders[twin].address(), g.address(), n.addr)
		}
		n.senders = append(n.senders, g)
		g.keep(n)
	}
	for _, n := range outside {
		connect(g.rounds, n, follows)
	}
	return nil
}

func (r *run) precedesRounds(n *node, g *gateRun) bool {
	if n.role == roundsRole {
		return r.Definition.Graph.RoundsPrecede(n.block, g.rounds.block)
	}
	return r.Definition.Graph.ChecksPrecede(n.block, g.rounds.block)
}
