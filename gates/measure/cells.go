package measure

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isNull knows what R, pandas, spreadsheets and databases write for a missing value.
func isNull(cell string) bool {
	switch strings.TrimSpace(cell) {
	case "", "NA", "N/A", "n/a", "<NA>", "NULL", "null", "NaN", "nan", `\N`,
		"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!":
		return true
	}
	return false
}

// infinity reads "inf" as a number that is an outlier anywhere and still leaves the quartiles finite.
func infinity(cell string) (float64, bool) {
	const huge = math.MaxFloat64 / 8
	word, negative := strings.CutPrefix(cell, "-")
	if !strings.EqualFold(word, "inf") && !strings.EqualFold(word, "infinity") {
		return 0, false
	}
	if negative {
		return -huge, true
	}
	return huge, true
}

// bareAmount takes out the currency and percent signs that a spreadsheet's formats add to a number.
func bareAmount(cell string) string {
	if 'A' <= cell[0] && cell[0] <= 'z' { // most text, at once
		return cell
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == '%' || r == '$' || r > unicode.MaxASCII && unicode.Is(unicode.Sc, r) {
			return -1
		}
		return r
	}, cell))
}

func hasDigit(cell string) bool { return strings.ContainsFunc(cell, unicode.IsDigit) }

// isTotal recognises the row of sums under a spreadsheet.
func isTotal(cells []string) bool {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	labels := []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计", "合計"}
	return first >= 0 && slices.Contains(labels, strings.ToLower(strings.TrimRight(cells[first], ":"))) && slices.ContainsFunc(cells, hasDigit)
}

// areUnits recognises a first row that holds nothing but labels such as "kg" above the next row's numbers.
func areUnits(first, second []string) bool {
	const longest = len("(km/h)")
	units := 0
	for i, cell := range first {
		if isNull(cell) {
			continue
		}
		if hasDigit(cell) || utf8.RuneCountInString(cell) > longest || !hasDigit(second[i]) {
			return false
		}
		units++
	}
	return units > 0 && len(first) > 1
}
