package script

import (
	"slices"
	"strconv"
	"strings"
)

// role is a way in which a shell reads a word as more than data.
type role uint8

const (
	asCode       role = iota // eval, sh -c, trap
	asInput                  // a shell's standard input
	asName                   // of a variable: its subscript would be evaluated
	asArray                  // declare -a NAME=TEXT
	asNumber                 // arithmetic
	asDescriptor             // >&WORD, which expands anything but a number twice
	asProgram                // the first word of a command
	asOperand                // where printf or wait would take an option
	asRemoteWord             // ssh and watch join their arguments into a script
)

func (r role) refusal() refusal {
	return [...]refusal{
		asCode: valueAsCode, asInput: valueAsInput, asName: valueAsName, asArray: valueAsArray, asNumber: notInteger,
		asDescriptor: notDescriptor, asProgram: notProgram, asOperand: notOperand, asRemoteWord: notInert,
	}[r]
}

// admitsShape reports whether any value of that shape could be safe in the role.
func (r role) admitsShape(shape Shape) bool {
	switch r {
	case asCode, asInput, asName, asArray:
		return false
	case asNumber, asDescriptor:
		return shape != String
	default:
		return true
	}
}

// follows reports whether the role cares about values that reach it by such a link.
// Arithmetic on what a program prints is everyday use; running what it prints cannot be vouched for.
func (r role) follows(l link) bool {
	switch l {
	case throughProgram:
		return r == asCode || r == asInput
	case laterWord:
		return r != asProgram && r != asOperand
	default:
		return true
	}
}

// admits reports whether a value's words are safe in the role.
func (t *Template) admits(r role, words []string) bool {
	var safe func(string) bool
	switch r {
	case asNumber, asDescriptor:
		safe = isInteger
	case asRemoteWord:
		safe = isInert
	case asProgram:
		return len(words) == 0 || !t.functions[words[0]] && (!isBuiltin(words[0]) || isAlsoProgram(words[0]))
	case asOperand:
		return len(words) == 0 || !strings.HasPrefix(words[0], "-") || !strings.Contains(words[0], "[")
	default:
		return false
	}
	return !slices.ContainsFunc(words, func(w string) bool { return !safe(w) })
}

// isInteger accepts only what bash reads as the same number: it takes 010 for eight, and wraps past 64 bits.
func isInteger(s string) bool {
	n, err := strconv.ParseInt(s, 10, 64)
	return err == nil && strconv.FormatInt(n, 10) == s
}

// isInert reports whether s is one word that means itself to a shell, with no quotes.
func isInert(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r < 0x80 && !isNameChar(r) && !strings.ContainsRune("-./:=@%+,", r)
	})
}

func isNameChar(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}
