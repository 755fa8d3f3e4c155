package cli

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"baton/cmd/internal/term"
	"baton/pipeline/hclspec"
	"baton/stages/secrets"
)

// warningsShown is how many warnings a run shows before it points to validate.
const warningsShown = 5

// validation is what validate prints as JSON, and any other command when the definition is wrong.
type validation struct {
	Type        string            `json:"type"`
	Valid       bool              `json:"valid"`
	Diagnostics []term.Diagnostic `json:"diagnostics"`
}

func (a *app) printValidation(valid bool, diagnostics []term.Diagnostic) error {
	return a.out.JSONLine(validation{Type: "diagnostics", Valid: valid, Diagnostics: list(diagnostics)})
}

// refuse reports a wrong definition.
func (a *app) refuse(diagnostics []term.Diagnostic) error {
	if a.json {
		_ = a.printValidation(false, diagnostics) // the exit status says it too
		return exitWrong
	}
	errorCount := 0
	for _, d := range diagnostics {
		a.err.Diagnostic(d)
		if d.Severity == term.Error {
			errorCount++
		}
	}
	a.err.Printf("%s\n", term.Red.Of(term.Join(", ", term.Count(errorCount, "error"), countWarnings(len(diagnostics)-errorCount))))
	return exitWrong
}

func countWarnings(n int) string {
	if n == 0 {
		return ""
	}
	return term.Count(n, "warning")
}

func (a *app) warnBriefly(warnings []term.Diagnostic) {
	for _, d := range warnings[:min(len(warnings), warningsShown)] {
		a.err.BriefDiagnostic(d)
	}
	if more := len(warnings) - warningsShown; more > 0 {
		a.warnf("and %d more, which baton validate lists", more)
	}
	_ = a.err.Flush()
}

// diagnostics gives a load's errors and warnings, masked, each with its source line.
func (p *project) diagnostics(report hclspec.Report) []term.Diagnostic {
	var all []term.Diagnostic
	for _, found := range report.Diagnostics {
		d := term.Diagnostic{Severity: term.Error, Summary: p.mask(found.Summary), Detail: p.mask(found.Detail)}
		if found.Severity == hcl.DiagWarning {
			d.Severity = term.Warning
		}
		if at := found.Subject; at != nil && report.Files[at.Filename] != nil {
			d.File, d.Line, d.Column = p.place.Path(at.Filename), at.Start.Line, at.Start.Column
			d.Source, d.From, d.To = term.Excerpt(p.sourceLine(report.Files[at.Filename].Bytes, *at))
		}
		all = append(all, d)
	}
	return all
}

// sourceLine gives the masked line on which a range starts, and the range's part of it.
func (p *project) sourceLine(source []byte, at hcl.Range) (line string, from, to int) {
	start := min(at.Start.Byte, len(source))
	before := source[bytes.LastIndexByte(source[:start], '\n')+1 : start]
	rest, _, _ := bytes.Cut(source[start:], []byte("\n"))
	marked := rest[:min(max(at.End.Byte-start, 0), len(rest))]

	line = p.mask(fmt.Sprintf("%s%s", before, rest))
	head, through := p.mask(string(before)), p.mask(fmt.Sprintf("%s%s", before, marked))
	if !strings.HasPrefix(line, through) || !strings.HasPrefix(through, head) {
		return line, 0, len(line) // the place begins or ends inside a secret
	}
	return line, len(head), len(through)
}

// writtenSecrets finds the text that goes by a name like a key, token or password in a definition that did not load.
// It goes by the look of the source, which may not even parse.
func writtenSecrets(vars []string, files map[string]*hcl.File) []string {
	var hidden []string
	for _, option := range vars {
		if name, value, _ := strings.Cut(option, "="); secrets.LooksSecret(name) {
			hidden = append(hidden, value)
		}
	}
	assignment := regexp.MustCompile(`variable\s+"?([\w-]+)|([\w-]+)"?[ \t]*[=:][ \t]*"((?:[^"\\\n]|\\.)*)`)
	for _, file := range files {
		variable := ""
		for _, match := range assignment.FindAllSubmatch(file.Bytes, -1) {
			name, value := string(match[2]), string(match[3])
			switch name {
			case "":
				variable = string(match[1])
				continue
			case "default":
				name = variable
			}
			if secrets.LooksSecret(name) && !strings.Contains(value, "${") {
				hidden = append(hidden, value)
			}
		}
	}
	return hidden
}
