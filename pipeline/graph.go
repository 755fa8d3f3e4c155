package pipeline

import (
	"slices"
	"strings"

	"github.com/dominikbraun/graph"
)

// Graph orders a definition's blocks.
//
// A gate has two places in the order. Its checks can run as soon as what they read is there.
// Its rounds, which change results, come after everything that a round must look at again and
// before everything else that a round could make stale. So no round ever voids work in progress,
// a stage is in one round at a time, and every run meets the cases in the same order.
type Graph struct {
	places []place
	index  map[Address]int // a stage, or a gate's checks; the gate's rounds are the next place
	// ahead holds, for each gate, the places that its stages reach and that come before its rounds.
	ahead map[Address]map[int]bool
}

type place struct {
	block Address
	// needs and feeds are the declared edges. waits and holds are a gate's rounds and the stages that need its pass.
	needs, feeds, waits, holds []int
	// follows are edges that only order.
	follows []int
	// senders are the gates whose rounds can make it run again.
	senders []Address
}

// CycleError reports blocks that wait for each other.
type CycleError struct {
	// Path starts and ends at the same block. Each waits for the next.
	Path []Address
}

func (e *CycleError) Error() string {
	names := make([]string, len(e.Path))
	for i, block := range e.Path {
		names[i] = block.String()
	}
	return strings.Join(names, " -> ")
}

// NewGraph orders the blocks, or reports one cycle from each knot of them. Edges to unknown blocks are passed over.
func NewGraph(stages []*Stage, gates []*Gate) (*Graph, []*CycleError) {
	g := &Graph{index: make(map[Address]int, len(stages)+len(gates)), ahead: map[Address]map[int]bool{}}
	for _, stage := range stages {
		g.index[stage.Addr] = len(g.places)
		g.places = append(g.places, place{block: stage.Addr})
	}
	for _, gate := range gates {
		g.index[gate.Addr] = len(g.places)
		g.places = append(g.places, place{block: gate.Addr}, place{block: gate.Addr})
		g.need(len(g.places)-1, len(g.places)-2)
	}
	for _, stage := range stages {
		g.declare(stage.Addr, stage.Reads, stage.After)
	}
	for _, gate := range gates {
		g.declare(gate.Addr, gate.Reads, slices.Concat(gate.Guards, gate.After))
	}
	for _, gate := range gates {
		g.addWaits(gate)
	}
	if cycles := g.cycles(); len(cycles) > 0 {
		return nil, cycles
	}
	for _, gate := range gates {
		g.orderRounds(gate)
	}
	return g, nil
}

// IsAncestor reports whether block reads or comes after ancestor, directly or not.
func (g *Graph) IsAncestor(ancestor, block Address) bool {
	return ancestor != block && g.walk(g.placesOf(block), g.needs)[g.index[ancestor]]
}

// ChecksPrecede reports whether a stage, or a gate's checks, come before the rounds of gate.
// It is meant for blocks downstream of a stage that gate guards or can send back.
func (g *Graph) ChecksPrecede(block, gate Address) bool { return g.ahead[gate][g.index[block]] }

// RoundsPrecede is ChecksPrecede for the rounds of another gate.
func (g *Graph) RoundsPrecede(other, gate Address) bool { return g.ahead[gate][g.index[other]+1] }

// Senders lists the gates whose rounds can make a stage run again: they send it back, or something that it needs.
func (g *Graph) Senders(stage Address) []Address { return g.places[g.index[stage]].senders }

func (g *Graph) declare(block Address, reads []OutputRef, after []Address) {
	needed := slices.Clone(after)
	for _, ref := range reads {
		needed = append(needed, ref.Stage)
	}
	for _, from := range g.placesOf(needed...) {
		g.need(g.index[block], from)
	}
}

func (g *Graph) need(to, from int) {
	g.places[to].needs = append(g.places[to].needs, from)
	g.places[from].feeds = append(g.places[from].feeds, to)
}

// placesOf gives the place at which each known block is settled.
func (g *Graph) placesOf(blocks ...Address) []int {
	var places []int
	for _, block := range blocks {
		if at, ok := g.index[block]; ok {
			if block.Kind == KindGate {
				at++
			}
			places = append(places, at)
		}
	}
	return places
}

func (g *Graph) needs(at int) []int { return g.places[at].needs }

func (g *Graph) predecessors(at int) []int {
	p := &g.places[at]
	return slices.Concat(p.needs, p.waits, p.follows)
}

// walk returns starts and all that next leads to from them.
func (g *Graph) walk(starts []int, next func(at int) []int) map[int]bool {
	seen := map[int]bool{}
	for stack := slices.Clone(starts); len(stack) > 0; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !seen[at] {
			seen[at] = true
			stack = append(stack, next(at)...)
		}
	}
	return seen
}

// addWaits holds back the first stages downstream of the guarded ones that the gate does not itself depend on.
func (g *Graph) addWaits(gate *Gate) {
	rounds := g.index[gate.Addr] + 1
	depended := g.walk([]int{rounds}, g.needs)
	ahead := map[int]bool{}
	g.ahead[gate.Addr] = ahead
	g.walk(g.placesOf(gate.Guards...), func(at int) []int {
		switch {
		case g.places[at].block.Kind == KindGate:
			return nil
		case depended[at]:
			ahead[at] = true
			return g.places[at].feeds
		}
		g.places[at].waits = append(g.places[at].waits, rounds)
		g.places[rounds].holds = append(g.places[rounds].holds, at)
		return nil
	})
}

// orderRounds puts everything that the gate's fixes can reach either before or after its rounds.
// Other gates' checks go before where they can, so that a round which breaks them is undone.
func (g *Graph) orderRounds(gate *Gate) {
	if len(gate.Fixes) == 0 {
		return
	}
	rounds := g.index[gate.Addr] + 1
	var fixable []Address
	for _, fix := range gate.Fixes {
		fixable = append(fixable, fix.Stage) // one that acts on the world has none, and so no place
	}
	before := g.walk([]int{rounds}, g.predecessors)
	g.walk(g.placesOf(fixable...), func(at int) []int {
		p := &g.places[at]
		if at == rounds {
			return nil
		}
		if !before[at] && p.block.Kind == KindGate && g.index[p.block] == at && g.needsOnly(at, before) {
			before[at] = true
			g.places[rounds].follows = append(g.places[rounds].follows, at)
		}
		if before[at] {
			g.ahead[gate.Addr][at] = true
			p.senders = append(p.senders, gate.Addr)
			return slices.Concat(p.feeds, p.holds)
		}
		p.follows = append(p.follows, rounds)
		return nil
	})
}

// needsOnly reports whether the place can go before a gate's rounds without taking anything else there with it.
func (g *Graph) needsOnly(at int, before map[int]bool) bool {
	return !slices.ContainsFunc(g.predecessors(at), func(from int) bool { return !before[from] })
}

func (g *Graph) cycles() []*CycleError {
	// Vertices are numbered from one: the library takes a zero key for "none".
	structure := graph.New(graph.IntHash, graph.Directed())
	var knots [][]int
	for at := range g.places {
		for _, from := range g.predecessors(at) {
			// The only errors are a vertex or an edge that is there already.
			_, _ = structure.AddVertex(at+1), structure.AddVertex(from+1)
			_ = structure.AddEdge(at+1, from+1)
			if from == at {
				knots = append(knots, []int{at + 1})
			}
		}
	}
	components, _ := graph.StronglyConnectedComponents(structure) // fails only on an undirected graph
	for _, component := range components {
		if len(component) > 1 {
			knots = append(knots, component)
		}
	}
	slices.SortFunc(knots, func(a, b []int) int { return slices.Min(a) - slices.Min(b) })
	var cycles []*CycleError
	for _, knot := range knots {
		cycles = append(cycles, g.cycleIn(knot))
	}
	return cycles
}

// cycleIn follows edges inside a knot until a place comes round again.
func (g *Graph) cycleIn(knot []int) *CycleError {
	inside := map[int]bool{}
	for _, vertex := range knot {
		inside[vertex-1] = true
	}
	var path []Address
	position := map[int]int{}
	for at := slices.Min(knot) - 1; ; {
		path = append(path, g.places[at].block)
		if start, seen := position[at]; seen {
			cycle := slices.Compact(path[start:])
			if len(cycle) == 1 {
				cycle = append(cycle, cycle[0])
			}
			return &CycleError{Path: cycle}
		}
		position[at] = len(path) - 1
		from := g.predecessors(at)
		at = from[slices.IndexFunc(from, func(next int) bool { return inside[next] })]
	}
}
