package ledger

import (
	"database/sql"
	"regexp"
	"strings"
	"sync"
)

func (c *conn) prepare(text string) (*sql.Stmt, error) {
	if statement, ok := c.statements[text]; ok {
		return statement, nil
	}
	statement, err := c.db.Prepare(plannedOnce(text))
	if err == nil {
		c.statements[text] = statement
	}
	return statement, err
}

var comparedParameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(=|IS) \?\d*`) })

// plannedOnce keeps SQLite from parsing and planning a statement again at every use. It does so when
// a column is compared with a bare parameter, in case the value matters; naming the default collation hides that.
func plannedOnce(text string) string {
	return comparedParameter().ReplaceAllString(text, "$0 COLLATE BINARY")
}

func (c *conn) exec(text string, args ...any) (sql.Result, error) {
	statement, err := c.prepare(text)
	if err != nil {
		return nil, err
	}
	return statement.Exec(args...)
}

// insert adds a row and returns its id. verb is the statement up to its values.
func (c *conn) insert(verb string, values ...any) (int64, error) {
	result, err := c.exec(verb+" VALUES (?"+strings.Repeat(",?", len(values)-1)+")", values...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// all reads every row of a query. fields gives the destinations of a row's columns.
func all[T any](c *conn, fields func(*T) []any, text string, args ...any) ([]T, error) {
	statement, err := c.prepare(text)
	if err != nil {
		return nil, err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var items []T
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// one reads a query's first row, or returns ErrNotFound.
func one[T any](c *conn, fields func(*T) []any, text string, args ...any) (*T, error) {
	items, err := all(c, fields, text, args...)
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, ErrNotFound
	}
	return &items[0], nil
}

// list is all, outside a transaction.
func list[T any](l *Ledger, fields func(*T) []any, text string, args ...any) (items []T, err error) {
	err = l.read(func(c *conn) error {
		items, err = all(c, fields, text, args...)
		return err
	})
	return items, err
}

// get is one, outside a transaction.
func get[T any](l *Ledger, fields func(*T) []any, text string, args ...any) (item *T, err error) {
	err = l.read(func(c *conn) error {
		item, err = one(c, fields, text, args...)
		return err
	})
	return item, err
}

// change runs one statement as a transaction of its own.
func (l *Ledger) change(text string, args ...any) error {
	return l.read(func(c *conn) error {
		_, err := c.exec(text, args...)
		return err
	})
}

func itself[T any](value *T) []any { return []any{value} }
