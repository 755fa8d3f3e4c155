package syntax

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"
)

// Source is text that is known to be safe to parse. HCL's parser has no depth limit, and its stack overflow ends the process.
type Source struct {
	name string
	text []byte
	cuts []int // offsets between top-level blocks, about partSize apart
	// Stages is how many stage blocks it holds.
	Stages int
}

// Scan checks a file against MaxNesting.
func Scan(name string, text []byte) (*Source, hcl.Diagnostics) { return scan(name, text, inBody) }

// ScanJSON is Scan for JSON, whose strings hold no templates.
func ScanJSON(name string, text []byte) (*Source, hcl.Diagnostics) { return scan(name, text, inJSON) }

func scan(name string, text []byte, start place) (*Source, hcl.Diagnostics) {
	if !utf8.Valid(text) {
		at := bytes.IndexRune(text, utf8.RuneError)
		return nil, errorAt(name, text, at, "Not UTF-8", "This text is in another encoding. Save it as UTF-8.")
	}
	s := scanner{text: text, stack: []frame{{place: start}}}
	if !s.scan() {
		return nil, errorAt(name, text, s.at-1, "Nested too deeply",
			fmt.Sprintf("The limit is %d levels of blocks, brackets, templates and operators. Move the inner parts into locals.", MaxNesting))
	}
	return &Source{name: name, text: text, cuts: s.cuts, Stages: s.stages}, nil
}

// Body parses the source as blocks and attributes. It gives nil when errors leave nothing sound to go on with.
func (s *Source) Body() (*hclsyntax.Body, hcl.Diagnostics) {
	if body := s.parseInParts(); body != nil {
		return body, nil
	}
	file, diags := hclsyntax.ParseConfig(s.text, s.name, hcl.InitialPos)
	for _, diag := range diags {
		if diag.Summary != badEscape && diag.Summary != "Attribute redefined" {
			return nil, explain(s.text, diags)
		}
	}
	return file.Body.(*hclsyntax.Body), explain(s.text, diags)
}

// Attributes parses the source as NAME = VALUE lines.
func (s *Source) Attributes() (hcl.Attributes, hcl.Diagnostics) {
	body, diags := s.Body()
	if diags != nil {
		return nil, diags
	}
	return body.JustAttributes()
}

// JSON parses the source as a JSON object.
func (s *Source) JSON() (hcl.Attributes, hcl.Diagnostics) {
	file, diags := json.Parse(s.text, s.name)
	if diags.HasErrors() {
		return nil, diags
	}
	return file.Body.JustAttributes()
}

// Expression parses the text of one expression.
func Expression(name, text string) (hclsyntax.Expression, hcl.Diagnostics) {
	source, diags := scan(name, []byte(text), inBrackets)
	if diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseExpression(source.text, name, hcl.InitialPos)
}

// Template parses the text of a template file.
func Template(name string, text []byte) (hclsyntax.Expression, hcl.Diagnostics) {
	if _, diags := scan(name, text, inHeredoc); diags != nil {
		return nil, diags
	}
	template, diags := hclsyntax.ParseTemplate(text, name, hcl.InitialPos)
	return template, explain(text, diags)
}

func errorAt(name string, text []byte, offset int, summary, detail string) hcl.Diagnostics {
	before := text[:offset]
	start := hcl.Pos{
		Line:   bytes.Count(before, []byte("\n")) + 1,
		Column: utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1,
		Byte:   offset,
	}
	end := hcl.Pos{Line: start.Line, Column: start.Column + 1, Byte: offset + 1}
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &hcl.Range{Filename: name, Start: start, End: end}}}
}
