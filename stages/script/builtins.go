package script

import "strings"

func isBuiltin(name string) bool {
	switch name {
	case ".", ":", "alias", "bg", "bind", "break", "builtin", "caller", "cd", "command", "compgen", "complete",
		"compopt", "continue", "declare", "dirs", "disown", "enable", "eval", "exec", "exit", "export", "fc", "fg",
		"getopts", "hash", "help", "history", "jobs", "let", "local", "logout", "mapfile", "popd", "pushd", "read",
		"readarray", "readonly", "return", "set", "shift", "shopt", "source", "suspend", "times", "trap", "type",
		"typeset", "ulimit", "umask", "unalias", "unset", "wait":
		return true
	}
	return isAlsoProgram(name)
}

// isAlsoProgram reports whether a builtin stands in for a program that does much the same.
func isAlsoProgram(name string) bool {
	switch name {
	case "[", "echo", "false", "kill", "printf", "pwd", "test", "true":
		return true
	}
	return false
}

// builtinUses says which arguments a builtin reads as more than data.
func builtinUses(args []argument) []use {
	switch args[0].text {
	case "eval", "alias", "bind", "compgen", "complete", "enable", "fc", "jobs":
		return usesFrom(args, 1, asCode)
	case "trap":
		if _, first := options(args, ""); first < len(args) {
			return []use{{first, asCode}}
		}
	case "source", ".":
		if _, first := options(args, ""); first < len(args) {
			return scriptUses(args, first)
		}
	case "let":
		return usesFrom(args, 1, asNumber)
	case "unset", "declare", "typeset", "local", "export", "readonly":
		return usesFrom(args, 1, asName)
	case "getopts":
		return usesFrom(args[:min(3, len(args))], 2, asName)
	case "read":
		given, first := options(args, "adinNptu")
		return append(given.uses('a', asName), usesFrom(args, first, asName)...)
	case "mapfile", "readarray":
		given, first := options(args, "CcdnOsu")
		return append(given.uses('C', asCode), usesFrom(args, first, asName)...)
	case "printf":
		return namingOption(args, 'v')
	case "wait":
		return namingOption(args, 'p')
	case "test", "[":
		var uses []use
		for i := 2; i < len(args); i++ {
			if args[i-1].is("-v", "-R") {
				uses = append(uses, use{i, asName})
			}
		}
		return uses
	}
	return nil
}

// namingOption covers a builtin with one option that names a variable.
func namingOption(args []argument, letter byte) []use {
	given, first := options(args, string(letter))
	uses := given.uses(letter, asName)
	if first < len(args) && args[first].text == "" && !args[first-1].is("--") {
		uses = append(uses, use{first, asOperand})
	}
	return uses
}

// optionValues holds, for each option that takes a value, its letter and the argument with the value.
type optionValues []optionValue

type optionValue struct {
	letter byte
	index  int
}

func (o optionValues) uses(letter byte, r role) []use {
	var uses []use
	for _, v := range o {
		if v.letter == letter {
			uses = append(uses, use{v.index, r})
		}
	}
	return uses
}

// options reads a command's leading options as getopt does, and returns the index of its first operand.
func options(args []argument, withValue string) (given optionValues, first int) {
	for first = 1; first < len(args) && args[first].isOption(); first++ {
		arg := args[first]
		if arg.is("--") {
			return given, first + 1
		}
		at := strings.IndexAny(arg.text, withValue)
		if at < 0 || strings.HasPrefix(arg.text, "--") {
			continue
		}
		if arg.complete && at == len(arg.text)-1 {
			if first++; first == len(args) {
				break
			}
		}
		given = append(given, optionValue{arg.text[at], first})
	}
	return given, first
}
