package edits

import (
	"slices"
	"unicode/utf8"
)

// side says which of the two texts has a word.
type side uint8

const (
	both side = iota
	draftOnly
	correctedOnly
)

// node is a word of the draft, of the corrected text or of both.
type node struct {
	key           key
	side          side
	before, after int // its index in each text that has it
	fork          int // the index of its correction; for a word of both, of the next correction
	shared        int // how many words of both come before it
	next          []int32
}

// graph is both texts in one: a line of words that forks at each correction and joins again.
type graph struct {
	nodes       []node
	corrections []correction
	starts      map[phrase][]int32 // the nodes, in order, at which each phrase starts
}

// phrase is one to three words, padded with noKey.
type phrase [3]key

const noKey key = -1

func newGraph(before, after []key) *graph {
	g := &graph{corrections: diff(before, after), nodes: make([]node, 0, len(after))}
	var ends []int32 // the nodes that the next word follows
	b, a, shared := 0, 0, 0
	for fork := 0; a < len(after); b, a, shared = b+1, a+1, shared+1 {
		if fork < len(g.corrections) && g.corrections[fork].after.from == a {
			c, draftEnds := g.corrections[fork], ends
			for ; a < c.after.to; a++ {
				ends = g.add(node{key: after[a], side: correctedOnly, after: a, fork: fork, shared: shared}, ends)
			}
			for ; b < c.before.to; b++ {
				draftEnds = g.add(node{key: before[b], side: draftOnly, before: b, fork: fork, shared: shared}, draftEnds)
			}
			ends = slices.Concat(ends, draftEnds)
			fork++
		}
		ends = g.add(node{key: after[a], before: b, after: a, fork: fork, shared: shared}, ends)
	}
	g.index()
	return g
}

func (g *graph) add(n node, follows []int32) []int32 {
	id := int32(len(g.nodes))
	for _, previous := range follows {
		g.nodes[previous].next = append(g.nodes[previous].next, id)
	}
	g.nodes = append(g.nodes, n)
	return []int32{id}
}

func (g *graph) index() {
	g.starts = make(map[phrase][]int32, len(g.nodes))
	for id, first := range g.nodes {
		add := func(p phrase) { g.starts[p] = append(g.starts[p], int32(id)) }
		add(phrase{first.key, noKey, noKey})
		for _, second := range first.next {
			add(phrase{first.key, g.nodes[second].key, noKey})
			for _, third := range g.nodes[second].next {
				add(phrase{first.key, g.nodes[second].key, g.nodes[third].key})
			}
		}
	}
}

// separate splits words that t runs together and the graph has apart, as when subtitles drop the space in "Claude Code".
func (g *graph) separate(t *text, v *vocabulary) {
	var words []word
	var keys []key
	splits := map[string][]string{}
	for i, w := range t.words {
		form := t.form(i)
		parts, tried := splits[form]
		if !tried && g.starts[phrase{t.keys[i], noKey, noKey}] == nil {
			parts = g.split(form, noKey, maxJoinedWords, v)
			splits[form] = parts
		}
		if parts == nil {
			words, keys = append(words, w), append(keys, t.keys[i])
		}
		for _, part := range parts {
			w.end = w.start + len(part)
			words, keys = append(words, w), append(keys, v.key(part))
			w.start = w.end
		}
	}
	t.words, t.keys = words, keys
}

const (
	maxJoinedWords = 4
	maxJoinedBytes = 40
)

// split cuts form into at most limit words that follow each other in the graph, after previous. It returns nil if it cannot.
func (g *graph) split(form string, previous key, limit int, v *vocabulary) []string {
	for end := len(form); end > 0 && limit > 0 && len(form) <= maxJoinedBytes; end-- {
		if end < len(form) && !utf8.RuneStart(form[end]) {
			continue
		}
		k, known := v.byFolded[v.normalise(form[:end])]
		if !known || previous != noKey && g.starts[phrase{previous, k, noKey}] == nil {
			continue
		}
		if end < len(form) {
			if rest := g.split(form[end:], k, limit-1, v); rest != nil {
				return append([]string{form[:end]}, rest...)
			}
		} else if previous != noKey {
			return []string{form}
		}
	}
	return nil
}
