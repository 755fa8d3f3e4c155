// Package edits finds corrections that were made to a draft and did not reach the final text.
//
// The draft and the corrected text are merged into a graph that forks at each correction. The final text,
// which may be cut, reordered and recognised afresh, is aligned with that graph. A correction is
// lost where the alignment goes through its passage and not through its words.
package edits

import (
	"cmp"
	"context"
	"slices"

	"baton/contracts/textfile"
)

// Loss is a correction whose passage stands uncorrected in the final text.
type Loss struct {
	Line     int    // in the final text; the first, if the passage is repeated
	Expected string // empty if the correction took words out
	Actual   string // empty if the final text lacks words that it put in
	Passage  string // the correction among its neighbours, from the corrected text
}

// Lost returns the losses in the order of the final text.
func Lost(ctx context.Context, before, after, final []textfile.Line) ([]Loss, error) {
	c, err := compare(ctx, before, after, final)
	if err != nil {
		return nil, err
	}
	var losses []Loss
	for _, s := range c.slips() {
		losses = append(losses, Loss{
			Line:     c.final.words[max(s.final.from, 1)].line,
			Expected: c.after.quote(s.after, s.closed),
			Actual:   c.final.quote(s.final, s.closed),
			Passage:  c.passage(s.after),
		})
	}
	return losses, nil
}

// comparison is the three texts, aligned.
type comparison struct {
	*graph
	vocabulary           *vocabulary
	before, after, final *text
	origins              []int32 // the node of each word of final, or unmatched
}

func compare(ctx context.Context, before, after, final []textfile.Line) (*comparison, error) {
	v := newVocabulary()
	c := &comparison{vocabulary: v, before: v.read(before), after: v.read(after), final: v.read(final)}
	c.graph = newGraph(c.before.keys, c.after.keys)
	c.separate(c.final, v)
	var err error
	c.origins, err = c.align(ctx, c.final.keys)
	return c, err
}

// origin is the node that word i of the final text comes from, or nil.
func (c *comparison) origin(i int) *node {
	if i < 0 || i >= len(c.origins) || c.origins[i] == unmatched {
		return nil
	}
	return &c.nodes[c.origins[i]]
}

// slip is words of the final text that should be words of the corrected text.
type slip struct {
	after, final span
	closed       bool // the punctuation that follows them is part of it
}

// slips gives one slip for each lost correction.
func (c *comparison) slips() []slip {
	all := slices.Concat(c.draftWords(), c.absentWords(), c.draftStyle())
	slices.SortStableFunc(all, func(a, b slip) int {
		return cmp.Or(cmp.Compare(a.final.from, b.final.from), cmp.Compare(a.final.to, b.final.to))
	})
	// "cloud code" to "Claude Code" is one correction, though a word changes in one half and a case in the other.
	var joined []slip
	for _, s := range all {
		if n := len(joined) - 1; n >= 0 && s.final.from <= joined[n].final.to && s.after.from <= joined[n].after.to && s.after.from >= joined[n].after.from {
			last := &joined[n]
			last.closed = s.closed || last.closed && s.final.to <= last.final.to
			last.final.to, last.after.to = max(last.final.to, s.final.to), max(last.after.to, s.after.to)
		} else {
			joined = append(joined, s)
		}
	}
	reported := map[int]bool{}
	return slices.DeleteFunc(joined, func(s slip) bool {
		repeated := reported[s.after.from]
		reported[s.after.from] = true
		return repeated
	})
}

func (c *comparison) passage(s span) string {
	const neighbours, longest = 4, 24
	return c.after.quote(span{max(s.from-neighbours, 1), min(min(s.to, s.from+longest)+neighbours, len(c.after.words)-1)}, false)
}
