package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/width"
)

// mark is a set of decimal marks.
type mark uint8

const (
	point mark = 1 << iota
	comma
)

// ErrNotNumber is Number's answer for ordinary text.
var ErrNotNumber = errors.New("not a number")

// Number spells a cell of a column as JSON would: "1.234,50" gives "1234.50".
// Where a cell such as "1,234" can be read two ways the other numbers decide; if they cannot, the error says so.
func (t *Table) Number(column int, cell string) (string, error) {
	withPoint, withComma, shown := readNumeral(cell)
	t.marks[column] |= shown
	if withPoint == "" && withComma == "" {
		return "", ErrNotNumber
	}
	if shown != 0 || withPoint == withComma {
		return cmp.Or(withPoint, withComma), nil
	}
	usual := t.marks[column]
	if usual == 0 {
		for _, seen := range t.marks {
			usual |= seen
		}
		if t.records.separator == "," && strings.Contains(cell, ".") {
			usual |= point // a "1,2" in another column may well be a list
		}
	}
	switch {
	case usual == comma:
		return withComma, nil
	case usual == point, usual == 0 && strings.Contains(cell, ".") && t.records.separator != ";":
		return withPoint, nil
	}
	return "", fmt.Errorf("%q could be %s or %s; write it with no thousands separator, or with more or fewer than three decimals", cell, withPoint, withComma)
}

func (t *Table) learnMarks(sample []record) {
	t.marks = make([]mark, len(t.kept))
	for column, position := range t.kept {
		numerals, others := 0, 0
		for _, row := range sample {
			if position >= len(row.cells) || row.cells[position] == "" {
				continue
			}
			if !isNumeral(row.cells[position]) {
				others++
				continue
			}
			_, _, shown := readNumeral(row.cells[position])
			t.marks[column] |= shown
			numerals++
		}
		if others > numerals { // a "1.2" in a column of text says nothing about numbers
			t.marks[column] = 0
		}
	}
}

func isNumeral(cell string) bool {
	withPoint, withComma, _ := readNumeral(cell)
	return withPoint != "" || withComma != ""
}

// readNumeral gives both readings of a cell, each empty if impossible, and the decimal mark if the cell proves one.
func readNumeral(cell string) (withPoint, withComma string, shown mark) {
	if cell == "" || 'A' <= cell[0] && cell[0] <= 'z' { // most text, at once
		return "", "", 0
	}
	digits, negative := cutSign(width.Fold.String(cell))
	if digits == "" || len(digits) > maxDigits || digits[0] > '9' {
		return "", "", 0
	}
	withPoint = spell(negative, digits, ".", ",")
	if !strings.ContainsAny(digits, ".,") {
		return withPoint, withPoint, 0
	}
	withComma = spell(negative, digits, ",", ".")
	switch {
	case withComma == "" && withPoint != "":
		shown = point
	case withPoint == "" && withComma != "":
		shown = comma
	}
	return withPoint, withComma, shown
}

// cutSign also knows the (12.50) and 12.50- of accounts.
func cutSign(cell string) (digits string, negative bool) {
	for _, around := range [...][2]string{{"-", ""}, {"−", ""}, {"(", ")"}, {"", "-"}} {
		if rest, ok := strings.CutPrefix(cell, around[0]); ok && strings.HasSuffix(rest, around[1]) {
			return strings.TrimSuffix(rest, around[1]), true
		}
	}
	return strings.TrimPrefix(cell, "+"), false
}

// Past these a cell is taken for text, since no float64 holds it.
const (
	maxDigits   = 300
	maxExponent = "308"
)

// spell rewrites a numeral as JSON, or returns "" if it is none with these marks.
func spell(negative bool, text, decimal, thousands string) string {
	exponent := ""
	if i := strings.LastIndexAny(text, "eE"); i >= 0 {
		text, exponent = text[:i], text[i:]
		digits := strings.TrimLeft(exponent[1:], "+-")
		if !isDigits(digits) || len(exponent)-len(digits) > 2 || len(digits) > 3 || len(digits) == 3 && digits > maxExponent {
			return ""
		}
	}
	whole, fraction, _ := strings.Cut(text, decimal)
	if whole != "" && !isDigits(whole) {
		if whole = ungroup(whole, thousands); whole == "" {
			return ""
		}
	}
	if whole == "" && fraction == "" || fraction != "" && !isDigits(fraction) {
		return ""
	}
	sign, dot := "", ""
	if negative {
		sign = "-"
	}
	if fraction != "" {
		dot = "."
	}
	return sign + cmp.Or(strings.TrimLeft(whole, "0"), "0") + dot + fraction + exponent
}

// ungroup takes the separators out of "1,234,567", "1 234" or India's "12,34,567". It returns "" for anything else.
func ungroup(text, thousands string) string {
	for _, separator := range [...]string{thousands, " ", "\u00a0", "\u202f", "'", "’"} {
		first, rest, found := strings.Cut(text, separator)
		if !found || !isDigits(first) || len(first) > 3 || first[0] == '0' {
			continue
		}
		for more := true; more; {
			var group string
			group, rest, more = strings.Cut(rest, separator)
			if indian := more && len(group) == 2 && separator == ","; !isDigits(group) || len(group) != 3 && !indian {
				return ""
			}
		}
		return strings.ReplaceAll(text, separator, "")
	}
	return ""
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}
