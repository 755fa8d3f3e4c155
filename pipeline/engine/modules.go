package engine

import (
	"slices"
	"time"

	"baton/pipeline"
)

// moduleRun is one module instance in this run.
type moduleRun struct {
	address string
	budget  time.Duration
	spent   time.Duration
}

// enrol tells each node which module instances it lies in.
func (r *run) enrol(all []*node, modules []*pipeline.Module) {
	enclosing := map[string][]*moduleRun{}
	for _, module := range modules {
		address := module.Addr.String()
		if r.modules[address] == nil {
			r.modules[address] = &moduleRun{address: address, budget: module.Budget.Time}
		}
	}
	for _, n := range all {
		if n.addr.Module == "" {
			continue
		}
		if _, known := enclosing[n.addr.Module]; !known {
			var list []*moduleRun
			for _, step := range n.addr.Path() {
				if module := r.modules[step.String()]; module != nil {
					list = append(list, module)
				}
			}
			enclosing[n.addr.Module] = list
		}
		n.modules = enclosing[n.addr.Module]
	}
}

// addTurns makes each instance of a serial block follow the one before it, that one's own gates included.
func (r *run) addTurns(all []*node, modules []*pipeline.Module) {
	members := map[string][]*node{}
	for _, module := range modules {
		if module.Previous.Name != "" {
			members[module.Addr.String()], members[module.Previous.String()] = nil, nil
		}
	}
	for _, n := range all {
		for _, module := range n.modules {
			if list, serial := members[module.address]; serial {
				members[module.address] = append(list, n)
			}
		}
		switch {
		case n.role == checksRole && n.gate.def.Previous.Name != "":
			connect(r.instances[n.gate.def.Previous], n, turn)
		case n.role == stageRole && n.stage.Previous.Name != "":
			previous := r.instances[n.stage.Previous]
			connect(previous, n, turn)
			for _, g := range previous.keepers {
				if own := g.rounds.addr; own.Key != "" && own.Module == previous.addr.Module && !slices.Contains(n.keepers, g) {
					connect(g.rounds, n, turn)
				}
			}
		}
	}
	for _, module := range modules {
		if module.Previous.Name == "" {
			continue
		}
		earlier, later := members[module.Previous.String()], members[module.Addr.String()]
		last := slices.DeleteFunc(slices.Clone(earlier), func(n *node) bool { return leadsTo(n.out, module.Previous) })
		first := slices.DeleteFunc(slices.Clone(later), func(n *node) bool { return leadsTo(n.in, module.Addr) })
		for _, before := range last {
			for _, after := range first {
				connect(before, after, turn)
			}
		}
	}
}

func leadsTo(edges []edge, module pipeline.Address) bool {
	return slices.ContainsFunc(edges, func(e edge) bool { return module.Covers(e.node.addr) })
}
