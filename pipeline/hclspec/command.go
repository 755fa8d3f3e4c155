package hclspec

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"baton/contracts"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/values"
	"baton/stages/script"
)

// command is a run attribute: a script with holes, an expression that gives a list of words, or a choice of two commands.
type command struct {
	at hcl.Range

	pieces   []script.Piece
	holes    []*attribute
	template *script.Template

	list *attribute

	condition       *attribute
	then, otherwise *command
}

func (l *loader) decodeCommand(b *body) *command {
	if !b.has(b.commandName()) {
		return nil
	}
	return l.commandOf(b, b.attributes[b.commandName()].Expr)
}

// commandName is the attribute that holds the block's command.
func (b *body) commandName() string {
	if b.has("do") {
		return "do"
	}
	return "run"
}

func (l *loader) commandOf(b *body, syntax hclsyntax.Expression) *command {
	c := &command{at: syntax.Range()}
	part := func(syntax hclsyntax.Expression, to schema.Type) *attribute {
		return l.compile(b, syntax, b.commandName(), to, b.spec.Attribute(b.commandName()).Sees)
	}
	switch n := syntax.(type) {
	case *hclsyntax.ParenthesesExpr:
		return l.commandOf(b, n.Expression)
	case *hclsyntax.ConditionalExpr:
		c.condition = part(n.Condition, schema.Bool)
		c.then, c.otherwise = l.commandOf(b, n.TrueResult), l.commandOf(b, n.FalseResult)
	case *hclsyntax.TemplateExpr:
		for _, written := range n.Parts {
			if literal, ok := written.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
				c.pieces = append(c.pieces, script.Piece{Text: literal.Val.AsString()})
				continue
			}
			hole := part(written, schema.Any)
			hole.broken = !l.checkHole(written) || hole.broken
			c.pieces, c.holes = append(c.pieces, script.Piece{Hole: true}), append(c.holes, hole)
		}
	default:
		c.list = part(syntax, schema.Any)
	}
	return c
}

// checkHole refuses what HCL takes for a template but cannot be meant as a value.
func (l *loader) checkHole(written hclsyntax.Expression) bool {
	text := l.textAt(written.Range())
	if bytes.HasPrefix(text, []byte("%{")) {
		l.errorf(written.Range(), "A script cannot hold a %{ } directive",
			`It would turn values into code. Use the shell's own if and for, a list such as ${var.loud ? ["-v"] : []}, or run = CONDITION ? "..." : "...".`)
		return false
	}
	if literal, ok := written.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.Number {
		l.errorf(written.Range(), "This is read as HCL, not passed to the command", "Here ${%s} is just the number. For the shell's argument, write $${%s}.", text, text)
		return false
	}
	return true
}

func (l *loader) textAt(at hcl.Range) []byte { return at.SliceBytes(l.files[at.Filename].Bytes) }

// probeCommand checks every branch of a command with what is known of its values, and compiles its scripts.
func (l *loader) probeCommand(ev *evaluation, c *command) {
	switch {
	case c == nil:
	case c.condition != nil:
		condition := ev.required(c.condition)
		l.probeBranch(ev, c.then, !condition.IsKnown() || condition.True())
		l.probeBranch(ev, c.otherwise, !condition.IsKnown() || condition.False())
	case c.list != nil:
		ev.words(c)
	default:
		shapes := make([]script.Shape, len(c.holes))
		for i, hole := range c.holes {
			shapes[i] = ev.holeValue(hole).Shape
		}
		l.compileScript(c, shapes)
	}
}

func (l *loader) probeBranch(ev *evaluation, c *command, taken bool) {
	outer := ev.passedOver
	ev.passedOver = outer || !taken
	l.probeCommand(ev, c)
	ev.passedOver = outer
}

func (l *loader) compileScript(c *command, shapes []script.Shape) {
	pieces, literal := slices.Clone(c.pieces), ""
	for i, next := 0, 0; i < len(pieces); i++ {
		if literal += strings.TrimSpace(pieces[i].Text); pieces[i].Hole {
			pieces[i].Shape = shapes[next]
			next++
		}
	}
	if literal == "" && len(shapes) == 1 && shapes[0] == script.String {
		l.errorf(c.at, wholeScriptSummary, wholeScriptDetail)
		return
	}
	template, problems := l.compileOnce(pieces)
	for _, problem := range problems {
		l.errorf(l.problemRange(c, problem), problem.Summary, "%s", problem.Detail)
	}
	if c.template == nil {
		c.template = template
	}
}

// compileOnce shares one template among the commands that are written alike, as those of a generated definition are.
func (l *loader) compileOnce(pieces []script.Piece) (*script.Template, []script.Problem) {
	var fields []string
	for _, piece := range pieces {
		fields = append(fields, piece.Text, strconv.FormatBool(piece.Hole), string(piece.Shape))
	}
	key := contracts.DigestOfFields(fields...)
	if template := l.templates[key]; template != nil {
		return template, nil
	}
	template, problems := script.Compile(pieces)
	if len(problems) == 0 {
		l.templates[key] = template
	}
	return template, problems
}

const (
	wholeScriptSummary = "A value cannot be a script"
	wholeScriptDetail  = `The shell never reads a value as code. Write the script here, with ${...} for its values; or keep it in a file and run that; or give a list of words, as in [var.program, "--flag"].`
)

// problemRange is the hole that a problem is about, or its line of a here-document.
func (l *loader) problemRange(c *command, problem script.Problem) hcl.Range {
	if problem.Hole >= 0 {
		return c.holes[problem.Hole].Range()
	}
	lines := bytes.SplitAfter(l.textAt(c.at), []byte("\n"))
	if problem.Line < 1 || problem.Line >= len(lines) {
		return c.at
	}
	start := hcl.Pos{Line: c.at.Start.Line + problem.Line, Column: 1, Byte: c.at.Start.Byte + len(bytes.Join(lines[:problem.Line], nil))}
	line := bytes.TrimSuffix(lines[problem.Line], []byte("\n"))
	return hcl.Range{Filename: c.at.Filename, Start: start, End: hcl.Pos{Line: start.Line, Column: len(bytes.Runes(line)) + 1, Byte: start.Byte + len(line)}}
}

// command resolves a command during a run.
func (ev *evaluation) command(c *command) script.Command {
	if c.condition != nil {
		if ev.required(c.condition).RawEquals(cty.True) {
			return ev.command(c.then)
		}
		return ev.command(c.otherwise)
	}
	var bind func() (script.Command, error)
	if c.list != nil {
		words := ev.words(c)
		ev.redirect(c.list, words, slices.Clone(words))
		bind = func() (script.Command, error) { return script.FromList(words) }
	} else {
		filled := make([]script.Value, len(c.holes))
		for i, hole := range c.holes {
			filled[i] = ev.holeValue(hole)
		}
		bind = func() (script.Command, error) { return ev.bindScript(c, filled) }
	}
	if ev.failed() {
		return script.Command{}
	}
	resolved, err := bind()
	if err != nil {
		at := c.at
		if problem := (*script.Problem)(nil); errors.As(err, &problem) && problem.Hole >= 0 && problem.Hole < len(c.holes) {
			at = c.holes[problem.Hole].Range()
		}
		ev.errorf(at, "Invalid command", "%s", err)
	}
	return ev.respell(resolved)
}

// bindScript fills a script's holes. Only then can it be told which values start a word that names a file of a module's caller.
func (ev *evaluation) bindScript(c *command, filled []script.Value) (script.Command, error) {
	bound, err := c.template.Bind(filled)
	if err != nil {
		return bound, err
	}
	changed := false
	for i, hole := range c.holes {
		changed = ev.redirect(hole, filled[i].Words, bound.Words) || changed
	}
	if changed {
		return c.template.Bind(filled)
	}
	return bound, nil
}

func (ev *evaluation) holeValue(hole *attribute) script.Value {
	v := ev.value(hole)
	words, err := wordsOf(v, nil)
	if err != nil {
		ev.errorf(hole.Range(), "Invalid value in a command", "The command cannot take this: %s.", err)
		return script.Value{}
	}
	filled := script.Value{Words: make([]string, len(words))}
	for i, word := range words {
		filled.Words[i] = word.Text
	}
	switch t := v.Type(); {
	case v.IsNull() || t == cty.String || t == cty.Bool:
		filled.Shape = script.String
	case values.IsList(t):
		filled.Shape = script.List
	case t == cty.Number && v.IsKnown() && strings.Contains(filled.Words[0], "."):
		filled.Shape = script.String
	case t == cty.Number && v.IsKnown():
		filled.Shape = script.Integer
	}
	return filled
}

// wordsOf appends a value's words: one for each element of a list, an empty one for null, a hole for what is unknown.
func wordsOf(v cty.Value, words []script.Piece) ([]script.Piece, error) {
	switch {
	case v.IsNull():
		return append(words, script.Piece{}), nil
	case values.IsMap(v.Type()):
		return nil, errors.New("a map or object is not a word; take one of its fields, or write values(...) or jsonencode(...)")
	case !v.IsKnown():
		return append(words, script.Piece{Hole: true}), nil
	case !values.IsList(v.Type()):
		text, err := values.Text(v)
		return append(words, script.Piece{Text: text}), err
	}
	for _, element := range v.AsValueSlice() {
		var err error
		if words, err = wordsOf(element, words); err != nil {
			return nil, err
		}
	}
	return words, nil
}

// words evaluates a list-form command. A word counts as literal when the definition spells it out, however the list was put together.
func (ev *evaluation) words(c *command) []string {
	v := ev.value(c.list)
	if v.Type() == cty.DynamicPseudoType && !v.IsNull() || v.IsNull() && ev.isExcused(c.list) {
		return nil
	}
	if v.IsNull() || !values.IsList(v.Type()) {
		ev.errorf(c.at, wholeScriptSummary, wholeScriptDetail)
		return nil
	}
	pieces, err := wordsOf(v, nil)
	if err != nil {
		ev.errorf(c.at, "Invalid value in a command", "The command cannot take this: %s.", err)
		return nil
	}
	words := make([]string, len(pieces))
	for i, piece := range pieces {
		words[i] = piece.Text
		if piece.Hole || !ev.literals[piece.Text] && !slices.Contains(c.list.Literals, piece.Text) {
			pieces[i] = script.Piece{Hole: true}
		}
	}
	for _, problem := range script.CheckList(pieces) {
		ev.errorf(c.at, problem.Summary, "%s", problem.Detail)
	}
	return words
}

// literalWords gives the words that a command's scripts spell out, whatever its values.
func (c *command) literalWords() []string {
	switch {
	case c == nil:
		return nil
	case c.condition != nil:
		return slices.Concat(c.then.literalWords(), c.otherwise.literalWords())
	case c.template == nil:
		return nil
	}
	// A script that takes no such filling names nothing that can be told.
	bound, _ := c.template.Bind(slices.Repeat([]script.Value{{Shape: script.Integer, Words: []string{"0"}}}, len(c.holes)))
	return bound.Words
}
