package engine

import (
	"fmt"
	"slices"

	"baton/pipeline"
)

// arrange keeps the nodes that the targets need, numbers them, and wakes those that can start.
// The numbers are the order in which work is given out: item by item, so that early items finish early.
func (r *run) arrange(all []*node) (err error) {
	wanted, err := r.wanted(all)
	if err != nil {
		return err
	}
	unwanted := func(e edge) bool { return wanted != nil && !wanted[e.node] }
	const placing = -1
	r.nodes = nil
	var place func(n *node)
	place = func(n *node) {
		if n.order == placing {
			err = fmt.Errorf("%s would wait for itself, because a gate or module that an earlier instance must finish needs it; take out serial", n.addr)
		}
		if n.order != 0 {
			return
		}
		n.order = placing
		for _, e := range n.in {
			if unwanted(e) && e.kind == follows && e.node.role == roundsRole {
				e.node.gate.keep(n)
			}
		}
		n.in, n.out, n.pending = slices.DeleteFunc(n.in, unwanted), slices.DeleteFunc(n.out, unwanted), 0
		for _, e := range n.in {
			if place(e.node); e.node.phase != settled {
				n.pending++
			}
		}
		r.nodes = append(r.nodes, n)
		n.order = len(r.nodes)
		if n.role == stageRole && n.phase != idle {
			r.inheritKeepers(n)
		}
		if n.pending == 0 {
			r.wake(n)
		}
	}
	for _, n := range byItem(all) {
		if wanted == nil || wanted[n] {
			place(n)
		}
	}
	return err
}

// byItem groups the nodes by their outermost key, in the order in which the keys first appear. Those with no key come last.
func byItem(all []*node) []*node {
	groups, keys := map[string][]*node{}, []string{}
	for _, n := range all {
		key := n.item()
		if groups[key] == nil && key != "" {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], n)
	}
	ordered := make([]*node, 0, len(all))
	for _, key := range append(keys, "") {
		ordered = append(ordered, groups[key]...)
	}
	return ordered
}

// item is the outermost key in the node's address.
func (n *node) item() string {
	for _, step := range n.addr.Path() {
		if step.Key != "" {
			return step.Key
		}
	}
	return ""
}

// wanted is the set of nodes that the targets need, or nil for all. A stage's result is not final before its gates' turn.
func (r *run) wanted(all []*node) (map[*node]bool, error) {
	var targets []*node
	for i, named := range slices.Concat(r.Targets, r.Force) {
		matches := slices.DeleteFunc(slices.Clone(all), func(n *node) bool { return !n.answersTo(named) })
		if len(matches) == 0 && named != named.Block() {
			return nil, fmt.Errorf("there is no %s%s", named, someInstances(all, named.Block()))
		}
		if i < len(r.Targets) {
			targets = append(targets, matches...)
		}
	}
	if len(r.Targets) == 0 {
		return nil, nil
	}
	wanted := map[*node]bool{}
	walk(targets, func(n *node, next func(*node)) {
		wanted[n] = true
		for _, e := range n.in {
			if e.kind.carries() {
				next(e.node)
			}
		}
		for _, g := range n.guardedBy {
			next(g.rounds)
		}
		if n.role == stageRole && n.stage.Irreversible {
			// It may not start before every gate that could send its inputs back has passed.
			ancestry([]*node{n}, func(before *node) {
				for _, g := range before.senders {
					next(g.rounds)
				}
			})
		}
	})
	return wanted, nil
}

func someInstances(all []*node, block pipeline.Address) string {
	if at := slices.IndexFunc(all, func(n *node) bool { return block.Covers(n.addr) }); at >= 0 {
		return fmt.Sprintf("; one that exists is %s", all[at].addr)
	}
	return fmt.Sprintf("; %s has no instances", block)
}

// answersTo reports whether the address names the node, or an instance that the node stands in for.
func (n *node) answersTo(named pipeline.Address) bool {
	return named.Covers(n.addr) || (n.standIn() != nil && named.MayCover(n.addr))
}
