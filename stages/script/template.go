package script

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Piece is literal text of a script, or a hole where an interpolation stands.
type Piece struct {
	Text  string
	Hole  bool
	Shape Shape // of a hole, as far as validation can tell
}

// Problem is a reason to refuse a command. It never quotes a value, which may be secret.
type Problem struct {
	Hole    int // index among the holes, or -1
	Line    int // 1-based in the script, or 0
	Summary string
	Detail  string // what to write instead
}

func (p *Problem) Error() string { return p.Summary + ". " + p.Detail }

// Template is a checked script with holes. It is immutable, and safe for concurrent use.
type Template struct {
	texts     []string // the text around the holes: one more than there are holes
	holes     []hole
	words     []word // those that may name a file
	targets   []word // of redirections that write
	plain     bool   // words is the whole command, and it needs no shell
	calls     []call // those whose meaning depends on the values
	functions map[string]bool
}

// hole is what the script does with one interpolation.
type hole struct {
	shape   Shape
	line    int
	quoting quoting
	spreads bool   // it is a whole word in a place that takes any number of words
	uses    []role // beyond being data
}

// Compile checks a script and returns all its problems at once.
func Compile(pieces []Piece) (*Template, []Problem) {
	t := newTemplate(pieces)
	file, mark, problem := t.parse()
	if problem != nil {
		return nil, []Problem{*problem}
	}
	a := newAnalysis(t, mark)
	a.file(file)
	for i, h := range t.holes {
		if refusal, refused := h.refusal(); refused {
			a.refuse(i, refusal)
		}
	}
	if len(a.problems) > 0 {
		slices.SortFunc(a.problems, func(x, y Problem) int { return x.Hole - y.Hole })
		return nil, a.problems
	}
	return t, nil
}

func newTemplate(pieces []Piece) *Template {
	t := &Template{}
	var text strings.Builder
	line := 1
	for _, piece := range pieces {
		if !piece.Hole {
			text.WriteString(piece.Text)
			line += strings.Count(piece.Text, "\n")
			continue
		}
		t.texts = append(t.texts, text.String())
		t.holes = append(t.holes, hole{shape: piece.Shape, line: line})
		text.Reset()
	}
	t.texts = append(t.texts, text.String())
	return t
}

// refusal says what is wrong with the hole whatever its value.
func (h hole) refusal() (refusal, bool) {
	if h.quoting == unplaced {
		return unsupportedPlace, true
	}
	for _, use := range h.uses {
		if !use.admitsShape(h.shape) {
			return use.refusal(), true
		}
	}
	return listInWord, h.shape == List && !h.spreads
}

// Bind fills the holes, one value each. A refusal is a *Problem.
func (t *Template) Bind(values []Value) (Command, error) {
	if len(values) != len(t.holes) {
		return Command{}, fmt.Errorf("the script has %d holes but was given %d values", len(t.holes), len(values))
	}
	for i, value := range values {
		if err := t.checkValue(i, value); err != nil {
			return Command{}, err
		}
	}
	seen := map[visit]bool{}
	for _, c := range t.calls {
		if err := t.checkCall(c, values, seen); err != nil {
			return Command{}, err
		}
	}
	var words, patterns, targets []string
	for _, w := range t.words {
		if words = w.expand(words, values); w.pattern {
			patterns = w.expand(patterns, values)
		}
	}
	written := map[string]bool{}
	for _, w := range t.targets {
		targets = w.expand(targets, values)
	}
	for _, target := range targets {
		written[path.Clean(target)] = true
	}
	if t.plain {
		return FromList(words)
	}
	return Command{
		Script:   t.render(values, hole.reference),
		Values:   values,
		Words:    slices.DeleteFunc(withOptionValues(words), func(w string) bool { return written[path.Clean(w)] }),
		Patterns: patterns,
		Targets:  targets,
		Text:     strings.TrimSpace(t.render(values, hole.display)),
	}, nil
}

func (t *Template) checkValue(i int, value Value) error {
	switch {
	case value.Shape != List && len(value.Words) != 1:
		return fmt.Errorf("value %d is not a list but has %d words", i, len(value.Words))
	case value.Shape == List && !t.holes[i].spreads:
		return t.problem(i, listInWord)
	case slices.ContainsFunc(value.Words, hasNUL):
		return t.problem(i, nulByte)
	}
	for _, use := range t.holes[i].uses {
		if !t.admits(use, value.Words) {
			return t.problem(i, use.refusal())
		}
	}
	return nil
}

func (t *Template) problem(i int, r refusal) *Problem { return r.at(i, t.holes[i].line) }

// render joins the texts with what fill gives for each hole.
func (t *Template) render(values []Value, fill func(h hole, index int, value Value) string) string {
	var b strings.Builder
	for i, h := range t.holes {
		b.WriteString(t.texts[i])
		b.WriteString(fill(h, i, values[i]))
	}
	b.WriteString(t.texts[len(t.holes)])
	return b.String()
}

// withOptionValues adds the value part of each --option=value and NAME=value.
func withOptionValues(words []string) []string {
	all := make([]string, 0, len(words))
	for _, w := range words {
		if w == "" {
			continue
		}
		all = append(all, w)
		if name, value, _ := strings.Cut(w, "="); value != "" && isInert(name) {
			all = append(all, value)
		}
	}
	return all
}

func hasNUL(s string) bool { return strings.IndexByte(s, 0) >= 0 }
