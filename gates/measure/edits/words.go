package edits

import (
	"slices"
	"strings"
)

// Evidence that a passage is the one that was corrected is counted in matching words.
const (
	wordWeight      = 3
	characterWeight = 2 // of a script without spaces
	strayPenalty    = 2

	enoughOnOneSide = 2 * wordWeight // where both sides must match
	enoughIfClean   = 3 * wordWeight // with no stray word near
	enough          = 4 * wordWeight

	reach = 10 // words that are looked at on each side
)

func (c *comparison) weight(i int) int {
	if c.final.words[i].unspaced {
		return characterWeight
	}
	return wordWeight
}

// flank is the evidence on one side of a word.
type flank struct {
	weight int
	stray  bool // a word near by matches nothing
	edge   bool // it runs to the start or end of all three texts
}

func (f flank) holds() bool { return f.weight >= enoughOnOneSide || f.edge }

// flank weighs the words that carry on from matched word i, leftwards for a step of -1, as far as a cut or new text.
func (c *comparison) flank(i, step int) flank {
	f := flank{edge: i == 0 || i == len(c.origins)-1}
	sum, last, cut := 0, i, false
	for j := i + step; j >= 0 && j < len(c.origins) && (j-i)*step <= reach; j += step {
		switch {
		case c.origins[j] == unmatched:
			sum -= strayPenalty
			f.stray, cut = true, cut || j-step != last // two in a row are other words, not a slip of the ear
		case cut || !c.carriesOn(min(last, j), max(last, j)):
			cut = true
		default:
			sum, last = sum+c.weight(j), j
			f.weight = max(f.weight, sum)
			f.edge = f.edge || !f.stray && (j == 0 || j == len(c.origins)-1)
		}
	}
	return f
}

// carriesOn reports whether matched word j follows matched word i with at most one word dropped between them.
func (c *comparison) carriesOn(i, j int) bool {
	return c.origins[i] < c.origins[j] && c.origin(j).shared-c.origin(i).shared <= j-i+1
}

// placed reports whether words of the final text, the first and last of them matched, surely come from where they were aligned.
func (c *comparison) placed(s span) bool {
	left, right := c.flank(s.from, -1), c.flank(s.to-1, 1)
	weight := left.weight + right.weight
	for i := s.from; i < s.to; i++ {
		if c.origins[i] != unmatched {
			weight += c.weight(i)
		}
	}
	return weight >= enough || weight >= enoughIfClean && !left.stray && !right.stray || left.edge && right.edge
}

// draftWords finds words that a correction replaced or took out.
func (c *comparison) draftWords() []slip {
	const maxStrays = 2
	var slips []slip
	for i := 0; i < len(c.origins); i++ {
		first := c.origin(i)
		if first == nil || first.side != draftOnly {
			continue
		}
		words := span{i, i + 1}
		for j := i + 1; j <= words.to+maxStrays; j++ {
			if n := c.origin(j); n != nil {
				if n.side != draftOnly || n.fork != first.fork {
					break
				}
				words.to = j + 1
			}
		}
		if fork := c.corrections[first.fork]; c.placed(words) {
			slips = append(slips, slip{after: fork.after, final: c.widen(words, fork.before)})
		}
		i = words.to - 1
	}
	return slips
}

// widen takes in the misheard words that stand where the rest of the draft's words stood.
func (c *comparison) widen(words, draft span) span {
	left, right := c.origin(words.from).before-draft.from, draft.to-1-c.origin(words.to-1).before
	for ; left > 0 && c.origins[words.from-1] == unmatched; left-- {
		words.from--
	}
	for ; right > 0 && words.to < len(c.origins)-1 && c.origins[words.to] == unmatched; right-- {
		words.to++
	}
	return words
}

// absentWords finds passages that stand on both sides of a correction without the words that it put in:
// either nothing stands there, as in the draft, or the speech was misheard in a new way.
func (c *comparison) absentWords() []slip {
	var slips []slip
	left := 0 // the last word that both texts have
	for right := 1; right < len(c.origins); right++ {
		n := c.origin(right)
		if n == nil || n.side == correctedOnly {
			continue
		}
		if n.side == both && c.origin(left).side == both && n.fork == c.origin(left).fork+1 {
			if s, ok := c.absentBetween(left, right); ok {
				slips = append(slips, s)
			}
		}
		left = right
	}
	return slips
}

func (c *comparison) absentBetween(left, right int) (slip, bool) {
	const maxMisheard, maxExtra = 1, 2
	fork := c.corrections[c.origin(left).fork]
	// A neighbour that did not match must have a misheard word in its place, or this is a cut.
	skippedLeft, skippedRight := fork.after.from-c.origin(left).after-1, c.origin(right).after-fork.after.to
	inPlace := span{left + 1 + skippedLeft, right - skippedRight}
	switch {
	case fork.after.len() == 0 || skippedLeft+skippedRight > maxMisheard:
	case inPlace.len() < 0 || inPlace.len() > max(fork.before.len(), fork.after.len())+maxExtra:
	case inPlace.len() == 0 && fork.before.len() > 0: // just these words were cut
	case c.holdsCorrection(span{left + 1, right}, fork.after):
	default:
		return slip{after: fork.after, final: inPlace}, c.anchors(left, -1) && c.anchors(right, 1)
	}
	return slip{}, false
}

func (c *comparison) anchors(i, step int) bool {
	f := c.flank(i, step)
	f.weight += c.weight(i)
	return f.holds()
}

// holdsCorrection reports whether words of the final text are the corrected words: most of them, nothing but some of them, or all spaced otherwise.
func (c *comparison) holdsCorrection(words, corrected span) bool {
	wanted, found := c.after.keys[corrected.from:corrected.to], 0
	for i := words.from; i < words.to; i++ {
		if c.origins[i] != unmatched || len(wanted) <= reach && slices.Contains(wanted, c.final.keys[i]) {
			found++
		}
	}
	return found > 0 && (found == words.len() || 2*found > len(wanted)) ||
		strings.Contains(c.runTogether(c.final.keys[words.from:words.to]), c.runTogether(wanted))
}

func (c *comparison) runTogether(keys []key) string {
	var joined strings.Builder
	for _, k := range keys {
		joined.WriteString(c.vocabulary.folded[k])
	}
	return joined.String()
}
