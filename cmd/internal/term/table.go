package term

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Table is rows in columns that line up, whatever the width of their characters.
type Table struct {
	// Header, if set, names the columns. A column that no row fills is left out.
	Header []string
	// Right lists the columns that hold figures.
	Right []int
	rows  []row
}

type row struct {
	cells []Span
	below func()
}

// Add appends a row.
func (t *Table) Add(cells ...Span) { t.rows = append(t.rows, row{cells: cells}) }

// Below has print called once the row added last is printed, for what does not fit in its columns.
func (t *Table) Below(print func()) { t.rows[len(t.rows)-1].below = print }

// Table prints t, each line after margin.
func (p *Printer) Table(margin string, t *Table) {
	var widths []int
	for _, r := range t.rows {
		widths = append(widths, make([]int, max(0, len(r.cells)-len(widths)))...)
		for i, cell := range r.cells {
			widths[i] = max(widths[i], width(cell.Text))
		}
	}
	header := make([]Span, min(len(t.Header), len(widths)))
	for i := range header {
		if widths[i] > 0 {
			header[i], widths[i] = Dim.Of(t.Header[i]), max(widths[i], width(t.Header[i]))
		}
	}
	if len(header) > 0 {
		p.row(margin, widths, t.Right, header)
	}
	for _, r := range t.rows {
		p.row(margin, widths, t.Right, r.cells)
		if r.below != nil {
			r.below()
		}
	}
}

func (p *Printer) row(margin string, widths, right []int, cells []Span) {
	line := margin
	for i, cell := range cells {
		padding := strings.Repeat(" ", max(0, widths[i]-width(cell.Text)))
		switch {
		case widths[i] == 0:
		case slices.Contains(right, i):
			line += padding + p.paint(cell) + "  "
		default:
			line += p.paint(cell) + padding + "  "
		}
	}
	_, _ = p.out.WriteString(strings.TrimRight(line, " ") + "\n") // Flush reports it
}

// width is how many columns text takes once it is printed.
func width(text string) int { return uniseg.StringWidth(oneLine(text)) }

// clip keeps the first columns of text, and marks a cut.
func clip(text string, columns int) string {
	for graphemes := uniseg.NewGraphemes(text); graphemes.Next(); {
		if columns -= max(1, graphemes.Width()); columns < 0 {
			at, _ := graphemes.Positions()
			return text[:at] + "…"
		}
	}
	return text
}

// clipStart keeps the last columns of text, and marks a cut.
func clipStart(text string, columns int) string {
	at := len(text)
	for columns > 0 && at > 0 {
		_, size := utf8.DecodeLastRuneInString(text[:at])
		at, columns = at-size, columns-max(1, width(text[at-size:at]))
	}
	if at == 0 {
		return text
	}
	return "…" + text[at:]
}
