package schedule

import (
	"time"

	"baton/pipeline/ledger"
)

// EventType says what happened between runs, and so which of an Event's fields are set.
type EventType string

// The types of event.
const (
	StandingBy EventType = "loop_standing_by" // another process runs this schedule
	Sleeping   EventType = "loop_sleeping"    // Planned, Due
	Starting   EventType = "loop_starting"    // Planned, Resumed
	Asking     EventType = "loop_waiting"     // Planned; the run waits for a person
	Trouble    EventType = "loop_warning"     // Text
	Ended      EventType = "loop_ended"       // Result; always the last
)

// Event is one thing that a loop did.
type Event struct {
	Type    EventType `json:"type"`
	Time    time.Time `json:"time"`
	Planned time.Time `json:"scheduled_at,omitzero"`
	Due     time.Time `json:"due_at,omitzero"`
	Resumed bool      `json:"resumed,omitempty"` // the run had been waiting for a person
	Text    string    `json:"text,omitempty"`
	Result  *Result   `json:"result,omitempty"`
}

// Ending is why a loop ended.
type Ending string

// The endings.
const (
	GoalMet     Ending = "until"
	TimesDone   Ending = "times"
	BudgetSpent Ending = "budget"
	NoWakeIn    Ending = "no_wake_in"
	Interrupted Ending = "interrupted"
)

// Result is how a loop ended.
type Result struct {
	Ending Ending           `json:"ending"`
	Runs   int              `json:"runs"`
	Last   ledger.RunStatus `json:"last,omitempty"`  // of its last run
	Until  string           `json:"until,omitempty"` // the gate that was its goal
}

// Passed reports whether the loop came to the end it was meant to, with a run that passed.
func (r Result) Passed() bool {
	switch r.Ending {
	case GoalMet:
		return r.Last == ledger.RunPassed
	case TimesDone, NoWakeIn:
		return r.Last == ledger.RunPassed && r.Until == ""
	}
	return false
}
