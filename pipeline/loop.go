package pipeline

import "time"

// Schedule says when a pipeline runs by itself. Exactly one of Cron, Every and Paced is set.
type Schedule struct {
	Source   Source
	Cron     string
	Timezone string // an IANA name; empty for the machine's
	CatchUp  CatchUp
	Every    time.Duration
	Paced    *Paced

	Until  *Address // a gate
	Times  int      // zero: no limit
	Budget Budget   // for the whole loop
}

// CatchUp says what becomes of the times that a schedule missed.
type CatchUp string

// The ways to catch up.
const (
	CatchUpLatest CatchUp = "latest"
	CatchUpAll    CatchUp = "all"
	CatchUpNone   CatchUp = "none"
)

// Paced bounds the wait that a run asks for with wake_in.
type Paced struct{ Min, Max time.Duration }

// Notify is a declared notification.
type Notify struct {
	Name      string
	Source    Source
	On        []string // "failed", "waiting", "passed"
	URLSecret string   // the name of the secret that holds its URL; empty when it runs a command
	// Resolve evaluates its message and its command for a run that has ended.
	// With no message attribute the message is facts.Summary. task is nil when it has a URL.
	Resolve func(facts RunFacts) (message string, task *Task, err error)
}

// RunFacts are what a notification's expressions can read of the run, as run.id, run.status and run.summary.
type RunFacts struct {
	ID      int64
	Status  string
	Summary string
}
