package stages

import (
	"time"

	"baton/contracts"
)

// Ending is how an attempt ended.
type Ending string

// The endings. A command that both exits non-zero and changes an input has Crashed, with the breach listed.
const (
	Succeeded Ending = "succeeded"
	Crashed   Ending = "crashed" // a non-zero exit or a signal
	TimedOut  Ending = "timed_out"
	Breached  Ending = "breached"
)

// Exit statuses that mean the command never started, as in the shell.
const (
	ExitNotExecutable = 126
	ExitNotFound      = 127
)

// StdoutLimit is how much of a check's standard output is kept.
const StdoutLimit = 1 << 20

// Result is what came of an attempt. All its text is masked.
type Result struct {
	Ending   Ending        `json:"ending"`
	ExitCode int           `json:"exit_code"` // 128 plus the number of a fatal signal
	Duration time.Duration `json:"duration"`  // of the command alone
	// Folder is where the command started, as an absolute path. It is gone, but what tools printed may name it.
	Folder string `json:"folder,omitempty"`
	// Outputs are in the store, by output name. Only a report is kept when the attempt did not succeed.
	Outputs  map[string]contracts.Content `json:"outputs,omitempty"`
	Breaches []contracts.Breach           `json:"breaches,omitempty"`
	Readings map[string]contracts.Reading `json:"readings,omitempty"` // by input name
	// Stdout is the last StdoutLimit bytes of standard output, and StdoutCut says that there was more.
	Stdout    string `json:"stdout,omitempty"`
	StdoutCut bool   `json:"stdout_cut,omitempty"`
	// Tail is the last lines that a command printed when it did not succeed.
	Tail string `json:"tail,omitempty"`
	// Hint is a likely cure, such as the uses line to add.
	Hint string `json:"hint,omitempty"`
	// Unequipped says that the command failed for want of a project file, module or script, so that the failure
	// says nothing about its inputs.
	Unequipped bool `json:"unequipped,omitempty"`
	Told       Told `json:"told,omitzero"`
}

// Told is what the command appended to $BATON_TELL.
type Told struct {
	Dollars float64  `json:"dollars,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Stop    string   `json:"stop,omitempty"` // a reason to end the case and hand over
	// WakeIn is when a paced loop is to run next.
	WakeIn *time.Duration `json:"wake_in,omitempty"`
}
