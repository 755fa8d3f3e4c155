package script

import "slices"

// flow is a node in the graph of where values can travel: into variables, arguments, pipes and substitutions.
// The graph ignores the order of statements, so it errs towards refusing. A nil flow carries no value.
type flow struct {
	hole int // -1 unless the node is a hole
	link link
	from []*flow
}

// link says what became of a value on its way through a node.
type link uint8

const (
	verbatim       link = iota
	throughProgram      // a program was given the value, and this is what it printed
	laterWord           // the value is in a series of words, but not its first
)

func linked(l link, from ...*flow) *flow {
	var sources []*flow
	for _, f := range from {
		if f != nil {
			sources = append(sources, f)
		}
	}
	switch {
	case len(sources) == 0:
		return nil
	case len(sources) == 1 && l == verbatim:
		return sources[0]
	}
	return &flow{hole: -1, link: l, from: sources}
}

func join(from ...*flow) *flow { return linked(verbatim, from...) }

// series is the flow of words that may later be run as a command.
func series(words []word) *flow {
	if len(words) == 0 {
		return nil
	}
	return join(words[0].flow, linked(laterWord, flowOf(words[1:])))
}

func flowOf(words []word) *flow {
	flows := make([]*flow, len(words))
	for i, w := range words {
		flows[i] = w.flow
	}
	return join(flows...)
}

func (f *flow) receive(from *flow) {
	if from != nil {
		f.from = append(f.from, from)
	}
}

type visit struct {
	flow *flow
	role role
}

// holes lists the holes that reach f in a way that matters to the role, less those behind nodes already seen.
func (f *flow) holes(r role, seen map[visit]bool) []int {
	var found []int
	for pending := []*flow{f}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if next == nil || !r.follows(next.link) || seen[visit{next, r}] {
			continue
		}
		seen[visit{next, r}] = true
		if next.hole >= 0 {
			found = append(found, next.hole)
		}
		pending = append(pending, next.from...)
	}
	slices.Sort(found)
	return found
}
