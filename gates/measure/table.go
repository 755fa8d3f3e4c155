package measure

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"strconv"

	"baton/contracts/textfile"
)

// Table is the result of the measure table. A rate that was not wanted is nil.
type Table struct {
	Rows          int               `json:"rows" cty:"rows"`
	NullRate      float64           `json:"null_rate" cty:"null_rate"`                     // of all cells
	DuplicateRate *float64          `json:"duplicate_rate,omitempty" cty:"duplicate_rate"` // of rows
	OutlierRate   *float64          `json:"outlier_rate,omitempty" cty:"outlier_rate"`     // of the numbers in columns of numbers
	Columns       map[string]Column `json:"columns" cty:"columns"`
}

// Column holds a table's figures for one column.
type Column struct {
	Rows          int      `json:"rows" cty:"rows"`
	NullRate      float64  `json:"null_rate" cty:"null_rate"`
	DuplicateRate *float64 `json:"duplicate_rate,omitempty" cty:"duplicate_rate"` // of the cells that are not null
	OutlierRate   *float64 `json:"outlier_rate,omitempty" cty:"outlier_rate"`
}

func measureTable(r io.Reader, wanted []string) (Table, error) {
	table, err := textfile.NewTable(r)
	if err != nil {
		return Table{}, err
	}
	tally := newTableTally(table, wanted)
	var last textfile.Row
	for {
		row, err := table.Next()
		switch {
		case errors.Is(err, io.EOF) && isTotal(last.Cells):
			return Table{}, textfile.Errorf(last.Line, "is a total, which would be counted as a row; remove it")
		case errors.Is(err, io.EOF):
			return tally.result()
		case err != nil:
			return Table{}, err
		case tally.rows == 1 && areUnits(last.Cells, row.Cells):
			return Table{}, textfile.Errorf(last.Line, "holds units, which would be counted as a row; move them into the header")
		}
		tally.add(row)
		last = textfile.Row{Line: row.Line, Cells: append(last.Cells[:0], row.Cells...)}
	}
}

type tableTally struct {
	table    *textfile.Table
	rows     int
	distinct *distinct // nil unless wanted
	outliers bool
	columns  []columnTally
	buf      []byte
}

type columnTally struct {
	nulls    int
	distinct *distinct // nil unless wanted
	numbers  []float64
	doubtful int   // numbers that can be read two ways
	doubt    error // about the first of them
}

func newTableTally(table *textfile.Table, wanted []string) *tableTally {
	t := &tableTally{table: table, outliers: slices.Contains(wanted, "outlier_rate"), columns: make([]columnTally, len(table.Columns))}
	if slices.Contains(wanted, "duplicate_rate") {
		t.distinct = newDistinct()
		if slices.Contains(wanted, "columns") {
			for i := range t.columns {
				t.columns[i].distinct = newDistinct()
			}
		}
	}
	return t
}

func (t *tableTally) add(row textfile.Row) {
	t.rows++
	if t.distinct != nil {
		t.buf = t.buf[:0]
		for _, cell := range row.Cells {
			t.buf = append(binary.AppendUvarint(t.buf, uint64(len(cell))), cell...)
		}
		t.distinct.add(t.buf)
	}
	for i, cell := range row.Cells {
		column := &t.columns[i]
		if isNull(cell) {
			column.nulls++
			continue
		}
		if column.distinct != nil {
			t.buf = append(t.buf[:0], cell...)
			column.distinct.add(t.buf)
		}
		if t.outliers {
			t.addNumber(i, row.Line, cell)
		}
	}
}

func (t *tableTally) addNumber(i, line int, cell string) {
	column := &t.columns[i]
	if number, ok := infinity(cell); ok {
		column.numbers = append(column.numbers, number)
		return
	}
	text, err := t.table.Number(i, bareAmount(cell))
	if err == nil {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			column.numbers = append(column.numbers, number)
		}
	} else if !errors.Is(err, textfile.ErrNotNumber) {
		if column.doubtful++; column.doubt == nil {
			column.doubt = textfile.Errorf(line, "column %q: %v", t.table.Columns[i], err)
		}
	}
}

func (t *tableTally) result() (Table, error) {
	result := Table{Rows: t.rows, Columns: map[string]Column{}}
	var nulls, numbers, outliers int
	for i, tally := range t.columns {
		filled := t.rows - tally.nulls
		nulls += tally.nulls
		column := Column{Rows: t.rows, NullRate: rate(tally.nulls, t.rows), DuplicateRate: tally.distinct.repeatRate(filled)}
		if t.outliers {
			count := 0
			if 2*(len(tally.numbers)+tally.doubtful) > filled { // a column of numbers
				if tally.doubt != nil {
					return Table{}, tally.doubt
				}
				count = countOutliers(tally.numbers)
				numbers, outliers = numbers+len(tally.numbers), outliers+count
			}
			column.OutlierRate = new(rate(count, len(tally.numbers)))
		}
		result.Columns[t.table.Columns[i]] = column
	}
	result.NullRate, result.DuplicateRate = rate(nulls, t.rows*len(t.columns)), t.distinct.repeatRate(t.rows)
	if t.outliers {
		result.OutlierRate = new(rate(outliers, numbers))
	}
	return result, nil
}

func rate(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// countOutliers sorts numbers and counts those outside Tukey's fences.
func countOutliers(numbers []float64) int {
	slices.Sort(numbers)
	quantile := func(q float64) float64 {
		position := q * float64(len(numbers)-1)
		below := int(position)
		return numbers[below] + (position-float64(below))*(numbers[min(below+1, len(numbers)-1)]-numbers[below])
	}
	lower, upper := quantile(0.25), quantile(0.75)
	reach := 1.5 * (upper - lower) * (1 + 1e-9) // rounding must not push a number that is on a fence past it
	count := 0
	for _, number := range numbers {
		if number < lower-reach || number > upper+reach {
			count++
		}
	}
	return count
}

// distinct counts different values by 128 bits of hash each, however long they are.
type distinct struct {
	seeds [2]maphash.Seed
	seen  map[[2]uint64]struct{}
}

func newDistinct() *distinct {
	return &distinct{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, seen: map[[2]uint64]struct{}{}}
}

func (d *distinct) add(value []byte) {
	d.seen[[2]uint64{maphash.Bytes(d.seeds[0], value), maphash.Bytes(d.seeds[1], value)}] = struct{}{}
}

// repeatRate is the share of the added values that repeat an earlier one, or nil for a nil d.
func (d *distinct) repeatRate(added int) *float64 {
	if d == nil {
		return nil
	}
	return new(rate(added-len(d.seen), added))
}
