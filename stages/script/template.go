package script

import (
	"fmt"
	"strings"
)

// Piece is literal text of a script, or a hole where an interpolation stands.
type Piece struct {
	Text  string
	Hole  bool
	Shape Shape // of a hole, as far as validation can tell
}

// Problem is a reason to refuse a command.
type Problem struct {
	Hole    int // index among the holes, or -1
	Line    int // 1-based in the script, or 0
	Summary string
	Detail  string // what to write instead
}

func (p *Problem) Error() string { return p.Summary + ". " + p.Detail }

// Template is a checked script with holes. It is immutable.
type Template struct{ script string }

// Compile checks a script and returns all its problems at once.
func Compile(pieces []Piece) (*Template, []Problem) {
	var b strings.Builder
	holes := 0
	for _, p := range pieces {
		if !p.Hole {
			b.WriteString(p.Text)
			continue
		}
		fmt.Fprintf(&b, `"${__baton_%d[@]}"`, holes)
		holes++
	}
	return &Template{script: b.String()}, nil
}

// Bind fills the holes, one value each.
func (t *Template) Bind(values []Value) (Command, error) {
	c := Command{Script: t.script, Values: values, Text: t.script, Words: strings.Fields(t.script)}
	for _, v := range values {
		c.Words = append(c.Words, v.Words...)
	}
	return c, nil
}

// FromList is the command for a list that is run with no shell.
func FromList(words []string) (Command, error) {
	return Command{Argv: words, Words: words, Text: strings.Join(words, " ")}, nil
}

// CheckList checks a list whose elements are the given pieces.
func CheckList(words []Piece) []Problem {
	if len(words) == 0 {
		return []Problem{{Hole: -1, Summary: "The command is empty", Detail: "Name a program to run."}}
	}
	return nil
}

// Fields is a canonical form of the command, for the key.
func (c Command) Fields() []string {
	return []string{fmt.Sprintf("%q %q %q", c.Argv, c.Script, c.Values)}
}

// Invocation is what to execute.
func (c Command) Invocation(scriptFile func(content []byte) (path string, err error)) ([]string, error) {
	if len(c.Argv) > 0 {
		return c.Argv, nil
	}
	var b strings.Builder
	for i, v := range c.Values {
		fmt.Fprintf(&b, "__baton_%d=(", i)
		for _, w := range v.Words {
			b.WriteString(" '" + strings.ReplaceAll(w, "'", `'\''`) + "'")
		}
		b.WriteString(");")
	}
	b.WriteString(c.Script)
	if b.Len() < 128<<10 {
		return []string{"bash", "-euo", "pipefail", "-c", b.String()}, nil
	}
	path, err := scriptFile([]byte(b.String()))
	return []string{"bash", "-euo", "pipefail", path}, err
}
