package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"baton/contracts"
	"baton/contracts/textfile"
)

func (s *Schema) checkTable(r io.Reader, faults *report) error {
	table, err := textfile.NewTable(r)
	if err != nil {
		return err
	}
	c := tableCheck{schema: s.root, table: table, faults: faults, object: map[string]any{}}
	for _, name := range table.Columns {
		c.types = append(c.types, columnTypes(s.root, name))
	}
	c.checkHeader()
	for {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			c.checkRow(row)
		} else if err := faults.addIfContent(err); err != nil {
			return err
		}
	}
}

type tableCheck struct {
	schema *jsonschema.Schema
	table  *textfile.Table
	types  []cellTypes
	absent []string // required columns, reported once at the header
	object map[string]any
	faults *report
}

func (c *tableCheck) add(line int, keyword, message string) {
	c.faults.add(fault{Finding: contracts.Finding{Line: line, Kind: keyword, Message: message}})
}

func (c *tableCheck) checkHeader() {
	for _, part := range parts(c.schema, false) {
		for _, name := range part.Required {
			if !slices.Contains(c.table.Columns, name) && !slices.Contains(c.absent, name) {
				c.absent = append(c.absent, name)
				c.add(c.table.HeaderLine, "required", fmt.Sprintf("column %q is required, but the header has only %.400s", name, strings.Join(c.table.Columns, ", ")))
			}
		}
	}
}

func (c *tableCheck) checkRow(row textfile.Row) {
	clear(c.object)
	var unread []string // columns whose fault is reported already
	for i, name := range c.table.Columns {
		if row.Cells[i] == "" && !c.types[i].null {
			continue
		}
		var err error
		if c.object[name], err = c.value(i, row.Cells[i]); err != nil {
			c.add(row.Line, "type", fmt.Sprintf("column %q: %v", name, err))
			unread = append(unread, name)
		}
	}
	for _, v := range violations(c.schema.Validate(c.object)) {
		switch {
		case len(v.path) > 0 && slices.Contains(unread, v.path[0]):
		case len(v.path) > 0:
			c.add(row.Line, v.keyword, fmt.Sprintf("column %q%s: %s", v.path[0], pointerTo(v.path[1:]), v.message))
		case v.missing != "" && slices.Contains(c.table.Columns, v.missing):
			c.add(row.Line, v.keyword, fmt.Sprintf("column %q: is empty, but required", v.missing))
		case v.missing == "" || !slices.Contains(c.absent, v.missing):
			c.add(row.Line, v.keyword, v.message)
		}
	}
}

// value types a cell as its column's schema asks.
func (c *tableCheck) value(column int, cell string) (any, error) {
	types := c.types[column]
	if cell == "" {
		return nil, nil
	}
	var wanted []string
	if types.number {
		number, err := c.table.Number(column, cell)
		if err == nil {
			return json.Number(number), nil
		} else if !errors.Is(err, textfile.ErrNotNumber) {
			return cell, err
		}
		wanted = append(wanted, "a number")
	}
	if types.boolean {
		if isTrue := strings.EqualFold(cell, "true"); isTrue || strings.EqualFold(cell, "false") {
			return isTrue, nil
		}
		wanted = append(wanted, "true or false")
	}
	if types.nested {
		dec := jsontext.NewDecoder(strings.NewReader(cell))
		if value, err := readValue(dec, maxValue); finish(dec, err) == nil && (cell[0] == '[' || cell[0] == '{') {
			return value, nil
		}
		wanted = append(wanted, "a JSON array or object")
	}
	if types.text || len(wanted) == 0 {
		return cell, nil
	}
	return cell, fmt.Errorf("%s is not %s", textfile.Quote(cell), strings.Join(wanted, ", or "))
}
