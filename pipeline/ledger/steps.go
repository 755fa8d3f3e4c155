package ledger

// StepStatus is how a stage or gate ended in a run.
type StepStatus string

// The statuses of a step.
const (
	Ran    StepStatus = "ran"    // a stage, with a result made in this run
	Reused StepStatus = "reused" // a stage, with the result of an earlier run
	Failed StepStatus = "failed" // a stage

	Passed  StepStatus = "passed"  // a gate
	Stopped StepStatus = "stopped" // a gate that ended without passing
	Broken  StepStatus = "broken"  // a gate that could not judge

	Skipped   StepStatus = "skipped" // by its condition, or that of a stage it needs
	Blocked   StepStatus = "blocked" // something it needs failed
	Waiting   StepStatus = "waiting" // it, or something it needs, waits for a person
	Cancelled StepStatus = "cancelled"

	WouldRun StepStatus = "would_run" // only in a plan
	MayRun   StepStatus = "may_run"   // only in a plan: it depends on work not yet done
)

// Step is what became of one stage or gate in one run.
type Step struct {
	Run      int64      `json:"-"`
	Address  string     `json:"address"`
	Position int        `json:"-"` // steps are listed in this order
	Status   StepStatus `json:"status"`
	Detail   string     `json:"detail,omitempty"`
	Attempt  int64      `json:"attempt,omitempty"`
	Verdict  int64      `json:"verdict,omitempty"`
	Case     int64      `json:"case,omitempty"`
}

const stepColumns = "run_id, address, position, status, detail, attempt_id, verdict_id, case_id"

func (s *Step) fields() []any {
	return []any{&s.Run, &s.Address, &s.Position, &s.Status, &s.Detail, idColumn{&s.Attempt}, idColumn{&s.Verdict}, idColumn{&s.Case}}
}

// SaveSteps records steps. A round may settle a stage again, and then the later step stands.
func (l *Ledger) SaveSteps(steps []Step) error {
	return l.write(func(c *conn) error {
		for i := range steps {
			if _, err := c.insert("INSERT OR REPLACE INTO steps ("+stepColumns+")", steps[i].fields()...); err != nil {
				return err
			}
		}
		return nil
	})
}

// Steps lists a run's steps, each after those it depends on.
func (l *Ledger) Steps(run int64) ([]Step, error) {
	return list(l, (*Step).fields, "SELECT "+stepColumns+" FROM steps WHERE run_id = ? ORDER BY position", run)
}

// LastStep finds a stage or gate in the latest run that included it.
func (l *Ledger) LastStep(pipeline, address string) (*Step, error) {
	return get(l, (*Step).fields, `SELECT run_id, address, position, steps.status, steps.detail, attempt_id, verdict_id, case_id
		FROM runs CROSS JOIN steps ON run_id = runs.id WHERE pipeline = ? AND address = ? ORDER BY runs.id DESC LIMIT 1`, pipeline, address)
}
