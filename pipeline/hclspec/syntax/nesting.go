package syntax

import (
	"bytes"
	"unicode"
)

// MaxNesting bounds how deep blocks, brackets, templates and chains of operators may go.
const MaxNesting = 100

type place int

const (
	inBody     place = iota // a block or an object, where a line ends an expression
	inBrackets              // where it does not
	inQuotes
	inHeredoc
	inJSON // only ever at the bottom of the stack
)

type frame struct {
	place  place
	closer byte
	marker []byte // ends a here-document
	// chain counts what the parser recurses on without a bracket: conditionals, splats and template directives.
	chain int
}

// scanner follows just enough of HCL's lexical rules to tell depth.
// HCL's own lexer would add half to the time of a load, and take gigabytes on a file of brackets.
type scanner struct {
	text    []byte
	at      int
	stack   []frame
	depth   int
	unary   int  // the length of the present run of - and !
	last    byte // the last byte of code that was not space
	stages  int
	cuts    []int
	lastCut int
}

// scan stops and reports false where the text goes too deep.
func (s *scanner) scan() bool {
	for s.at < len(s.text) {
		top := &s.stack[len(s.stack)-1]
		c := s.text[s.at]
		s.at++
		if top.place == inQuotes || top.place == inHeredoc {
			s.literal(top, c)
		} else {
			s.code(top, c)
		}
		if s.depth+s.unary > MaxNesting {
			return false
		}
	}
	return true
}

func (s *scanner) code(top *frame, c byte) {
	switch {
	case c == ' ' || c == '\t' || c == '\r':
		return
	case c == '\n':
		if top.place == inBody {
			s.extend(top, -top.chain)
		}
		if len(s.stack) == 1 && s.last == '}' && s.at-s.lastCut >= partSize {
			s.cuts, s.lastCut = append(s.cuts, s.at), s.at
		}
		return
	case c == '#' || c == '/' && s.next("/"):
		s.at += len(s.line())
		return
	case c == '/' && s.next("*"):
		if end := bytes.Index(s.text[s.at+1:], []byte("*/")); end >= 0 {
			s.at += end + len("**/")
		} else {
			s.at = len(s.text)
		}
		return
	case c == '-' || c == '!':
		s.unary++
		return
	case c == ',':
		s.extend(top, -top.chain)
	case c == '?' || c == '*' && s.last == '[':
		s.chain(top, c)
	case c == '(':
		s.push(frame{place: inBrackets, closer: ')'})
	case c == '[':
		s.push(frame{place: inBrackets, closer: ']'})
	case c == '{' && s.word() == "for":
		s.push(frame{place: inBrackets, closer: '}'})
	case c == '{':
		s.push(frame{place: inBody, closer: '}'})
	case c == '"':
		s.push(frame{place: inQuotes})
	case c == '<' && s.next("<"):
		s.heredoc()
	case c == top.closer && len(s.stack) > 1:
		s.pop()
	case c == 's' && len(s.stack) == 1 && s.next("tage"):
		s.stages++
	}
	s.unary, s.last = 0, c
}

// chain counts a conditional in its own frame, and a splat in the frame around its brackets.
func (s *scanner) chain(top *frame, c byte) {
	if c == '*' && len(s.stack) > 1 {
		top = &s.stack[len(s.stack)-2]
	}
	s.extend(top, 1)
}

func (s *scanner) heredoc() {
	line := s.line()
	marker := bytes.TrimPrefix(line[1:], []byte("-"))
	if len(marker) > 0 && !bytes.ContainsFunc(marker, notInName) {
		s.at += len(line)
		s.push(frame{place: inHeredoc, marker: marker})
	}
}

func (s *scanner) literal(top *frame, c byte) {
	opens := (c == '$' || c == '%') && s.stack[0].place != inJSON
	switch {
	case opens && s.next(string(c)+"{"):
		s.at += 2
	case opens && s.next("{"):
		s.at++
		if c == '%' {
			s.directive(top)
		}
		s.push(frame{place: inBrackets, closer: '}'})
	case top.place == inQuotes && c == '\\':
		s.at++
	case top.place == inQuotes && c == '"':
		s.pop()
	case c == '\n' && top.marker != nil && bytes.Equal(bytes.TrimSpace(s.line()), top.marker):
		s.at += len(s.line())
		s.pop()
	}
}

func (s *scanner) directive(top *frame) {
	switch s.word() {
	case "if", "for":
		s.extend(top, 1)
	case "endif", "endfor":
		s.extend(top, -min(top.chain, 1))
	}
}

func (s *scanner) push(f frame) {
	s.stack = append(s.stack, f)
	s.depth++
}

func (s *scanner) pop() {
	s.depth -= 1 + s.stack[len(s.stack)-1].chain
	s.stack = s.stack[:len(s.stack)-1]
}

func (s *scanner) extend(f *frame, by int) {
	f.chain += by
	s.depth += by
}

func (s *scanner) next(text string) bool { return bytes.HasPrefix(s.text[s.at:], []byte(text)) }

// line is the rest of the present line.
func (s *scanner) line() []byte {
	line, _, _ := bytes.Cut(s.text[s.at:], []byte("\n"))
	return line
}

// word is the name that comes next.
func (s *scanner) word() string {
	rest := bytes.TrimLeft(s.text[s.at:], "~ \t\n")
	if end := bytes.IndexFunc(rest, notInName); end >= 0 {
		rest = rest[:end]
	}
	return string(rest)
}

func notInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
}
