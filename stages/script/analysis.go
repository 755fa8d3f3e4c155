package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// analysis walks a parsed script once and fills in its Template. A hole that the walk does not
// place is refused, so syntax that it does not know is safe.
type analysis struct {
	*Template
	mark      string
	problems  []Problem
	refused   map[int]bool
	variables map[string]*flow
	// attributes holds, by variable, the option letters that it is declared with anywhere in the script.
	attributes map[string]string
	bodies     map[string][]int // the holes in each function
	demands    []demand
	// atEnd holds what depends on declarations that may come later in the text.
	atEnd []func()
}

// demand says that whatever reaches a flow is read in a role.
type demand struct {
	flow *flow
	role role
}

// scope is what a piece of syntax inherits from those around it.
type scope struct {
	function  string
	stdin     *flow
	stdout    *flow // of the nearest statement, for >(...)
	backticks bool
	expansion bool // inside ${NAME...}
	numeric   bool // text here is read as arithmetic, so a name in it is a variable
}

func newAnalysis(t *Template, mark string) *analysis {
	t.functions = map[string]bool{}
	return &analysis{
		Template: t, mark: mark, refused: map[int]bool{},
		variables: map[string]*flow{}, attributes: map[string]string{}, bodies: map[string][]int{},
	}
}

func (a *analysis) file(file *syntax.File) {
	// The parser takes a carriage return for a space, and bash does not.
	hasReturn := slices.ContainsFunc(a.texts, func(s string) bool { return strings.Contains(s, "\r") })
	a.statements(file.Stmts, scope{stdin: a.input("")})
	a.plain = !hasReturn && a.isPlain(file)
	if len(a.holes) == 0 {
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if c, ok := node.(*syntax.Comment); ok {
			for _, i := range a.holesIn(c.Text) {
				a.holes[i].quoting, a.holes[i].spreads = comment, true
			}
		}
		return true
	})
	for _, finish := range a.atEnd {
		finish()
	}
	for name, f := range a.variables {
		if r, special := a.roleOfVariable(name); special {
			a.demand(f, r)
		}
	}
	a.settle()
}

// settle hands each demand to the holes that reach it.
func (a *analysis) settle() {
	slices.SortStableFunc(a.demands, func(x, y demand) int { return int(x.role) - int(y.role) })
	seen := map[visit]bool{}
	for _, d := range a.demands {
		for _, i := range d.flow.holes(d.role, seen) {
			a.holes[i].uses = append(a.holes[i].uses, d.role)
		}
	}
}

func (a *analysis) isPlain(file *syntax.File) bool {
	stmt := file.Stmts[0]
	c, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(file.Stmts) > 1 || stmt.Negated || stmt.Background || len(stmt.Redirs) > 0 || len(c.Assigns) > 0 {
		return false
	}
	for _, w := range c.Args {
		if !isLiteral(w.Parts) {
			return false
		}
	}
	if len(a.words) != len(c.Args) || slices.ContainsFunc(a.words, func(w word) bool { return w.pattern }) {
		return false
	}
	name := a.words[0].argument()
	if name.is("true", "false") {
		return len(a.words) == 1 // the programs take --help
	}
	return !name.complete || name.text != "" && !isBuiltin(name.text)
}

func isLiteral(parts []syntax.WordPart) bool {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			if !isLiteral(part.Parts) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (a *analysis) demand(f *flow, r role) {
	if f != nil {
		a.demands = append(a.demands, demand{f, r})
	}
}

// refuse records the first problem of each hole.
func (a *analysis) refuse(hole int, r refusal) {
	if !a.refused[hole] {
		a.refused[hole] = true
		a.problems = append(a.problems, *a.problem(hole, r))
	}
}

// refuseWithin refuses every hole in node.
func (a *analysis) refuseWithin(node syntax.Node, r refusal) {
	syntax.Walk(node, func(node syntax.Node) bool {
		var text string
		switch node := node.(type) {
		case *syntax.Lit:
			text = node.Value
		case *syntax.SglQuoted:
			text = node.Value
		}
		for _, i := range a.holesIn(text) {
			a.refuse(i, r)
		}
		return true
	})
}

func (a *analysis) holesIn(text string) []int {
	var holes []int
	for _, s := range splitHoles(text, a.mark) {
		if s.hole >= 0 {
			holes = append(holes, s.hole)
		}
	}
	return holes
}

// variable is all that a shell variable may ever hold.
func (a *analysis) variable(name string) *flow {
	if a.variables[name] == nil {
		a.variables[name] = &flow{hole: -1}
	}
	return a.variables[name]
}

// A function's arguments, input and output are variables under names that no script can use.
// The function "" is the script itself.
func (a *analysis) arguments(function string) *flow { return a.variable("@" + function) }
func (a *analysis) input(function string) *flow     { return a.variable("<" + function) }
func (a *analysis) output(function string) *flow    { return a.variable(">" + function) }

// roleOfVariable says how the shell reads whatever is assigned to a variable.
func (a *analysis) roleOfVariable(name string) (role, bool) {
	switch name {
	case "PS0", "PS1", "PS2", "PS4", "PROMPT_COMMAND", "BASH_ENV", "BASH_ALIASES":
		return asCode, true
	case "RANDOM", "SRANDOM", "OPTIND", "SECONDS", "HISTCMD", "BASHPID", "MAILCHECK":
		return asNumber, true
	}
	if strings.Contains(a.attributes[name], "n") {
		return asName, true
	}
	return asNumber, strings.Contains(a.attributes[name], "i")
}
