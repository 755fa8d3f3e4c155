package textfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// The layout of a table is worked out from its start.
const (
	sampleLines = 1000
	sampleBytes = 1 << 20
)

// Table reads the rows of a CSV or TSV file, whatever its separator, title or decimal mark.
type Table struct {
	Columns    []string // distinct and never empty
	HeaderLine int

	lines   *lineReader
	records splitter
	header  []string
	kept    []int  // the position in a record of each column
	marks   []mark // the decimal marks seen in each column
	cells   []string
}

// Row has one cell for each column, with accents composed and without the spaces that stood outside quotes.
type Row struct {
	Line  int
	Cells []string
}

// NewTable reads r up to its header.
func NewTable(r io.Reader) (*Table, error) {
	t := &Table{lines: newLineReader(r)}
	sample, err := readSample(t.lines)
	if err != nil {
		return nil, err
	}
	separators := []string{",", ";", "\t", "|"}
	if len(sample) > 0 {
		if stated, ok := statedSeparator(sample[0].Text); ok {
			separators, sample = []string{stated}, sample[1:]
		}
	}
	l, err := findLayout(sample, separators)
	if err != nil {
		return nil, err
	}
	if err := t.nameColumns(l); err != nil {
		return nil, err
	}
	t.learnMarks(l.rows)
	t.records = splitter{separator: l.separator, nextLine: replay(sample, t.lines.next)}
	for {
		r, err := t.records.next()
		if err != nil || r.line >= t.HeaderLine {
			return t, err
		}
	}
}

func readSample(lines *lineReader) ([]Line, error) {
	var sample []Line
	for size := 0; len(sample) < sampleLines && size < sampleBytes; {
		line, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(sample) > 0 || strings.TrimSpace(line.Text) != "" {
			sample, size = append(sample, line), size+len(line.Text)
		}
	}
	return sample, nil
}

// statedSeparator reads the "sep=;" line that Excel understands.
func statedSeparator(text string) (string, bool) {
	text = strings.Trim(text, `" `)
	if len(text) < len("sep=;") || !strings.EqualFold(text[:4], "sep=") {
		return "", false
	}
	separator, _ := utf8.DecodeRuneInString(text[4:])
	return string(separator), strings.Trim(text[4:], string(separator)) == ""
}

func (t *Table) nameColumns(l layout) error {
	t.header, t.HeaderLine = l.header.cells, l.header.line
	if first := t.header[0]; strings.HasPrefix(first, "{") || strings.HasPrefix(first, "[{") || first == "[" {
		return Errorf(t.HeaderLine, "this is JSON; a table must be CSV or TSV")
	}
	if count(t.header, func(cell string) bool { return cell != "" && !isNumeral(cell) }) == 0 {
		return Errorf(t.HeaderLine, "holds no names, so it is not a header; add a line that names the columns")
	}
	taken := map[string]bool{}
	for i, name := range t.header {
		if name = strings.TrimSpace(name); name == "" {
			if !slices.ContainsFunc(l.rows, func(r record) bool { return i < len(r.cells) && r.cells[i] != "" }) {
				continue // a spreadsheet's margin
			}
			name = fmt.Sprintf("column %d", i+1)
		}
		if taken[name] {
			return Errorf(t.HeaderLine, "two columns are named %s; rename one", Quote(name))
		}
		taken[name] = true
		t.Columns, t.kept = append(t.Columns, name), append(t.kept, i)
	}
	return nil
}

// Next returns the next row that holds something, or io.EOF. It reuses the cells of the last row.
// After an *Error it can be called again for the rows that follow.
func (t *Table) Next() (Row, error) {
	r, err := t.records.next()
	for err == nil && r.empty {
		r, err = t.records.next()
	}
	if err != nil {
		return Row{}, err
	}
	width := t.kept[len(t.kept)-1] + 1
	switch {
	case len(r.cells) < width:
		return Row{}, Errorf(r.line, "has %d of the %d cells that the header on line %d has; complete the row, or remove it if it is a note", len(r.cells), width, t.HeaderLine)
	case used(r.cells) > width:
		return Row{}, Errorf(r.line, "has %d cells, but the header on line %d has %d; put a cell that holds %q in quotes", used(r.cells), t.HeaderLine, width, t.records.separator)
	case width > 1 && slices.Equal(r.cells, t.header):
		return Row{}, Errorf(r.line, "repeats the header, as when files are joined; remove it")
	}
	t.cells = t.cells[:0]
	for i, cell := range r.cells[:width] {
		if t.kept[len(t.cells)] == i {
			t.cells = append(t.cells, cell)
		} else if cell != "" {
			return Row{}, Errorf(r.line, "has %s in column %d, which has no name; name it in the header on line %d", Quote(cell), i+1, t.HeaderLine)
		}
	}
	return Row{Line: r.line, Cells: t.cells}, nil
}
