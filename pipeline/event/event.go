// Package event is the one stream that every view of a run follows. An event is sent only once the ledger has its facts.
package event

import (
	"time"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline/ledger"
)

// Type says what happened, and so which of an Event's fields are set.
type Type string

// The types of event.
const (
	RunStarted     Type = "run_started"     // Run
	AttemptStarted Type = "attempt_started" // Attempt
	AttemptEnded   Type = "attempt_ended"   // Attempt
	Settled        Type = "settled"         // Step; a round may settle a stage again, and the last stands
	Judged         Type = "verdict"         // Verdict
	RoundStarted   Type = "round_started"   // Round
	RoundEnded     Type = "round_ended"     // Round
	Published      Type = "published"       // Publication
	Notice         Type = "notice"          // Text
	RunEnded       Type = "summary"         // Summary; always the last
)

// Event is one thing that happened in a run. Views must not change what it points to.
type Event struct {
	Type        Type                `json:"type"`
	Time        time.Time           `json:"time"`
	Address     string              `json:"address,omitempty"`
	Run         *ledger.Run         `json:"run,omitempty"`
	Attempt     *ledger.Attempt     `json:"attempt,omitempty"`
	Step        *ledger.Step        `json:"step,omitempty"`
	Verdict     *gates.Verdict      `json:"verdict,omitempty"`
	Round       *gates.Round        `json:"round,omitempty"`
	Publication *ledger.Publication `json:"publication,omitempty"`
	Text        string              `json:"text,omitempty"`
	Summary     *Summary            `json:"summary,omitempty"`
}

// Summary is how a run, or a plan, ended.
type Summary struct {
	ledger.Run
	// Steps has every stage and gate of the run, each after those it depends on.
	Steps     []ledger.Step     `json:"steps"`
	Failures  []Failure         `json:"failures,omitempty"`
	Handovers []Handover        `json:"handovers,omitempty"`
	Questions []ledger.Question `json:"questions,omitempty"`
	Copies    []Copy            `json:"copies,omitempty"`
	// WakeIn is the shortest wake_in that a command gave in this run, in seconds.
	WakeIn *float64 `json:"wake_in,omitempty"`
}

// Failure is a stage that stayed failed.
type Failure struct {
	Stage   string          `json:"stage"`
	Problem string          `json:"problem"`
	Attempt *ledger.Attempt `json:"attempt,omitempty"` // nil when no command could be started
}

// Handover is what a person needs to take over from a gate that stopped or broke.
type Handover struct {
	Gate    string            `json:"gate"`
	Status  ledger.StepStatus `json:"status"`
	Reason  string            `json:"reason"`
	Verdict *gates.Verdict    `json:"verdict,omitempty"` // on the best attempt
	Rounds  []gates.Round     `json:"rounds,omitempty"`
	Best    []Location        `json:"best,omitempty"`
}

// Location says where an output lies.
type Location struct {
	Output string           `json:"output"`
	Path   string           `json:"path"`
	Digest contracts.Digest `json:"digest"`
}

// CopyStatus is what became of an output that has a publish path.
type CopyStatus string

// The statuses of a copy. In a plan, Written is what a run would do.
const (
	Written  CopyStatus = "written"
	UpToDate CopyStatus = "up_to_date"
	Withheld CopyStatus = "withheld" // a gate has not passed
	Refused  CopyStatus = "refused"  // it could not be written, which fails the run
)

// Copy is an output's published copy.
type Copy struct {
	Output string     `json:"output"`
	Path   string     `json:"path"`
	Status CopyStatus `json:"status"`
	Detail string     `json:"detail,omitempty"`
}
