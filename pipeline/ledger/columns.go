package ledger

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"time"
)

// Each type here stands for a Go value both as a statement's argument and as a row's destination.

// jsonColumn stores a value as JSON, and an empty one as NULL.
type jsonColumn struct{ target any }

func (c jsonColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(c.target)
	if s := string(text); err == nil && s != "null" && s != "{}" && s != "[]" {
		return s, nil
	}
	return nil, err
}

func (c jsonColumn) Scan(source any) error {
	if text, ok := source.(string); ok {
		return json.Unmarshal([]byte(text), c.target)
	}
	return nil
}

// textColumn stores a digest or key in hexadecimal.
type textColumn struct {
	target interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
}

func (c textColumn) Value() (driver.Value, error) {
	text, err := c.target.MarshalText()
	return string(text), err
}

func (c textColumn) Scan(source any) error {
	text, _ := source.(string)
	return c.target.UnmarshalText([]byte(text))
}

// rawColumn stores JSON byte for byte.
type rawColumn struct{ target *json.RawMessage }

func (c rawColumn) Value() (driver.Value, error) {
	if *c.target == nil {
		return nil, nil
	}
	return string(*c.target), nil
}

func (c rawColumn) Scan(source any) error {
	if text, ok := source.(string); ok {
		*c.target = json.RawMessage(text)
	}
	return nil
}

// timeColumn stores a time in UTC, in a form that sorts and that SQLite's date functions read.
type timeColumn struct{ target *time.Time }

func (c timeColumn) Value() (driver.Value, error) {
	if c.target.IsZero() {
		return nil, nil
	}
	return c.target.UTC().Format("2006-01-02T15:04:05.000Z"), nil
}

func (c timeColumn) Scan(source any) (err error) {
	if text, ok := source.(string); ok {
		*c.target, err = time.Parse(time.RFC3339, text)
	}
	return err
}

// idColumn stores a reference to another row, and zero as NULL.
type idColumn struct{ target *int64 }

func (c idColumn) Value() (driver.Value, error) {
	return sql.NullInt64{Int64: *c.target, Valid: *c.target != 0}.Value()
}

func (c idColumn) Scan(source any) error {
	*c.target, _ = source.(int64)
	return nil
}

func now() timeColumn { return timeColumn{new(time.Now())} }
