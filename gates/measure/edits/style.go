package edits

import (
	"strings"
	"unicode"
)

// house is how much case and punctuation the final text keeps. Subtitles often drop some
// or all of them on purpose, and a correction that is dropped with the rest is not lost.
type house struct {
	cased       bool
	apostrophes bool
	stops       bool // commas or full stops
	marks       map[markUse]bool
}

type markUse struct {
	mark      rune
	atLineEnd bool
}

func houseOf(t *text) house {
	h := house{
		cased: strings.ContainsFunc(t.source, unicode.IsUpper) && strings.ContainsFunc(t.source, unicode.IsLower),
		marks: map[markUse]bool{},
	}
	for i := 1; i < len(t.words); i++ {
		h.apostrophes = h.apostrophes || strings.ContainsAny(t.form(i), "'’")
		gap := t.gap(i)
		if inNumber := t.joins(i) && strings.ContainsAny(gap, ",."); gap != " " && !inNumber {
			for _, mark := range plain(gap) {
				h.marks[markUse{mark, strings.Contains(gap, "\n")}] = true
				h.stops = h.stops || isStop(mark)
			}
		}
	}
	return h
}

func isStop(mark rune) bool { return mark == ',' || mark == '.' }

// joins reports whether the gap before word i lies inside one written word, as in "B-roll".
func (t *text) joins(i int) bool {
	return i > 1 && !t.words[i-1].unspaced && !t.words[i].unspaced && !strings.ContainsFunc(t.gap(i), unicode.IsSpace)
}

// kept returns the marks that the house would keep in the gap before word i of t.
func (h house) kept(marks string, t *text, i int) string {
	gap := t.gap(i)
	atLineEnd := strings.Contains(gap, "\n")
	// A line break stands in for a stop, and in Chinese subtitles so does a space.
	pause := atLineEnd || (t.words[i-1].unspaced || t.words[i].unspaced) && strings.ContainsFunc(gap, unicode.IsSpace)
	return strings.Map(func(mark rune) rune {
		if h.marks[markUse{mark, atLineEnd}] || h.stops && (!isStop(mark) || !pause) {
			return mark
		}
		return -1
	}, plain(marks))
}

// draftStyle finds words that have the draft's case, apostrophes or punctuation where these were corrected.
func (c *comparison) draftStyle() []slip {
	h := houseOf(c.final)
	var slips []slip
	for i := 1; i < len(c.origins); i++ {
		n := c.origin(i)
		if n == nil || n.side == draftOnly {
			continue
		}
		if c.draftPunctuation(h, i) && c.placed(span{i - 1, i + 1}) {
			s := slip{after: span{n.after - 1, n.after}, final: span{i - 1, i}, closed: true}
			if c.after.joins(n.after) || c.final.joins(i) {
				s.after.to, s.final.to, s.closed = n.after+1, i+1, false
			}
			slips = append(slips, s)
		}
		if c.draftSpelling(h, i) && c.placed(span{i, i + 1}) {
			slips = append(slips, slip{after: span{n.after, n.after + 1}, final: span{i, i + 1}})
		}
	}
	return slips
}

// draftPunctuation judges the gap before matched word i.
func (c *comparison) draftPunctuation(h house, i int) bool {
	previous, n := c.origin(i-1), c.origin(i)
	if previous == nil || previous.side != both || n.side != both || c.origins[i] != c.origins[i-1]+1 ||
		c.before.gap(n.before) == c.after.gap(n.after) {
		return false
	}
	draft, corrected := h.kept(c.before.gap(n.before), c.final, i), h.kept(c.after.gap(n.after), c.final, i)
	return draft != corrected && plain(c.final.gap(i)) == draft
}

// draftSpelling judges the case and apostrophes of matched word i.
func (c *comparison) draftSpelling(h house, i int) bool {
	n := c.origin(i)
	if c.final.form(i) == c.after.form(n.after) {
		return false
	}
	final, corrected := plain(c.final.form(i)), plain(c.after.form(n.after))
	draft := strings.ToLower(corrected) // a new word that arrives without its capitals is half lost
	if n.side == both {
		draft = plain(c.before.form(n.before))
	}
	if !strings.EqualFold(draft, corrected) {
		return (h.apostrophes || h.stops) && strings.EqualFold(final, draft)
	}
	// A word that now opens a line or a sentence may have been given a capital for that.
	opens := i == 1 || strings.ContainsAny(c.final.gap(i), "\n.?!")
	if opens && final != strings.ToLower(final) && corrected == strings.ToLower(corrected) {
		return false
	}
	return h.cased && draft != corrected && final == draft
}
