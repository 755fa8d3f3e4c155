package script

import "strings"

// word is a shell word, as far as it can be known without running the script.
type word struct {
	segments []segment // up to the first part that only the running shell can tell
	dynamic  bool      // there is such a part
	pattern  bool      // it has an unquoted glob or braces
	stream   bool      // it is a process substitution
	shell    bool      // it starts with $SHELL or $BASH
	flow     *flow
}

// segment is a hole, or text with its quotes and escapes removed.
type segment struct {
	hole   int // -1 for text
	text   string
	active bool // glob characters in the text are not quoted
}

func (w *word) add(s segment) {
	if !w.dynamic {
		w.segments = append(w.segments, s)
	}
}

// addText adds source text that stands in the given quoting.
func (w *word) addText(text string, q quoting) {
	switch q {
	case bare:
		text = unescape(text, func(byte) bool { return true })
	case doubleQuoted:
		text = unescape(text, func(c byte) bool { return strings.IndexByte("\\$`\"", c) >= 0 })
	case dollarQuoted:
		w.dynamic = w.dynamic || strings.Contains(text, `\`)
	}
	if text != "" {
		w.add(segment{hole: -1, text: text, active: q == bare})
	}
}

func (w word) hasHole() bool {
	for _, s := range w.segments {
		if s.hole >= 0 {
			return true
		}
	}
	return false
}

// argument is what is known of the word before there are values.
func (w word) argument() argument {
	if w.shell {
		return argument{text: "sh", complete: true}
	}
	var text strings.Builder
	for _, s := range w.segments {
		if s.hole >= 0 {
			return argument{text: text.String()}
		}
		text.WriteString(s.text)
	}
	return argument{text: text.String(), complete: !w.dynamic, stream: w.stream}
}

// expand appends the word's text, or a list's elements, to words. A pattern keeps what was quoted in it escaped.
func (w word) expand(words []string, values []Value) []string {
	if len(w.segments) == 1 && w.segments[0].hole >= 0 {
		return append(words, values[w.segments[0].hole].Words...)
	}
	var b strings.Builder
	for _, s := range w.segments {
		text := s.text
		if s.hole >= 0 {
			text = values[s.hole].Words[0]
		}
		if w.pattern && !s.active {
			text = escape(text, `\*?[]{}`)
		}
		b.WriteString(text)
	}
	return append(words, b.String())
}

// isPattern reports whether the shell may expand a word with this unquoted text into others.
func isPattern(unquoted string) bool {
	_, bracketed, _ := strings.Cut(unquoted, "[")
	_, braced, _ := strings.Cut(unquoted, "{")
	braced = braced[:max(0, strings.LastIndexByte(braced, '}'))]
	return strings.ContainsAny(unquoted, "*?") || strings.Contains(bracketed, "]") ||
		strings.Contains(braced, ",") || strings.Contains(braced, "..")
}
