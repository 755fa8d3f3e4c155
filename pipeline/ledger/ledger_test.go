package ledger_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"baton/pipeline/ledger"
)

// made gives the file of a new ledger, in a folder whose name would confuse a careless URI.
func made(t *testing.T) (file string, db *sql.DB) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "what? 100% #1")
	l, err := ledger.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	file = filepath.Join(t.TempDir(), ledger.FileName)
	if err := os.Rename(filepath.Join(dir, ledger.FileName), file); err != nil {
		t.Fatal(err)
	}
	if db, err = sql.Open("sqlite3", file); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return file, db
}

func TestTheManualDescribesEveryColumnAndItsQueriesRun(t *testing.T) {
	_, db := made(t)
	page, err := os.ReadFile("../../docs/ledger.md")
	if err != nil {
		t.Fatal(err)
	}
	rows, err := db.Query(`SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'`)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	columns := 0
	for ; rows.Next(); columns++ {
		var table, column string
		if err := rows.Scan(&table, &column); err != nil {
			t.Fatal(err)
		}
		_, section, _ := strings.Cut(string(page), "\n### "+table+"\n")
		if section, _, _ = strings.Cut(section, "\n#"); !strings.Contains(section, "`"+column+"`") {
			t.Errorf("%s.%s is not described", table, column)
		}
	}
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(page, -1)
	if columns == 0 || len(queries) == 0 {
		t.Fatalf("found %d columns and %d queries", columns, len(queries))
	}
	for _, query := range queries {
		if _, err := db.Exec(string(query[1])); err != nil {
			t.Errorf("%s: %v", query[1], err)
		}
	}
}

func TestANewerOrDamagedLedgerIsRefusedUntouched(t *testing.T) {
	newer, db := made(t)
	if _, err := db.Exec("PRAGMA user_version = 99"); err != nil {
		t.Fatal(err)
	}
	db.Close()
	damaged := filepath.Join(t.TempDir(), ledger.FileName)
	if err := os.WriteFile(damaged, bytes.Repeat([]byte("not SQLite "), 1000), 0o666); err != nil {
		t.Fatal(err)
	}
	for file, cure := range map[string]string{newer: "use a newer baton", damaged: "move the state folder aside"} {
		before, _ := os.ReadFile(file)
		for _, open := range []func(string) (*ledger.Ledger, error){ledger.Open, ledger.OpenReadOnly} {
			if _, err := open(filepath.Dir(file)); err == nil || !strings.Contains(err.Error(), cure) {
				t.Errorf("got %v, want an error that says to %s", err, cure)
			}
		}
		if after, _ := os.ReadFile(file); !bytes.Equal(before, after) {
			t.Errorf("%s was changed", file)
		}
	}
}
