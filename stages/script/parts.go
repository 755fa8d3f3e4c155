package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (a *analysis) fields(words []*syntax.Word, s scope) []word {
	fields := make([]word, len(words))
	for i, w := range words {
		fields[i] = a.field(w, s)
	}
	return fields
}

// field walks a word in a place that takes any number of words, so that a hole on its own may be a list.
func (a *analysis) field(node *syntax.Word, s scope) word {
	w := a.word(node, bare, s)
	a.mention(w)
	if w.dynamic || len(node.Parts) != 1 || len(w.segments) != 1 || w.segments[0].hole < 0 {
		return w
	}
	i := w.segments[0].hole
	var opening, closing string
	switch part := node.Parts[0].(type) {
	case *syntax.DblQuoted:
		opening, closing = `"`, `"`
	case *syntax.SglQuoted:
		opening, closing = `'`, `'`
		if part.Dollar {
			opening = `$'`
		}
	}
	// The author's quotes go, or an empty list would leave an empty word.
	if strings.HasSuffix(a.texts[i], opening) && strings.HasPrefix(a.texts[i+1], closing) {
		a.texts[i], a.texts[i+1] = strings.TrimSuffix(a.texts[i], opening), a.texts[i+1][len(closing):]
		a.holes[i].quoting, a.holes[i].spreads = bare, true
	}
	return w
}

// mention records a word that may name a file.
func (a *analysis) mention(w word) {
	if !w.dynamic {
		a.words = append(a.words, w)
	}
}

// word walks a word that stands in the given quoting.
func (a *analysis) word(node *syntax.Word, q quoting, s scope) word {
	var w word
	if node == nil {
		return w
	}
	var unquoted strings.Builder
	for _, part := range joinLiterals(node.Parts) {
		if lit, ok := part.(*syntax.Lit); ok && q == bare {
			unquoted.WriteString(lit.Value)
		}
		a.part(&w, part, q, s)
	}
	text := unquoted.String()
	w.pattern = isPattern(text)
	if strings.HasPrefix(text, "~") || strings.Contains(text, "=~") || strings.Contains(text, ":~") {
		w.dynamic = true
	}
	if w.pattern {
		a.refuseRanges(text)
	}
	return w
}

// joinLiterals undoes the parser's making a part of its own of each $ that starts no expansion.
func joinLiterals(parts []syntax.WordPart) []syntax.WordPart {
	var joined []syntax.WordPart
	var text strings.Builder
	for i, part := range parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			joined = append(joined, part)
			continue
		}
		text.WriteString(lit.Value)
		if i+1 < len(parts) {
			if _, more := parts[i+1].(*syntax.Lit); more {
				continue
			}
		}
		joined = append(joined, &syntax.Lit{Value: text.String()})
		text.Reset()
	}
	return joined
}

func (a *analysis) refuseRanges(unquoted string) {
	for _, rest := range strings.Split(unquoted, "{")[1:] {
		if inside, _, closed := strings.Cut(rest, "}"); closed && strings.Contains(inside, "..") && !strings.Contains(inside, ",") {
			for _, i := range a.holesIn(inside) {
				a.refuse(i, braceRange)
			}
		}
	}
}

func (a *analysis) part(w *word, part syntax.WordPart, q quoting, s scope) {
	switch p := part.(type) {
	case *syntax.Lit:
		a.literal(w, p.Value, q, s)
		return
	case *syntax.DblQuoted:
		w.dynamic = w.dynamic || p.Dollar // it may be translated
		for _, inner := range joinLiterals(p.Parts) {
			a.part(w, inner, doubleQuoted, s)
		}
		return
	case *syntax.SglQuoted:
		switch {
		case q != bare || s.expansion:
			// In arithmetic and in "${x:-'...'}" these are not quotes. In ${x:-'...'} they are,
			// but bash mismatches a pattern with the empty pair that closing them would leave.
			a.refuseWithin(p, insideExpansion)
		case p.Dollar:
			a.literal(w, p.Value, dollarQuoted, s)
		default:
			a.literal(w, p.Value, singleQuoted, s)
		}
		return
	case *syntax.ParamExp:
		if !w.dynamic && len(w.segments) == 0 && p.Param != nil && (p.Param.Value == "SHELL" || p.Param.Value == "BASH") {
			w.shell = true
		}
		w.flow = join(w.flow, a.parameter(p, q, s))
	case *syntax.CmdSubst:
		s.backticks = s.backticks || p.Backquotes
		w.flow = join(w.flow, a.statements(p.Stmts, s))
	case *syntax.ProcSubst:
		if p.Op == syntax.CmdOut {
			s.stdin = s.stdout
		}
		w.flow, w.stream = join(w.flow, a.statements(p.Stmts, s)), true
	case *syntax.ArithmExp:
		a.sum(p.X, arithmetic, s)
	}
	w.dynamic = true
}

// literal places the holes in a run of text, and adds the text to w.
func (a *analysis) literal(w *word, text string, q quoting, s scope) {
	segments := splitHoles(text, a.mark)
	for n, seg := range segments {
		if seg.hole >= 0 {
			a.holes[seg.hole].quoting = q
			a.bodies[s.function] = append(a.bodies[s.function], seg.hole)
			if q == arithmetic && strings.HasSuffix(a.texts[seg.hole], "-") {
				a.texts[seg.hole] += " " // or a negative number would make it --
			}
			w.flow = join(w.flow, &flow{hole: seg.hole})
			w.add(seg)
			continue
		}
		if n+1 < len(segments) && q != singleQuoted {
			seg.text = a.disarm(seg.text, segments[n+1].hole, q, s)
		}
		if s.numeric {
			for name := range strings.FieldsFuncSeq(seg.text, func(r rune) bool { return !isNameChar(r) }) {
				w.flow = join(w.flow, a.variable(name))
			}
		}
		w.addText(seg.text, q)
	}
}

// disarm keeps a backslash or $ at the end of text from acting on the reference that will fill the hole after it.
// Each then means what it would before an ordinary character. It returns the text to read in its place.
func (a *analysis) disarm(text string, hole int, q quoting, s scope) string {
	var old, replacement string
	switch rest, dollar := strings.CutSuffix(text, "$"); {
	case s.backticks && strings.HasSuffix(a.texts[hole], `\`):
		old = `\`
	case endsInEscape(text) && q == bare:
		old = `\`
	case endsInEscape(text):
		old, replacement = `\`, `\\`
	case dollar && q == bare && (!s.backticks || !endsInEscape(rest)):
		// Not \$: in an array inside $(...), bash 5.2 takes \$" for the start of $"...".
		old, replacement = `$`, `'$'`
		if endsInEscape(rest) {
			old = `\$`
		}
	case dollar && !endsInEscape(rest) && q != dollarQuoted:
		old, replacement = `$`, `\$`
	default:
		return text
	}
	before, adjacent := strings.CutSuffix(a.texts[hole], old)
	if s.backticks || !adjacent { // each level of backticks takes a level of backslashes
		a.refuse(hole, escapeBeforeValue)
		return text
	}
	a.texts[hole] = before + replacement
	return strings.TrimSuffix(text, old) + strings.Trim(replacement, "'")
}

// parameter walks $NAME or ${NAME...}, and returns what it may expand to.
func (a *analysis) parameter(p *syntax.ParamExp, q quoting, s scope) *flow {
	if p.Param == nil {
		return nil
	}
	name := p.Param.Value
	s.expansion = true
	held := a.variable(name)
	if strings.Trim(name, "0123456789@*") == "" {
		held = a.arguments(s.function)
	}
	a.subscript(name, p.Index, s)
	if p.Slice != nil {
		a.sum(p.Slice.Offset, arithmetic, s)
		a.sum(p.Slice.Length, arithmetic, s)
	}
	if p.Length || p.Names != 0 {
		return nil
	}
	if p.Excl {
		if index, ok := p.Index.(*syntax.Word); !ok || index.Lit() != "@" && index.Lit() != "*" {
			a.demand(held, asName)
		}
		return nil
	}
	s.numeric = s.numeric && p.Exp != nil
	if p.Repl != nil {
		a.word(p.Repl.Orig, bare, s)
		if q != bare && p.Repl.With != nil { // versions of bash disagree on what quotes mean there
			a.refuseWithin(p.Repl.With, insideExpansion)
		}
		return join(held, a.word(p.Repl.With, bare, s).flow)
	}
	if p.Exp != nil && p.Exp.Word != nil {
		return a.expansion(p.Exp, held, q, s)
	}
	return held
}

func (a *analysis) expansion(e *syntax.Expansion, held *flow, q quoting, s scope) *flow {
	switch e.Op {
	case syntax.OtherParamOps:
		if e.Word.Lit() == "P" {
			a.demand(held, asCode)
		}
		if e.Word.Lit() == "Q" {
			return linked(throughProgram, held)
		}
		return held
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if q == bare { // the result would be split whatever quotes are inside
			a.refuseWithin(e.Word, insideExpansion)
		}
		held.receive(a.word(e.Word, q, s).flow)
		return held
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return a.word(e.Word, q, s).flow
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return join(held, a.word(e.Word, q, s).flow)
	default: // a pattern, in which quotes count even inside double quotes
		a.word(e.Word, bare, s)
		return held
	}
}
