package ledger

import (
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"baton/contracts"
)

// RunStatus is how a run stands.
type RunStatus string

// The statuses of a run.
const (
	RunRunning     RunStatus = "running"
	RunPassed      RunStatus = "passed"
	RunFailed      RunStatus = "failed"
	RunWaiting     RunStatus = "waiting"
	RunInterrupted RunStatus = "interrupted"
	RunCrashed     RunStatus = "crashed" // its process died before it could say
)

// Run is one run of a pipeline.
type Run struct {
	ID        int64             `json:"id"`
	Pipeline  string            `json:"pipeline"`
	Status    RunStatus         `json:"status"`
	Detail    string            `json:"detail,omitempty"` // what ended it early
	StartedAt time.Time         `json:"started_at"`
	EndedAt   time.Time         `json:"ended_at,omitzero"`
	Variables map[string]string `json:"variables,omitempty"`
	Targets   []string          `json:"targets,omitempty"`
	Counts    Counts            `json:"counts"`
	// Collected says that it has lost its steps, but for those behind the files that it published.
	Collected bool `json:"collected,omitempty"`

	lock   contracts.Digest // held for as long as the run's process lives
	boot   string
	unlock func()
}

// Counts sum a run up. The first five count stages, by how each ended.
type Counts struct {
	Ran       int     `json:"ran"`
	Reused    int     `json:"reused"`
	Failed    int     `json:"failed"`
	Skipped   int     `json:"skipped"`
	NotRun    int     `json:"not_run"`
	Attempts  int     `json:"attempts"`
	Rounds    int     `json:"rounds"`
	Published int     `json:"published"`
	Dollars   float64 `json:"dollars,omitempty"`
}

const runColumns = "id, pipeline, status, detail, started_at, ended_at, variables, targets, counts, lock, boot, collected"

func (r *Run) fields() []any {
	return []any{idColumn{&r.ID}, &r.Pipeline, &r.Status, &r.Detail, timeColumn{&r.StartedAt}, timeColumn{&r.EndedAt},
		jsonColumn{&r.Variables}, jsonColumn{&r.Targets}, jsonColumn{&r.Counts}, textColumn{&r.lock}, &r.boot, &r.Collected}
}

// StartRun records a run as running and gives it its ID. It first clears up after runs that died.
func (l *Ledger) StartRun(run *Run) error {
	run.Status, run.StartedAt, run.boot = RunRunning, time.Now(), bootID()
	run.lock = contracts.DigestOfFields("run", rand.Text())
	unlock, _, err := l.store.TryLock(run.lock)
	if err != nil {
		return err
	}
	run.unlock = unlock
	err = l.write(func(c *conn) error {
		if err := l.recover(c, run.boot); err != nil {
			return err
		}
		run.ID, err = c.insert("INSERT INTO runs ("+runColumns+")", run.fields()...)
		return err
	})
	if err != nil {
		unlock()
	}
	return err
}

// EndRun records how a run ended.
func (l *Ledger) EndRun(run *Run) error {
	defer run.unlock()
	run.EndedAt = time.Now()
	l.saveDigests()
	return l.change("UPDATE runs SET status = ?, detail = ?, ended_at = ?, counts = ? WHERE id = ?",
		run.Status, run.Detail, timeColumn{&run.EndedAt}, jsonColumn{&run.Counts}, run.ID)
}

// writeBack is how long before a power cut a file may have been written and still not be on disk.
const writeBack = 5 * time.Minute

// recover marks the runs that died. Results are not synced to disk one by one, so after such a death, or a
// restart of the machine, the digests of recently written files are forgotten and they are read again before use.
func (l *Ledger) recover(c *conn, boot string) error {
	var suspect []time.Time
	last, err := one(c, (*Run).fields, "SELECT "+runColumns+" FROM runs ORDER BY id DESC LIMIT 1")
	switch {
	case errors.Is(err, ErrNotFound):
		return nil
	case err != nil:
		return err
	case last.boot != boot && !last.EndedAt.IsZero():
		suspect = append(suspect, last.EndedAt.Add(-writeBack))
	}
	running, err := all(c, (*Run).fields, "SELECT "+runColumns+" FROM runs WHERE status = 'running'")
	if err != nil {
		return err
	}
	for _, run := range running {
		if !l.died(&run) {
			continue
		}
		suspect = append(suspect, run.StartedAt.Add(-writeBack))
		if _, err := c.exec("UPDATE runs SET status = ? WHERE id = ?", RunCrashed, run.ID); err != nil {
			return err
		}
		if _, err := c.exec("UPDATE attempts SET ending = ? WHERE run_id = ? AND ending = ?", Interrupted, run.ID, Running); err != nil {
			return err
		}
	}
	if len(suspect) > 0 {
		_, err = c.exec("DELETE FROM digests WHERE ctime >= ?", slices.MinFunc(suspect, time.Time.Compare).UnixNano())
	}
	return err
}

func (l *Ledger) died(run *Run) bool {
	if run.Status != RunRunning {
		return false
	}
	held, err := l.store.Locked(run.lock)
	return err == nil && !held
}

// bootID changes when the machine restarts. It is empty on systems that do not tell.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

// Runs lists a pipeline's latest runs, newest first. A negative limit lists all.
func (l *Ledger) Runs(pipeline string, limit int) ([]Run, error) {
	return l.runs("pipeline = ? ORDER BY id DESC LIMIT ?", pipeline, limit)
}

// Run finds a run by its number.
func (l *Ledger) Run(id int64) (*Run, error) {
	runs, err := l.runs("id = ?", id)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, ErrNotFound
	}
	return &runs[0], nil
}

func (l *Ledger) runs(where string, args ...any) ([]Run, error) {
	runs, err := list(l, (*Run).fields, "SELECT "+runColumns+" FROM runs WHERE "+where, args...)
	for i := range runs {
		if l.died(&runs[i]) {
			// It may have ended well between the query and the look at its lock.
			status, err := get(l, itself[RunStatus], "SELECT iif(status = ?, ?, status) FROM runs WHERE id = ?", RunRunning, RunCrashed, runs[i].ID)
			if err != nil {
				return nil, err
			}
			runs[i].Status = *status
		}
	}
	return runs, err
}
