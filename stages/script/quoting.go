package script

import (
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// variablePrefix and a hole's index name the shell variable that holds its value.
const variablePrefix = "__baton_"

func variableName(index int) string { return variablePrefix + strconv.Itoa(index) }

// quoting is how the shell reads the text around a hole.
type quoting uint8

const (
	unplaced quoting = iota // not in any place known to be safe
	bare
	doubleQuoted
	singleQuoted
	dollarQuoted // $'...'
	hereDocument
	arithmetic
	comment
)

// reference is the code that yields the hole's value from its variable.
func (h hole) reference(index int, value Value) string {
	name := variableName(index)
	switch {
	case value.Shape == List && len(value.Words) == 0:
		return "${" + name + "-}" // before bash 4.4, an empty "${list[@]}" is an error under -u
	case value.Shape == List:
		return `"${` + name + `[@]}"`
	}
	switch h.quoting {
	case bare:
		return `"${` + name + `}"`
	case singleQuoted:
		return `'"${` + name + `}"'`
	case dollarQuoted:
		return `'"${` + name + `}"$'`
	default:
		return "${" + name + "}"
	}
}

// display is the value as a person would type it in the hole.
func (h hole) display(_ int, value Value) string {
	if h.quoting == bare || h.quoting == comment {
		return displayWords(value.Words)
	}
	switch text := value.Words[0]; h.quoting {
	case singleQuoted:
		return strings.ReplaceAll(text, `'`, `'\''`)
	case dollarQuoted:
		return escape(text, `\'`)
	case doubleQuoted:
		return escape(text, "\\$`\"")
	default:
		return escape(text, "\\$`")
	}
}

func displayWords(words []string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = w
		if !isInert(w) {
			quoted[i], _ = syntax.Quote(w, syntax.LangBash) // fails only on NUL, which was refused
		}
	}
	return strings.Join(quoted, " ")
}

// escape puts a backslash before each of the special bytes in s.
func escape(s, special string) string {
	var b strings.Builder
	for i := range len(s) {
		if strings.IndexByte(special, s[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// unescape drops each backslash that stands before a byte which it escapes.
func unescape(s string, escapes func(byte) bool) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && escapes(s[i+1]) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// endsInEscape reports whether s ends in a backslash that is not itself escaped.
func endsInEscape(s string) bool { return (len(s)-len(strings.TrimRight(s, `\`)))%2 == 1 }

// appendLiteral writes s as one word on one line, in printable ASCII, so that it means the same bytes in every
// locale and moves no line number. syntax.Quote promises neither.
func appendLiteral(code []byte, s string) []byte {
	code = append(code, "$'"...)
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '\'' || c == '\\' {
			code = fmt.Appendf(code, `\%03o`, c)
		} else {
			code = append(code, c)
		}
	}
	return append(code, '\'')
}
