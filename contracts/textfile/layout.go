package textfile

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
)

// maxTitles is the most lines with text that may stand above the header.
const maxTitles = 10

// layout is one reading of a table's first lines.
type layout struct {
	separator string
	header    record
	rows      []record
	titles    int
	fitting   int // rows with as many cells as the header
}

// findLayout picks the separator and the header from the first lines of a table.
func findLayout(sample []Line, separators []string) (layout, error) {
	var readings []layout
	for _, separator := range separators {
		if reading, ok := tryLayout(sample, separator); ok {
			readings = append(readings, reading)
		}
	}
	if len(readings) == 0 {
		return oneColumn(splitSample(sample, ""))
	}
	slices.SortStableFunc(readings, compareLayouts)
	best := readings[0]
	// Commas and semicolons are common inside cells; tabs are not.
	if len(readings) > 1 && compareLayouts(best, readings[1]) == 0 && best.separator != "\t" {
		return layout{}, Errorf(best.header.line, `%q and %q could each separate the columns; say which with a first line such as "sep=%[1]s"`, best.separator, readings[1].separator)
	}
	return best, nil
}

func oneColumn(records []record) (layout, error) {
	if len(records) == 0 {
		return layout{}, Errorf(0, "has no header; the first line should name the columns")
	}
	header, rows := records[0], records[1:]
	if len(rows) > 0 && rows[0].line > header.line+1 && !isNumeral(rows[0].cells[0]) {
		return layout{}, Errorf(header.line, "could be a title or the header of the one column; remove it, or the empty line below it")
	}
	return layout{header: header, rows: rows}, nil
}

// compareLayouts puts the likelier reading first.
func compareLayouts(a, b layout) int {
	return cmp.Or(
		trueFirst(a.regular(), b.regular()),
		cmp.Compare(a.header.line, b.header.line),
		cmp.Compare(b.fitting, a.fitting),
		trueFirst(a.separator == "\t", b.separator == "\t"),
		cmp.Compare(len(b.header.cells), len(a.header.cells)),
	)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (l layout) regular() bool { return 2*l.fitting > len(l.rows) }

func tryLayout(sample []Line, separator string) (layout, bool) {
	records := splitSample(sample, separator)
	width := usualWidth(records)
	if width == 0 {
		return layout{}, false
	}
	l := layout{separator: separator, titles: countTitles(records, width)}
	l.header, l.rows = records[l.titles], records[l.titles+1:]
	for _, row := range l.rows {
		if len(row.cells) == len(l.header.cells) || used(row.cells) == used(l.header.cells) {
			l.fitting++
		}
	}
	if l.titles == 0 {
		return l, len(l.header.cells) > 1
	}
	// What looks like titles may be the first rows of one column, which holds a comma further down.
	setApart := l.header.line > records[l.titles-1].line+1
	return l, l.regular() || len(l.rows) == 0 && (setApart || l.titles == 1 && width > 2)
}

// splitSample returns the records that hold something. Faults are for the real reading to report.
func splitSample(sample []Line, separator string) []record {
	s := splitter{separator: separator, nextLine: replay(sample, func() (Line, error) { return Line{}, io.EOF })}
	var records []record
	for {
		r, err := s.next()
		if errors.Is(err, io.EOF) {
			return records
		}
		if err == nil && !r.empty {
			r.cells = slices.Clone(r.cells)
			records = append(records, r)
		}
	}
}

// usualWidth is the commonest number of cells in records that have several, or zero.
// Cells at the right that no record fills do not count.
func usualWidth(records []record) int {
	counts, usual, widest := map[int]int{}, 0, 0
	for _, r := range records {
		widest = max(widest, used(r.cells))
		if n := len(r.cells); n > 1 {
			if counts[n]++; counts[n] >= counts[usual] {
				usual = n
			}
		}
	}
	return min(usual, widest)
}

// countTitles counts the records above the header. Where in doubt it is zero,
// since rows that do not fit the first line are reported and a wrongly skipped header is not.
func countTitles(records []record, width int) int {
	doubtful := false
	for i, r := range records[:min(len(records), maxTitles+1)] {
		filled := len(r.cells) - count(r.cells, func(cell string) bool { return cell == "" })
		setApart := i+1 < len(records) && records[i+1].line > r.line+1
		switch {
		case used(r.cells) >= width || i+1 == len(records):
		case filled == 1 && (len(r.cells) == 1 || width > 2) || strings.HasPrefix(r.cells[0], "#"):
			continue
		case 2*filled <= width || setApart || len(r.cells) == 2 && len(r.cells) < width:
			doubtful = true // or it is a header that leaves columns unnamed
			continue
		}
		if numbers := count(r.cells, isNumeral); numbers == filled || doubtful && numbers > 0 {
			return 0
		}
		return i
	}
	return 0
}

// used is the number of cells up to the last that holds something.
func used(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

func count(cells []string, is func(string) bool) int {
	n := 0
	for _, cell := range cells {
		if is(cell) {
			n++
		}
	}
	return n
}

// replay gives lines again, and then goes on with rest.
func replay(lines []Line, rest func() (Line, error)) func() (Line, error) {
	return func() (Line, error) {
		if len(lines) == 0 {
			return rest()
		}
		line := lines[0]
		lines = lines[1:]
		return line, nil
	}
}
