package script

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxScriptBytes = 1 << 20
	// maxParserFrames allows some hundreds of levels of nesting.
	maxParserFrames = 10_000
)

var errTooDeep = errors.New("it is nested too deeply")

// parse reads the script with a placeholder in each hole: the hole's index between two marks.
// To the parser a mark is an ordinary character, but not one that can be part of a name.
func (t *Template) parse() (file *syntax.File, mark string, problem *Problem) {
	text := strings.Join(t.texts, " ")
	mark = unusedMark(text)
	switch {
	case len(text) > maxScriptBytes:
		return nil, "", tooLong.at(-1, 0)
	case hasNUL(text):
		return nil, "", nulByte.at(-1, 0)
	case strings.Contains(text, variablePrefix):
		return nil, "", reservedName.at(-1, 0)
	case namesOtherInterpreter(text):
		return nil, "", otherInterpreter.at(-1, 1)
	}
	source := t.render(make([]Value, len(t.holes)), func(_ hole, i int, _ Value) string {
		return mark + strconv.Itoa(i) + mark
	})
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(depthGuard{strings.NewReader(source)}, "")
	if err != nil {
		return nil, "", t.syntaxProblem(err, source, mark)
	}
	if len(file.Stmts) == 0 {
		return nil, "", emptyCommand.at(-1, 0)
	}
	return file, mark, nil
}

// unusedMark picks a private-use character that text lacks.
func unusedMark(text string) string {
	const first = '\U000F0000'
	used := map[rune]bool{}
	for _, r := range text {
		if r >= first {
			used[r] = true
		}
	}
	mark := first
	for used[mark] {
		mark++
	}
	return string(mark)
}

func namesOtherInterpreter(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	interpreter, ok := strings.CutPrefix(line, "#!")
	return ok && !slices.ContainsFunc(strings.Fields(interpreter), func(w string) bool {
		return programName(w) == "bash" || programName(w) == "sh"
	})
}

func (t *Template) syntaxProblem(err error, source, mark string) *Problem {
	message, at := err.Error(), syntax.Pos{}
	if parse, ok := errors.AsType[syntax.ParseError](err); ok {
		message, at = parse.Text, parse.Pos
	} else if lang, ok := errors.AsType[syntax.LangError](err); ok {
		message, at = "bash does not have "+lang.Feature, lang.Pos
	}
	if rest := source[min(int(at.Offset()), len(source)):]; at.IsValid() && strings.HasPrefix(rest, mark) {
		if first := splitHoles(rest, mark)[0]; first.hole >= 0 && first.hole < len(t.holes) {
			return t.problem(first.hole, unsupportedPlace)
		}
	}
	var summary strings.Builder
	for _, s := range splitHoles(strings.ReplaceAll(message, strings.Trim(strconv.Quote(mark), `"`), mark), mark) {
		if s.hole >= 0 && s.hole < len(t.holes) && strings.Contains(message, "here-document") {
			return t.problem(s.hole, hereDocumentDelimiter) // no line can match a placeholder
		}
		if s.hole >= 0 {
			s.text = "${...}"
		}
		summary.WriteString(s.text)
	}
	return &Problem{
		Hole: -1, Line: int(at.Line()),
		Summary: "The script is not valid bash: " + summary.String(),
		Detail:  "Mend the script, or write run as a list to use no shell.",
	}
}

// splitHoles cuts text at its placeholders.
func splitHoles(text, mark string) []segment {
	var segments []segment
	for i, part := range strings.Split(text, mark) {
		if index, err := strconv.Atoi(part); i%2 == 1 && err == nil {
			segments = append(segments, segment{hole: index})
		} else if part != "" {
			segments = append(segments, segment{hole: -1, text: part})
		}
	}
	return segments
}

// depthGuard stops the parser before it overflows the stack, which cannot be recovered.
// The parser has no limit of its own, but it reads a little at a time from wherever it has got to.
type depthGuard struct{ io.Reader }

func (g depthGuard) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if runtime.Callers(maxParserFrames, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return g.Reader.Read(p)
}
