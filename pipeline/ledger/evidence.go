package ledger

import (
	"encoding/json"
	"slices"

	"baton/contracts"
	"baton/gates"
)

// Evidence is a gate's latest verdicts, the rounds that answered them, and what those rounds cost.
// It is bounded, so the time taken to read it does not grow with the ledger.
type Evidence struct {
	Verdicts []*gates.Verdict // newest first, without the text of their findings
	Rounds   []PastRound      // newest first
	Costs    []RoundCost
	// Partial says that the gate has older verdicts too.
	Partial bool
}

// PastRound is a round, with its verdicts as references.
type PastRound struct {
	Case          int64
	Gate          string // the instance
	Number        int
	Run           int64
	Fix           string
	FixDigest     contracts.Digest // zero for a round that was no trial
	Change        string
	Answers       []string
	Outcome       gates.Outcome
	Before, After int64
}

// RoundCost sums up the attempts at one address that the rounds of one gate instance made.
type RoundCost struct {
	Gate, Address    string
	Attempts         int
	Seconds, Dollars float64
}

// latestRounds takes a scope, a number of verdicts and rounds, and the pipeline that ran them.
const latestRounds = `WITH latest AS (
	SELECT rounds.*, cases.gate FROM (SELECT id FROM verdicts WHERE pipeline = ?1 AND gate = ?2 ORDER BY id DESC LIMIT ?3) AS judged
	CROSS JOIN rounds ON before_id = judged.id CROSS JOIN cases ON cases.id = case_id
	WHERE cases.pipeline = ?4 ORDER BY rounds.id DESC LIMIT ?3) `

// Evidence reads up to limit of a gate's verdicts and rounds. A module's verdicts are shared by all pipelines
// that use it; only the rounds of the one named are given.
func (l *Ledger) Evidence(scope Scope, pipeline string, limit int) (*Evidence, error) {
	e := &Evidence{}
	return e, l.read(func(c *conn) (err error) {
		if e.Verdicts, err = c.latestVerdicts(scope, limit+1); err != nil {
			return err
		}
		e.Verdicts, e.Partial = e.Verdicts[:min(limit, len(e.Verdicts))], len(e.Verdicts) > limit
		e.Rounds, err = all(c, func(r *PastRound) []any {
			return []any{&r.Case, &r.Gate, &r.Number, &r.Run, &r.Fix, textColumn{&r.FixDigest}, &r.Change, jsonColumn{&r.Answers},
				&r.Outcome, &r.Before, idColumn{&r.After}}
		}, latestRounds+`SELECT case_id, gate, number, run_id, fix, coalesce((SELECT fix_digest FROM trials WHERE round_id = latest.id), ?5),
			change, answers, outcome, before_id, after_id FROM latest ORDER BY id DESC`, scope.Pipeline, scope.Gate, limit, pipeline, contracts.Digest{}.String())
		if err != nil {
			return err
		}
		e.Costs, err = all(c, func(r *RoundCost) []any { return []any{&r.Gate, &r.Address, &r.Attempts, &r.Seconds, &r.Dollars} },
			latestRounds+`SELECT gate, address, count(*), total(attempts.seconds), total(attempts.dollars)
			FROM latest CROSS JOIN attempts ON round_id = latest.id GROUP BY gate, address`, scope.Pipeline, scope.Gate, limit, pipeline)
		return err
	})
}

func (c *conn) latestVerdicts(scope Scope, limit int) ([]*gates.Verdict, error) {
	const latest = "FROM verdicts WHERE pipeline = ? AND gate = ? ORDER BY id DESC LIMIT ?"
	rows, err := all(c, func(v *gates.Verdict) []any { return []any{&v.ID, jsonColumn{&v.Subject}} },
		"SELECT id, subject "+latest, scope.Pipeline, scope.Gate, limit)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	verdicts, byID := make([]*gates.Verdict, len(rows)), make(map[int64]*gates.Verdict, len(rows))
	for i := range rows {
		verdicts[i], byID[rows[i].ID] = &rows[i], &rows[i]
	}
	type checkRow struct {
		verdict int64
		gates.CheckResult
	}
	// The bounds keep a verdict that a run adds meanwhile from shifting the second query.
	checks, err := all(c, func(r *checkRow) []any {
		return []any{&r.verdict, &r.Name, textColumn{&r.Definition}, &r.Status, &r.Value, jsonColumn{&r.Limits}, &r.Approval, idColumn{&r.Attempt}}
	}, `SELECT verdict_id, name, definition, checks.status, value, limits, approval, attempt_id FROM verdicts CROSS JOIN checks ON verdict_id = id
		WHERE pipeline = ? AND gate = ? AND id BETWEEN ? AND ? ORDER BY id, position`, scope.Pipeline, scope.Gate, rows[len(rows)-1].ID, rows[0].ID)
	for _, row := range checks {
		byID[row.verdict].Checks = append(byID[row.verdict].Checks, row.CheckResult)
	}
	return verdicts, err
}

// HasFailed reports whether a check with one of these definitions failed in any of the gate's verdicts, however old.
func (l *Ledger) HasFailed(scope Scope, definitions ...contracts.Digest) (bool, error) {
	wanted, err := json.Marshal(definitions)
	if err != nil {
		return false, err
	}
	found, err := get(l, itself[bool], `SELECT EXISTS (SELECT 1 FROM checks CROSS JOIN verdicts ON id = verdict_id
		WHERE definition IN (SELECT value FROM json_each(?)) AND checks.status = 'fail' AND pipeline = ? AND gate = ?)`, string(wanted), scope.Pipeline, scope.Gate)
	return err == nil && *found, err
}

// makersSearched is how many attempts at an address Maker looks back through.
const makersSearched = 1000

// Maker finds the latest attempt at an address, up to the end of a run, that left an output with this short digest.
func (l *Ledger) Maker(address, output, short string, run int64) (*Attempt, error) {
	attempts, err := list(l, (*Attempt).fields, selectAttempts+`id IN (SELECT id FROM attempts WHERE address = ?
		AND id <= (SELECT id FROM attempts WHERE run_id <= ? ORDER BY run_id DESC, id DESC LIMIT 1) ORDER BY id DESC LIMIT ?)
		AND instr(outputs, ?) ORDER BY id DESC`, address, run, makersSearched, short)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(attempts, func(a Attempt) bool {
		stored, ok := a.Output(output)
		return ok && stored.Digest.Short() == short
	})
	if at < 0 {
		return nil, ErrNotFound
	}
	return &attempts[at], nil
}
