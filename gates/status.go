package gates

// Status is how a check ended, or a verdict as a whole.
type Status string

// The statuses.
const (
	Pass    Status = "pass"
	Warn    Status = "warn"
	Fail    Status = "fail"
	Broken  Status = "broken"  // it could not judge; no fix is spent on it
	Waiting Status = "waiting" // a person has yet to answer
	NotRun  Status = "not_run" // an earlier failure kept it from running; it counts as failing
	Skipped Status = "skipped" // its condition is false
)

// The checks that every gate has.
const (
	CheckContract = "contract" // a guarded stage breached its contract
	CheckExit     = "exit"     // a guarded stage crashed or timed out
)
