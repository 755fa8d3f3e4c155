package ledger

import (
	"errors"
	"time"

	"baton/contracts"
	"baton/gates"
	"baton/stages"
)

// EditedReason is the reason of an attempt that is a person's version of another.
const EditedReason = "a person edited its result"

// Inventory is as much of the ledger, at one moment, as tells what refers to what. Lists are oldest first.
type Inventory struct {
	Users        []User
	Runs         []RunEntry
	Attempts     []AttemptEntry
	Verdicts     []VerdictEntry
	Cases        []CaseEntry
	Rounds       []RoundEntry
	Questions    []QuestionEntry
	Publications []PublicationEntry
	// Holds lead from a case, and Checks from a verdict, to an attempt.
	Holds, Checks []Link
	// LeftWaiting has the last run that met each open or waiting case.
	LeftWaiting []int64
	// Digests are paths, and Measurements keys.
	Digests, Measurements []string
}

// User is one way of running a pipeline, with what its runs have used.
type User struct {
	Name, Pipeline string
	Targeted       bool
	Keep           time.Duration
	// Used and Finished are in nanoseconds: when its last run ended, and the last that was not cut short.
	Used, Finished int64
	Marks          []byte
}

const userColumns = "name, pipeline, targeted, keep, used, finished, marks"

func (u *User) fields() []any {
	return []any{&u.Name, &u.Pipeline, &u.Targeted, &u.Keep, &u.Used, &u.Finished, &u.Marks}
}

// RunEntry is a run in an Inventory.
type RunEntry struct {
	Run
	Steps int
	Live  bool
}

// AttemptEntry is an attempt in an Inventory.
type AttemptEntry struct {
	ID, Run, Round              int64
	Pipeline, Address, Key, Log string
	StartedAt                   time.Time
	Ending                      stages.Ending
	Outputs                     []contracts.Stored
	Concluded, Edited, Deed     bool
}

// VerdictEntry is a verdict in an Inventory.
type VerdictEntry struct {
	ID, Run     int64
	Fingerprint string
}

// CaseEntry is a case in an Inventory.
type CaseEntry struct {
	ID       int64
	Identity string
	State    gates.CaseState
}

// RoundEntry is a round in an Inventory.
type RoundEntry struct {
	ID, Case, Run, Before, After int64
	Scope                        Scope
	Outcome                      gates.Outcome
	Previous                     []contracts.Stored
	Judged                       []gates.Judged // by the verdict before it
}

// QuestionEntry is a question in an Inventory.
type QuestionEntry struct {
	Key, Pipeline string
	Case          int64
	Show          []Exhibit
	ChangedAt     time.Time // when it was answered, or else asked
}

// PublicationEntry is a publication in an Inventory.
type PublicationEntry struct {
	ID, Run, Attempt int64
	Path, Digest     string
}

// Link is a reference from one row to another.
type Link struct{ From, To int64 }

func (k *Link) fields() []any { return []any{&k.From, &k.To} }

func into[T any](c *conn, items *[]T, text string, fields func(*T) []any) (err error) {
	*items, err = all(c, fields, text)
	return err
}

// Inventory reads the ledger without keeping any other process from writing to it.
func (l *Ledger) Inventory() (*Inventory, error) {
	v := &Inventory{}
	err := l.read(func(c *conn) error {
		if _, err := c.exec("BEGIN DEFERRED"); err != nil {
			return err
		}
		err := v.read(c)
		_, ended := c.exec("ROLLBACK")
		return errors.Join(err, ended)
	})
	for i := range v.Runs {
		run := &v.Runs[i]
		run.Live = run.Status == RunRunning && !l.died(&run.Run)
	}
	return v, err
}

func (v *Inventory) read(c *conn) error {
	return errors.Join(
		into(c, &v.Users, "SELECT "+userColumns+" FROM users", (*User).fields),
		into(c, &v.Runs, "SELECT "+runColumns+", (SELECT count(*) FROM steps WHERE run_id = id) FROM runs ORDER BY id",
			func(r *RunEntry) []any { return append(r.fields(), &r.Steps) }),
		into(c, &v.Attempts, "SELECT id, run_id, round_id, pipeline, address, key, log, started_at, ending, outputs, TRUE"+concluded+
			", reason = '"+EditedReason+"', id IN (SELECT attempt_id FROM deeds) FROM attempts ORDER BY id",
			func(a *AttemptEntry) []any {
				return []any{&a.ID, &a.Run, idColumn{&a.Round}, &a.Pipeline, &a.Address, &a.Key, &a.Log, timeColumn{&a.StartedAt},
					&a.Ending, jsonColumn{&a.Outputs}, &a.Concluded, &a.Edited, &a.Deed}
			}),
		into(c, &v.Verdicts, "SELECT id, run_id, fingerprint FROM verdicts ORDER BY id",
			func(e *VerdictEntry) []any { return []any{&e.ID, &e.Run, &e.Fingerprint} }),
		into(c, &v.Cases, "SELECT id, identity, state FROM cases ORDER BY id",
			func(e *CaseEntry) []any { return []any{&e.ID, &e.Identity, &e.State} }),
		into(c, &v.Rounds, `SELECT rounds.id, case_id, rounds.run_id, before_id, after_id, coalesce(pipeline, ''), coalesce(gate, ''), outcome, previous, subject
			FROM rounds LEFT JOIN verdicts ON verdicts.id = before_id ORDER BY rounds.id`,
			func(r *RoundEntry) []any {
				return []any{&r.ID, &r.Case, &r.Run, &r.Before, idColumn{&r.After}, &r.Scope.Pipeline, &r.Scope.Gate,
					&r.Outcome, jsonColumn{&r.Previous}, jsonColumn{&r.Judged}}
			}),
		into(c, &v.Questions, "SELECT key, pipeline, case_id, show, coalesce(answered_at, asked_at) FROM questions",
			func(q *QuestionEntry) []any {
				return []any{&q.Key, &q.Pipeline, &q.Case, jsonColumn{&q.Show}, timeColumn{&q.ChangedAt}}
			}),
		into(c, &v.Publications, "SELECT id, run_id, attempt_id, path, digest FROM publications ORDER BY id",
			func(p *PublicationEntry) []any { return []any{&p.ID, &p.Run, &p.Attempt, &p.Path, &p.Digest} }),
		into(c, &v.Holds, "SELECT case_id, attempt_id FROM holds", (*Link).fields),
		into(c, &v.Checks, "SELECT verdict_id, attempt_id FROM checks WHERE attempt_id IS NOT NULL", (*Link).fields),
		into(c, &v.LeftWaiting, `SELECT DISTINCT max(run_id) FROM steps
			WHERE case_id IN (SELECT id FROM cases WHERE state IN ('open', 'waiting')) GROUP BY case_id`, itself[int64]),
		into(c, &v.Digests, "SELECT path FROM digests", itself[string]),
		into(c, &v.Measurements, "SELECT key FROM measurements", itself[string]),
	)
}

// References are the rows that a step names, or zero.
type References struct{ Attempt, Verdict, Case int64 }

func (s *References) fields() []any {
	return []any{idColumn{&s.Attempt}, idColumn{&s.Verdict}, idColumn{&s.Case}}
}

// Named gives the attempts, verdicts and cases that these runs' steps name.
func (l *Ledger) Named(runs []int64) ([]References, error) {
	return list(l, (*References).fields, "SELECT DISTINCT attempt_id, verdict_id, case_id FROM steps WHERE run_id IN (SELECT value FROM json_each(?))", jsonColumn{runs})
}

// behind picks the steps of run ?1 that lie behind what it published: the stages that had a hand in it, and their gates.
const behind = `WITH RECURSIVE stages (address) AS (
		SELECT stage FROM publications WHERE run_id = ?1
		UNION SELECT source.value FROM stages
			CROSS JOIN steps ON steps.run_id = ?1 AND steps.address = stages.address
			CROSS JOIN attempts ON attempts.id = attempt_id
			CROSS JOIN json_each(recipe) AS ingredient CROSS JOIN json_each(ingredient.value, '$.from') AS source
	), behind (address) AS (
		SELECT address FROM stages
		UNION SELECT gate.value FROM publications, json_each(gates) AS gate WHERE run_id = ?1
		UNION SELECT address FROM steps CROSS JOIN verdicts ON verdicts.id = verdict_id CROSS JOIN json_each(subject) AS judged
			WHERE steps.run_id = ?1 AND judged.value ->> 'stage' IN stages
	) `

// Provenance is Named for the steps that Prune would leave of a run.
func (l *Ledger) Provenance(run int64) ([]References, error) {
	return list(l, (*References).fields, behind+"SELECT attempt_id, verdict_id, case_id FROM steps WHERE run_id = ?1 AND address IN behind", run)
}
