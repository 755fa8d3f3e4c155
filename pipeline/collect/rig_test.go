package collect_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/contracts/store/storetest"
	"baton/pipeline"
	"baton/pipeline/collect"
	"baton/pipeline/engine"
	"baton/pipeline/event"
	"baton/pipeline/hclspec"
	"baton/pipeline/ledger"
	"baton/stages/local"
	"baton/stages/secrets"
)

const day = 24 * time.Hour

// rig is a pipeline that runs real commands.
type rig struct {
	t          testing.TB
	dir, state string
	vars       []string
}

func newRig(t testing.TB, definition string) rig {
	r := rig{t: t, dir: t.TempDir()}
	r.state = filepath.Join(r.dir, ".baton")
	r.write("baton.hcl", definition)
	r.write("seed", "a")
	return r
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) write(name, text string) { storetest.Write(r.t, r.dir, name, text) }

func (r rig) with(vars ...string) rig {
	r.vars = vars
	return r
}

func (r rig) open() (*pipeline.Definition, *ledger.Ledger) {
	r.t.Helper()
	def, report := hclspec.Load(hclspec.Options{Dir: r.dir, StateDir: r.state, Vars: r.vars})
	if def == nil {
		r.t.Fatal(report.Diagnostics.Errs())
	}
	l, err := ledger.Open(r.state)
	r.must(err)
	return def, l
}

func (r rig) run() *event.Summary {
	r.t.Helper()
	def, l := r.open()
	defer l.Close()
	vault, err := secrets.Open(secrets.Options{Dir: r.dir, Environ: os.Environ()})
	r.must(err)
	runner := local.New(local.Options{ProjectDir: r.dir, Store: l.Store(), Vault: vault})
	defer runner.Close()
	summary, err := engine.Run(r.t.Context(), engine.Options{Definition: def, Ledger: l, Runner: runner, Jobs: 2, Mask: strings.Clone})
	r.must(err)
	return summary
}

func (r rig) wantAttempts(want int) {
	r.t.Helper()
	if summary := r.run(); summary.Counts.Attempts != want {
		r.t.Fatalf("the run made %d attempts, want %d: %+v", summary.Counts.Attempts, want, summary.Steps)
	}
}

// age moves the runs that no collection has taken in yet into the past.
func (r rig) age(by time.Duration) {
	traces, _ := filepath.Glob(filepath.Join(r.state, "uses", "*"))
	for _, path := range traces {
		info, err := os.Stat(path)
		r.must(err)
		r.must(os.Chtimes(path, time.Time{}, info.ModTime().Add(-by)))
	}
}

// collect collects as it would after a wait.
func (r rig) collect(after time.Duration, adjust ...func(*collect.Options)) *collect.Report {
	r.t.Helper()
	def, l := r.open()
	defer l.Close()
	options := collect.Options{Ledger: l, Definition: def, Now: time.Now().Add(after)}
	for _, change := range adjust {
		change(&options)
	}
	report, err := collect.Collect(r.t.Context(), options)
	r.must(err)
	if loose := r.query(looseEnds); loose != "0" {
		r.t.Fatalf("%s references lead nowhere", loose)
	}
	return report
}

const looseEnds = `SELECT
	(SELECT count(*) FROM steps WHERE attempt_id NOT IN (SELECT id FROM attempts) AND attempt_id OR verdict_id NOT IN (SELECT id FROM verdicts) AND verdict_id
		OR case_id NOT IN (SELECT id FROM cases) AND case_id OR run_id NOT IN (SELECT id FROM runs))
	+ (SELECT count(*) FROM attempts WHERE run_id NOT IN (SELECT id FROM runs) OR round_id NOT IN (SELECT id FROM rounds) AND round_id)
	+ (SELECT count(*) FROM checks WHERE attempt_id NOT IN (SELECT id FROM attempts) AND attempt_id)
	+ (SELECT count(*) FROM rounds WHERE before_id NOT IN (SELECT id FROM verdicts) OR after_id NOT IN (SELECT id FROM verdicts) AND after_id)
	+ (SELECT count(*) FROM publications WHERE attempt_id NOT IN (SELECT id FROM attempts) OR run_id NOT IN (SELECT id FROM runs))`

// query runs statements, and gives the value that a lone SELECT selects.
func (r rig) query(text string) (value string) {
	r.t.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(r.state, ledger.FileName))
	r.must(err)
	defer db.Close()
	if strings.HasPrefix(text, "SELECT") {
		r.must(db.QueryRow(text).Scan(&value))
		return value
	}
	_, err = db.Exec(text)
	r.must(err)
	return ""
}

func (r rig) wantRows(table, want string) {
	r.t.Helper()
	if got := r.query("SELECT count(*) FROM " + table); got != want {
		r.t.Errorf("%s has %s rows, want %s", table, got, want)
	}
}

// results gives the text of each stored result, in order.
func (r rig) results() (texts []string) {
	paths, _ := filepath.Glob(filepath.Join(r.state, "results", "*"))
	for _, path := range paths {
		texts = append(texts, strings.TrimSpace(storetest.Read(r.t, path)))
	}
	slices.Sort(texts)
	return texts
}

func (r rig) wantResults(want string) {
	r.t.Helper()
	if got := strings.Join(r.results(), " "); got != want {
		r.t.Fatalf("the store holds %q, want %q", got, want)
	}
}
