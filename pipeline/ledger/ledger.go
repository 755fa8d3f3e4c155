// Package ledger is the record of every run, in one SQLite file. All of baton's SQL is here.
package ledger

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	_ "github.com/mattn/go-sqlite3" // the driver

	"baton/contracts/store"
)

// FileName is the ledger's name in the state folder.
const FileName = store.LedgerName

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNotFound says that the ledger has no such record.
var ErrNotFound = errors.New("not in the ledger")

// Ledger is an open state folder. Its methods may be called from many goroutines, and many processes may share it.
type Ledger struct {
	path     string
	readOnly bool
	store    *store.Store
	digests  digestCache

	mu   sync.Mutex // one connection serves all, so a transaction has it to itself
	conn conn
}

// Open opens the state folder for a run, making or migrating it as needed.
func Open(stateDir string) (*Ledger, error) {
	if err := store.Prepare(stateDir); err != nil {
		return nil, fmt.Errorf("cannot make the state folder: %w; name another with --state", err)
	}
	return open(stateDir, false)
}

// OpenReadOnly opens the state folder and changes nothing in it. One that does not exist reads as empty.
func OpenReadOnly(stateDir string) (*Ledger, error) { return open(stateDir, true) }

func open(stateDir string, readOnly bool) (*Ledger, error) {
	l := &Ledger{path: filepath.Join(stateDir, FileName), readOnly: readOnly}
	l.store = store.New(stateDir, l)
	if err := l.connect(); err != nil {
		if l.conn.db != nil {
			l.conn.db.Close()
		}
		return nil, l.explain(err)
	}
	return l, nil
}

func (l *Ledger) connect() error {
	if folder, err := os.Open(filepath.Dir(l.path)); err == nil {
		defer folder.Close()
		// SQLite does not wait for the lock that turning on WAL needs, so first openings take turns.
		if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
			return err
		}
	}
	source := (&url.URL{Scheme: "file", Path: l.path}).String() + "?_busy_timeout=60000&_txlock=immediate&_synchronous=NORMAL&_mutex=no&_cache_size=-16384"
	if !l.readOnly {
		if err := l.conn.open(source + "&_journal_mode=WAL"); err != nil {
			return err
		}
		// A checkpoint syncs the disk while every worker waits, so they come ten times as far apart as by default.
		if _, err := l.conn.db.Exec("PRAGMA wal_autocheckpoint = 10000"); err != nil {
			return err
		}
		return l.migrate()
	}
	if _, err := os.Stat(l.path); !errors.Is(err, fs.ErrNotExist) {
		// Opened for writing all the same: only then does SQLite remove its -wal and -shm files at the end.
		if err := l.conn.open(source + "&mode=rw&_query_only=1"); err != nil {
			return err
		}
		if version, err := l.version(); err != nil || version > 0 {
			return errors.Join(err, l.migrate())
		}
		l.conn.db.Close()
	}
	if err := l.conn.open(":memory:"); err != nil {
		return err
	}
	return l.migrate()
}

func (l *Ledger) version() (int, error) {
	var version int
	err := l.conn.db.QueryRow("PRAGMA user_version").Scan(&version)
	return version, err
}

func (l *Ledger) migrate() error {
	version, err := l.version()
	if err != nil {
		return err
	}
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	if version > len(files) {
		return fmt.Errorf("it has format %d, and this baton reads up to %d; use a newer baton", version, len(files))
	}
	for ; version < len(files); version++ {
		text, err := migrations.ReadFile("migrations/" + files[version].Name())
		if err != nil {
			return err
		}
		if _, err := l.conn.db.Exec(fmt.Sprintf("BEGIN IMMEDIATE; %s PRAGMA user_version = %d; COMMIT", text, version+1)); err != nil {
			return err
		}
	}
	return nil
}

// Store is the state folder's store of results, with this ledger as its digest cache.
func (l *Ledger) Store() *store.Store { return l.store }

// Close saves the digest cache and closes the file.
func (l *Ledger) Close() error {
	l.saveDigests()
	return l.explain(l.conn.db.Close())
}

// explain names the ledger in an error, and the cure where there is one.
// It goes by SQLite's wording because the driver has no error type when it is built without cgo.
func (l *Ledger) explain(err error) error {
	if err == nil || errors.Is(err, ErrNotFound) {
		return err
	}
	cure := ""
	switch text := err.Error(); {
	case strings.Contains(text, "CGO_ENABLED=0"):
		return errors.New("this baton was built without cgo, which SQLite needs; install a C compiler and build with CGO_ENABLED=1")
	case strings.Contains(text, "disk is full"), strings.Contains(text, "no space left"):
		cure = "; free some space and run again, nothing recorded is lost"
	case strings.Contains(text, "malformed"), strings.Contains(text, "not a database"):
		cure = "; it is damaged, so restore it from a backup, or move the state folder aside to start a new history"
	case strings.Contains(text, "readonly"), strings.Contains(text, "unable to open"), strings.Contains(text, "disk I/O"):
		cure = "; the state folder must be writable and on a local disk with free space, name another with --state"
	}
	return fmt.Errorf("ledger %s: %w%s", l.path, err, cure)
}

// read runs queries that need not see one moment.
func (l *Ledger) read(do func(c *conn) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.explain(do(&l.conn))
}

// write runs do as one transaction.
func (l *Ledger) write(do func(c *conn) error) error {
	return l.read(func(c *conn) error { return c.transact(do) })
}

// writeDurably is write for a record that must survive a power cut.
func (l *Ledger) writeDurably(do func(c *conn) error) error {
	return l.read(func(c *conn) error {
		if _, err := c.db.Exec("PRAGMA synchronous = FULL"); err != nil {
			return err
		}
		err := c.transact(do)
		_, restored := c.db.Exec("PRAGMA synchronous = NORMAL")
		return errors.Join(err, restored)
	})
}

func (c *conn) transact(do func(c *conn) error) error {
	if _, err := c.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	err := do(c)
	if err == nil {
		_, err = c.exec("COMMIT")
	}
	if err != nil {
		_, _ = c.exec("ROLLBACK") // fails when SQLite has rolled back by itself
	}
	return err
}

// conn is the connection, with each statement prepared once.
type conn struct {
	db         *sql.DB
	statements map[string]*sql.Stmt
}

func (c *conn) open(source string) (err error) {
	c.statements = map[string]*sql.Stmt{}
	if c.db, err = sql.Open("sqlite3", source); err == nil {
		c.db.SetMaxOpenConns(1)
	}
	return err
}
