package term

import (
	"fmt"
	"strconv"
	"strings"
)

// Diagnostic is an error or a warning about a definition, or about what the command line gives it.
type Diagnostic struct {
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Column   int    `json:"column,omitempty"`
	// Source is the line, and Source[From:To] the place in it.
	Source   string `json:"source,omitempty"`
	From, To int    `json:"-"`
}

// The severities.
const (
	Error   = "error"
	Warning = "warning"
)

// How much of a long line is shown before the place, of the place, and after it.
const (
	shownBefore = 48
	shownMarked = 80
	shownAfter  = 40
)

// Excerpt cuts a line down to the place in it and its surroundings.
func Excerpt(line string, from, to int) (excerpt string, newFrom, newTo int) {
	if len(line) <= shownBefore+shownMarked {
		return line, from, to
	}
	before, marked, after := clipStart(line[:from], shownBefore), clip(line[from:to], shownMarked), ""
	if marked == line[from:to] {
		after = clip(line[to:], shownAfter)
	}
	return before + marked + after, len(before), len(before) + len(marked)
}

func (d Diagnostic) label() Span {
	if d.Severity == Warning {
		return Yellow.Of("warning:")
	}
	return Red.Of("error:")
}

func (d Diagnostic) place() string {
	if d.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d: ", d.File, d.Line, d.Column)
}

// Diagnostic prints d in full, with a marker under the place.
func (p *Printer) Diagnostic(d Diagnostic) {
	p.Printf("%s%s %s\n", d.place(), d.label(), Bold.Of(d.Summary))
	if d.File != "" {
		number := strconv.Itoa(d.Line)
		marker := strings.Repeat("^", max(1, width(d.Source[d.From:d.To])))
		p.Printf("  %s %s\n", Dim.Of(number+" |"), d.Source)
		p.Printf("  %s %s%s\n", Dim.Of(strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", width(d.Source[:d.From])), d.label().Style.Of(marker))
	}
	p.Block("  ", Plain.Of(d.Detail))
	p.Printf("\n")
}

// BriefDiagnostic prints d on one line.
func (p *Printer) BriefDiagnostic(d Diagnostic) {
	p.Printf("%s%s %s\n", d.place(), d.label(), Join(". ", d.Summary, d.Detail))
}
