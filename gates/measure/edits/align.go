package edits

import (
	"cmp"
	"context"
	"slices"
)

// What it costs to explain the final text in each way.
const (
	unit      = 1 << 24
	strayCost = 6 * unit // a word that is misheard or new
	dropCost  = 4 * unit // a word that is left out
	jumpCost  = 8 * unit // a cut, or a move to anywhere else
	draftCost = 1        // only breaks ties: of two equally good explanations, the one that accuses nobody wins
)

// These bound the work for each word, whatever the text.
const (
	maxPaths  = 24
	maxExcess = jumpCost + strayCost // over the best path's cost
)

// unmatched stands for a word that comes from no node.
const unmatched = -1

// path is one explanation of the words so far.
type path struct {
	cost    int64
	node    int32 // where it has got to
	matches *match
}

type match struct {
	word, node int32
	earlier    *match
}

// align finds the node that each word of the final text comes from, by a beam search for the cheapest path through the graph.
// Since the whole text is explained at once, a word that rightly stands elsewhere is claimed by its own passage.
func (g *graph) align(ctx context.Context, final []key) ([]int32, error) {
	s := search{graph: g, final: final, slot: make([]int32, len(g.nodes)), next: []path{{matches: &match{}}}}
	for s.word = 1; s.word < len(final); s.word++ {
		if s.word%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		s.step()
	}
	origins := slices.Repeat([]int32{unmatched}, len(final))
	for m := slices.MinFunc(s.next, byCost).matches; m != nil; m = m.earlier {
		origins[m.word] = m.node
	}
	return origins, nil
}

type search struct {
	*graph
	final       []key
	word        int
	paths, next []path
	slot        []int32 // where in next a node's path is, if next has one
	best        int64   // the lowest cost in next
}

func byCost(a, b path) int { return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.node, b.node)) }

func (s *search) step() {
	s.paths, s.next = s.next, s.paths[:0]
	slices.SortFunc(s.paths, byCost)
	s.paths = s.paths[:min(len(s.paths), maxPaths)]
	leader, word := s.paths[0], s.final[s.word]
	s.best = leader.cost + strayCost
	for _, p := range s.paths {
		for _, next := range s.nodes[p.node].next {
			if s.nodes[next].key == word {
				s.offer(p, next, 0, true)
			} else {
				s.offer(p, next, strayCost, false)
			}
			for _, afterNext := range s.nodes[next].next {
				if s.nodes[afterNext].key == word {
					s.offer(p, afterNext, dropCost, true)
				}
			}
		}
		s.offer(p, p.node, strayCost, false)
	}
	s.jump(leader)
}

// jump tries the places where the next words start, nearest first. The longer the phrase, the more of its places are worth trying.
func (s *search) jump(leader path) {
	p := phrase{noKey, noKey, noKey}
	for n, tries := range [len(p)]int{3, 4, 12} {
		if s.word+n == len(s.final) {
			return
		}
		p[n] = s.final[s.word+n]
		places := s.starts[p]
		nearest, _ := slices.BinarySearch(places, leader.node+1)
		for i := range min(tries, len(places)) {
			s.offer(leader, places[(nearest+i)%len(places)], jumpCost, true)
		}
	}
}

// offer extends a path to a node, unless a path that is as cheap is there already.
func (s *search) offer(from path, node int32, cost int64, matched bool) {
	p := path{cost: from.cost + cost, node: node, matches: from.matches}
	if matched && s.nodes[node].side == draftOnly {
		p.cost += draftCost
	}
	slot := int(s.slot[node])
	taken := slot < len(s.next) && s.next[slot].node == node
	if p.cost > s.best+maxExcess || taken && s.next[slot].cost <= p.cost {
		return
	}
	s.best = min(s.best, p.cost)
	if matched {
		p.matches = &match{int32(s.word), node, from.matches}
	}
	if taken {
		s.next[slot] = p
	} else {
		s.slot[node], s.next = int32(len(s.next)), append(s.next, p)
	}
}
