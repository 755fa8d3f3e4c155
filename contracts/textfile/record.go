package textfile

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// record is a row of cells before it is matched with the header.
type record struct {
	line  int
	cells []string
	empty bool // no cell holds anything; a lone "" is not empty, since that is how a one-column table writes a null
}

// splitter cuts lines into records. It stands in for encoding/csv, which either refuses
// a bare quote (5" disk) or lets an unclosed one swallow the rest of the file, into memory.
type splitter struct {
	nextLine  func() (Line, error)
	separator string // empty in a table of one column
	cells     []string
}

// next reuses the cells of the last record. After an *Error it can go on with the next line.
func (s *splitter) next() (record, error) {
	line, err := s.nextLine()
	if err != nil {
		return record{}, err
	}
	s.cells = s.cells[:0]
	filled, quoted := false, false
	for rest, more := norm.NFC.String(line.Text), true; more; {
		var cell string
		if inside, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); ok {
			if cell, rest, err = s.quotedCell(line.Number, inside); err != nil {
				return record{}, err
			}
			var extra string
			if extra, rest, more = s.cut(rest); extra != "" {
				return record{}, Errorf(line.Number, `%s follows a closing quote; put the whole cell in quotes and double each " inside it`, Quote(extra))
			}
			quoted = true
		} else {
			cell, rest, more = s.cut(rest)
		}
		filled = filled || cell != ""
		s.cells = append(s.cells, cell)
	}
	return record{line: line.Number, cells: s.cells, empty: !filled && (!quoted || s.separator != "")}, nil
}

func (s *splitter) cut(text string) (cell, rest string, more bool) {
	cell = text
	if s.separator != "" {
		cell, rest, more = strings.Cut(text, s.separator)
	}
	return strings.TrimSpace(cell), rest, more
}

// quotedCell reads from just after an opening quote to the closing one, over as many lines as it takes.
func (s *splitter) quotedCell(opened int, text string) (cell, rest string, err error) {
	var joined strings.Builder
	for joined.Len() <= MaxLine {
		part, after, found := strings.Cut(text, `"`)
		closed := found && !strings.HasPrefix(after, `"`)
		if closed && joined.Len() == 0 {
			return part, after, nil
		}
		joined.WriteString(part)
		if closed {
			return joined.String(), after, nil
		}
		if found {
			joined.WriteByte('"')
			text = after[1:]
			continue
		}
		line, err := s.nextLine()
		if errors.Is(err, io.EOF) {
			return "", "", Errorf(opened, "a quote opens and is never closed")
		} else if err != nil {
			return "", "", err
		}
		joined.WriteByte('\n')
		text = norm.NFC.String(line.Text)
	}
	return "", "", Errorf(opened, "a quote opens and is not closed within the limit of %d MiB", MaxLine>>20)
}
