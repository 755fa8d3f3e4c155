package engine

import (
	"context"
	"slices"

	"baton/pipeline"
)

// expansion is the instances of every block.
type expansion map[pipeline.Address][]pipeline.Instance

// expand is the run's first step: it turns blocks into instances, and those into the graph of nodes.
func (r *run) expand() {
	r.submit(&node{}, pipeline.Claim{}, func(ctx context.Context) reply {
		instances, err := r.worker.expand(ctx)
		return func() {
			if err != nil {
				r.cancel(halt(r.Mask(err.Error())))
				return
			}
			r.link(instances)
		}
	})
}

func (w *worker) expand(ctx context.Context) (expansion, error) {
	instances := expansion{}
	for _, stage := range w.Definition.Stages {
		instances[stage.Addr] = nil
	}
	for _, gate := range w.Definition.Gates {
		instances[gate.Addr] = nil
	}
	for block := range instances {
		var err error
		if instances[block], err = w.Definition.Evaluator.Expand(ctx, block); err != nil {
			return nil, err
		}
	}
	return instances, nil
}

func (r *run) link(instances expansion) {
	var all []*node
	settles := map[pipeline.Address]*node{} // the node at which each instance is settled
	declared := map[*node][]pipeline.Address{}
	for _, stage := range r.Definition.Stages {
		for _, instance := range instances[stage.Addr] {
			n := &node{role: stageRole, addr: instance.Addr, stage: stage}
			all, settles[n.addr], r.stages[n.addr] = append(all, n), n, n
			declared[n] = slices.Concat(instance.Reads, instance.After)
		}
	}
	for _, gate := range r.Definition.Gates {
		for _, instance := range instances[gate.Addr] {
			g := r.newGateRun(gate, instance)
			all, settles[instance.Addr], r.gates = append(all, g.checks, g.rounds), g.rounds, append(r.gates, g)
			declared[g.checks] = slices.Concat(instance.Guards, instance.Reads, instance.After)
		}
	}
	for _, n := range all {
		seen := map[pipeline.Address]bool{}
		for _, addr := range declared[n] {
			if !seen[addr] {
				seen[addr] = true
				connect(settles[addr], n, needs)
			}
		}
	}
	for _, g := range r.gates {
		r.addWaits(g)
	}
	for _, g := range r.gates {
		r.orderRounds(g)
	}
	r.arrange(all, settles)
}

// addWaits makes the stages downstream of the guarded ones wait for the gate, except those that it depends on.
func (r *run) addWaits(g *gateRun) {
	walk(g.guards, func(n *node, next func(*node)) {
		switch {
		case n.role != stageRole:
		case r.Definition.Graph.ChecksPrecede(n.stage.Addr, g.def.Addr):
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
func (r *run) orderRounds(g *gateRun) {
	var starts, inside, outside []*node
	for _, fix := range g.def.Fixes {
		starts = append(starts, g.fixStages[fix.Name])
	}
	walk(starts, func(n *node, next func(*node)) {
		if n.gate == g {
			return
		}
		if !r.precedesRounds(n, g) {
			outside = append(outside, n)
			return
		}
		inside = append(inside, n)
		for _, e := range n.out {
			if e.kind != follows {
				next(e.node)
			}
		}
	})
	for _, n := range inside {
		connect(n, g.rounds, follows)
		switch n.role {
		case stageRole:
			g.keep(n)
		case roundsRole:
			g.inner = append(g.inner, n.gate)
		case checksRole:
		}
	}
	for _, n := range outside {
		connect(g.rounds, n, follows)
	}
}

func (r *run) precedesRounds(n *node, g *gateRun) bool {
	switch n.role {
	case stageRole:
		return r.Definition.Graph.ChecksPrecede(n.stage.Addr, g.def.Addr)
	case checksRole:
		return r.Definition.Graph.ChecksPrecede(n.gate.def.Addr, g.def.Addr)
	}
	return r.Definition.Graph.RoundsPrecede(n.gate.def.Addr, g.def.Addr)
}

// arrange keeps the nodes that the targets need, numbers them in written order as far as the edges allow, and wakes the first.
func (r *run) arrange(all []*node, settles map[pipeline.Address]*node) {
	wanted := r.wanted(settles)
	unwanted := func(e edge) bool { return wanted != nil && !wanted[e.node] }
	var place func(n *node)
	place = func(n *node) {
		if n.order != 0 {
			return
		}
		n.order = -1
		for _, e := range n.in {
			if unwanted(e) && e.node.role == roundsRole {
				e.node.gate.keep(n)
			}
		}
		n.in, n.out = slices.DeleteFunc(n.in, unwanted), slices.DeleteFunc(n.out, unwanted)
		for _, e := range n.in {
			place(e.node)
		}
		r.nodes = append(r.nodes, n)
		n.order, n.pending = len(r.nodes), len(n.in)
		if n.pending == 0 {
			r.wake(n)
		}
	}
	for _, n := range all {
		if wanted == nil || wanted[n] {
			place(n)
		}
	}
}

// wanted is the set of nodes that the targets need, or nil for all. A stage's result is not final before its gates' turn.
func (r *run) wanted(settles map[pipeline.Address]*node) map[*node]bool {
	if len(r.Targets) == 0 {
		return nil
	}
	var targets []*node
	for _, target := range r.Targets {
		targets = append(targets, settles[target])
	}
	wanted := map[*node]bool{}
	walk(targets, func(n *node, next func(*node)) {
		wanted[n] = true
		for _, e := range n.in {
			if e.kind != follows {
				next(e.node)
			}
		}
		for _, g := range n.guardedBy {
			next(g.rounds)
		}
	})
	return wanted
}
