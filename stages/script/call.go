package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// argument is what is known of one of a command's words.
type argument struct {
	text     string // all of it, or how it starts
	complete bool
	stream   bool // a process substitution
}

func (a argument) is(texts ...string) bool { return a.complete && slices.Contains(texts, a.text) }

func (a argument) isOption() bool { return strings.HasPrefix(a.text, "-") && !a.is("-") }

// program is the name of the program that the argument names, if that is known.
func (a argument) program() string {
	if !a.complete {
		return ""
	}
	return programName(a.text)
}

func programName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// use says that a command reads one of its arguments, or its standard input, in a role.
type use struct {
	index int
	role  role
}

const standardInput = -1

// usesFrom gives a role to every argument from index on.
func usesFrom(args []argument, index int, r role) []use {
	var uses []use
	for ; index < len(args); index++ {
		uses = append(uses, use{index, r})
	}
	return uses
}

// commandIndex skips the builtins that only run another command.
func commandIndex(args []argument) int {
	i := 0
	for i < len(args) && args[i].is("command", "builtin") {
		for i++; i < len(args) && args[i].complete && args[i].isOption(); i++ {
			if strings.ContainsAny(args[i].text, "vV") {
				return len(args) // it only describes the command
			}
		}
	}
	return i
}

// commandUses says which words of a command in a script are more than data.
func commandUses(args []argument) []use {
	start := commandIndex(args)
	if start == len(args) {
		return nil
	}
	args = args[start:]
	uses := append(programUses(args), use{0, asProgram})
	if args[0].complete {
		uses = append(uses, builtinUses(args)...)
	}
	for i := range uses {
		if uses[i].index != standardInput {
			uses[i].index += start
		}
	}
	return uses
}

// call is a command that values can turn into another, as in "bash VALUE VALUE". It is checked again with them.
type call struct {
	words []word
	stdin *flow
}

// call walks a simple command and returns what it prints.
func (a *analysis) call(c *syntax.CallExpr, s scope) *flow {
	for _, as := range c.Assigns {
		a.assignment(as, s)
	}
	words := a.fields(c.Args, s)
	args := make([]argument, len(words))
	for i, w := range words {
		args[i] = w.argument()
	}
	for _, u := range commandUses(args) {
		switch {
		case u.index == standardInput:
			a.demand(s.stdin, u.role)
		case u.role != asProgram || words[u.index].dynamic: // checkCall judges a name that values spell out
			a.demand(words[u.index].flow, u.role)
		}
	}
	start := commandIndex(args)
	if start == len(args) {
		return nil
	}
	if slices.ContainsFunc(words, word.hasHole) && dependsOnValues(args[start:]) {
		a.calls = append(a.calls, call{words, s.stdin})
	}
	return a.effects(args[start:], words[start:], s)
}

func dependsOnValues(args []argument) bool {
	return !args[0].complete || isBuiltin(args[0].text) || isWrapper(args[0].program()) ||
		slices.ContainsFunc(args, func(a argument) bool { return isShell(a.program()) })
}

// effects records where a command puts its arguments and input, and returns what it prints.
func (a *analysis) effects(args []argument, words []word, s scope) *flow {
	name, given := args[0].text, flowOf(words[1:])
	a.variable("_").receive(words[len(words)-1].flow)
	switch name {
	case "set":
		rest := words[1:]
		if len(rest) > 0 && args[1].is("--") {
			rest = rest[1:]
		}
		a.arguments(s.function).receive(series(rest))
	case "exec":
		a.input("").receive(s.stdin)
	case "read", "mapfile", "readarray":
		a.variable("REPLY").receive(s.stdin)
		a.variable("MAPFILE").receive(s.stdin)
		a.assignNamed(args, s.stdin)
		return nil
	case "getopts":
		a.variable("OPTARG").receive(join(given, a.arguments(s.function)))
	case "printf":
		if len(args) > 1 && args[1].is("%q", "%q ", `%q\n`, "%d", `%d\n`, "%.0f", `%.0f\n`) {
			given = linked(throughProgram, given)
		}
		a.assignNamed(args, given)
		return given
	case "echo", "basename", "dirname":
		return given
	case "cat", "cut", "head", "rev", "sed", "sort", "tail", "tee", "tr", "uniq":
		printed := join(s.stdin, linked(throughProgram, given))
		for _, w := range words {
			if w.stream {
				printed = join(printed, w.flow)
			}
		}
		return printed
	}
	printed := linked(throughProgram, given, s.stdin)
	if !args[0].complete || name == "" {
		return printed
	}
	// It may be a function, declared before or after.
	a.arguments(name).receive(series(words[1:]))
	a.input(name).receive(s.stdin)
	return join(printed, a.output(name))
}

// assignNamed lets a flow into each variable that a builtin's arguments name.
func (a *analysis) assignNamed(args []argument, f *flow) {
	for _, u := range builtinUses(args) {
		if u.role == asName {
			name, _, _ := strings.Cut(strings.TrimPrefix(args[u.index].text, "-v"), "[")
			a.variable(name).receive(f)
		}
	}
}

// checkCall judges a command again, now that its values are known.
func (t *Template) checkCall(c call, values []Value, seen map[visit]bool) error {
	var args []argument
	var origins []word
	for _, w := range c.words {
		known := w.argument()
		if !w.hasHole() {
			args, origins = append(args, known), append(origins, w)
			continue
		}
		w.pattern = false
		for _, text := range w.expand(nil, values) {
			args, origins = append(args, argument{text: text, complete: !w.dynamic}), append(origins, w)
		}
	}
	uses := commandUses(args)
	if t.plain {
		uses = programUses(args)
	}
	for _, u := range uses {
		source := c.stdin
		if u.index != standardInput {
			source = origins[u.index].flow
		}
		for _, i := range source.holes(u.role, seen) {
			words := values[i].Words
			if u.role == asProgram && args[u.index].complete {
				words = []string{args[u.index].text}
			}
			if !t.admits(u.role, words) {
				return t.problem(i, u.role.refusal())
			}
		}
	}
	// "command" and "builtin" are skipped above, and are builtins too.
	for i := range min(commandIndex(args), len(args)) {
		if holes := origins[i].flow.holes(asProgram, seen); len(holes) > 0 && !t.plain && args[i].is("command", "builtin") {
			return t.problem(holes[0], notProgram)
		}
	}
	return nil
}
