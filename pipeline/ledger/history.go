package ledger

import "baton/gates"

// StepIn finds a stage or gate in one run.
func (l *Ledger) StepIn(run int64, address string) (*Step, error) {
	return get(l, (*Step).fields, "SELECT "+stepColumns+" FROM steps WHERE run_id = ? AND address = ?", run, address)
}

// LastResult finds a stage in the latest run in which it had a result.
func (l *Ledger) LastResult(pipeline, address string) (*Step, error) {
	return l.lastStepWhere("steps.status IN ('ran', 'reused')", pipeline, address)
}

// LastReached finds a stage or gate in the latest run that got as far as an attempt or a verdict for it.
func (l *Ledger) LastReached(pipeline, address string) (*Step, error) {
	return l.lastStepWhere("coalesce(attempt_id, verdict_id) IS NOT NULL", pipeline, address)
}

func (l *Ledger) lastStepWhere(condition, pipeline, address string) (*Step, error) {
	return get(l, (*Step).fields, `SELECT run_id, address, position, steps.status, steps.detail, attempt_id, verdict_id, case_id
		FROM runs CROSS JOIN steps ON run_id = runs.id WHERE pipeline = ? AND address = ? AND `+condition+" ORDER BY runs.id DESC LIMIT 1",
		pipeline, address)
}

// CasesIn lists the cases that a run met, with their rounds. It works for a run that has not ended, too.
func (l *Ledger) CasesIn(run int64) ([]*gates.Case, error) {
	ids, err := list(l, itself[int64], `SELECT case_id FROM steps WHERE run_id = ?1 AND case_id IS NOT NULL
		UNION SELECT case_id FROM rounds WHERE run_id = ?1 ORDER BY 1`, run)
	cases := make([]*gates.Case, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		cases[i], err = l.Case(ids[i])
	}
	return cases, err
}

// AskedIn finds the latest run that ended waiting on the question's case.
func (l *Ledger) AskedIn(q *Question) (*Run, error) {
	id, err := get(l, itself[int64], `SELECT run_id FROM runs CROSS JOIN steps ON run_id = runs.id
		WHERE address = ? AND case_id = ? ORDER BY runs.id DESC LIMIT 1`, q.Gate, q.Case)
	if err != nil {
		return nil, err
	}
	return l.Run(*id)
}
