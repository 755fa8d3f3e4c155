package syntax

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
)

const badEscape = "Invalid escape sequence"

// foreign matches what a shell or curl means by ${...} and %{...}, and HCL cannot parse.
var foreign = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^$%])(\$\{(?:[#@*?]|\w+(?:\[[@*]\]|[:#%/^,@]))[^}\n]*\}|%\{\w+\})`)
})

// explain rewords the errors that people meet when they paste a command into HCL.
// It keeps the first error of each line, since the rest follow from it.
func explain(text []byte, diags hcl.Diagnostics) hcl.Diagnostics {
	if len(diags) == 0 {
		return nil
	}
	// The # of a shell's ${#...} starts a comment that swallows the brace, so HCL stumbles only on a later line.
	first := diags[0].Subject
	if at := bytes.LastIndex(text[:min(first.Start.Byte, len(text))], []byte("${#")); at > 0 && text[at-1] != '$' {
		diags = errorAt(first.Filename, text, at, "Unclosed template", "A # starts a comment here. For the shell's, write $${#...}.")
	}
	var kept hcl.Diagnostics
	seen := map[int]bool{}
	for _, diag := range diags {
		if seen[diag.Subject.Start.Line] {
			continue
		}
		seen[diag.Subject.Start.Line] = true
		kept = append(kept, diag)
		if reword(text, diag) && diag.Summary != badEscape {
			break // the lexer has lost track of the string's end, so later errors are noise
		}
	}
	return kept
}

// reword reports whether the error lies inside a string.
func reword(text []byte, diag *hcl.Diagnostic) bool {
	at := min(diag.Subject.Start.Byte, len(text))
	start := bytes.LastIndexByte(text[:at], '\n') + 1
	line, _, _ := bytes.Cut(text[start:], []byte("\n"))
	switch diag.Summary {
	case badEscape:
		escape := strings.TrimRight(string(diag.Subject.SliceBytes(text)), `"`)
		diag.Detail = fmt.Sprintf(`In a quoted string a backslash starts an escape, and %s is not one. Write \%s, or use a here-document (<<-EOT), where a backslash is plain text.`, escape, escape)
		return true
	case "Invalid character":
		if r, _ := utf8.DecodeRune(text[at:]); !unicode.IsPrint(r) {
			diag.Detail = fmt.Sprintf("There is an invisible character here, %U, as comes with text pasted from a page or a terminal. Type a plain space or line break in its place.", r)
			return false
		}
	case "Invalid single-argument block definition":
		diag.Summary, diag.Detail = oneLineSummary, oneLineDetail
		return false
	}
	if match := foreign().FindSubmatch(line); match != nil && !isDirective(string(match[1])) {
		written := string(match[1])
		diag.Summary = "This is read as HCL, not passed to the command"
		diag.Detail = fmt.Sprintf("In a string, %s starts an HCL template. To pass it on as it stands, write %s%s.", written[:2], written[:1], written)
		return true
	}
	if diag.Summary == "Invalid multi-line string" {
		diag.Detail = `A quoted string ends on its own line. Close it, write \" for a quote inside it, or use a here-document: <<-EOT, the lines, then EOT.`
		return true
	}
	return false
}

func isDirective(written string) bool {
	return written == "%{else}" || written == "%{endif}" || written == "%{endfor}"
}

const (
	oneLineSummary = "A one-line block holds one argument"
	oneLineDetail  = "Break the line after {, put each argument on a line of its own with no comma, and put } on the line after them."
)
