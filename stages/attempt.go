// Package stages describes one attempt at a command and what came of it. It knows nothing of gates or the graph.
package stages

import (
	"context"
	"time"

	"baton/contracts"
	"baton/stages/script"
)

// Attempt is everything needed to run a command once, as a value that could be sent to another machine.
type Attempt struct {
	// Owner names the stage or check in messages, such as "stage.edit".
	Owner   string            `json:"owner"`
	Command script.Command    `json:"command"`
	Env     map[string]string `json:"env,omitempty"`
	PassEnv []string          `json:"pass_env,omitempty"` // names and globs
	Secrets []string          `json:"secrets,omitempty"`  // names; the values are read where the command runs
	Inputs  []Input           `json:"inputs,omitempty"`
	// Files are laid in like inputs but need not be opened: project files, and an earlier result under previous/.
	// One with no At is a file named by absolute path, which is only watched for change.
	Files   []File        `json:"files,omitempty"`
	Outputs []Output      `json:"outputs,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"` // zero: none
	// Feedback is the content of the file $BATON_FEEDBACK. Without it the variable is unset.
	Feedback []byte `json:"feedback,omitempty"`
	// Summary is the content of the file $BATON_SUMMARY. Without it the variable is unset.
	Summary []byte `json:"summary,omitempty"`
	// Project replaces the runner's own, for a command that belongs to a module.
	Project *Project `json:"project,omitempty"`
	// Scratch names the lasting folder $BATON_SCRATCH. Without it the folder goes with the attempt.
	Scratch string `json:"scratch,omitempty"`
	// KeepStdout asks for Result.Stdout.
	KeepStdout bool `json:"keep_stdout,omitempty"`
	// Log names the attempt's log, relative to the state folder. The file exists once the command has printed.
	Log string `json:"log"`
}

// Project is the folder that a command's files come from, with the folders of tools that are linked in from it.
type Project struct {
	Dir   string   `json:"dir"` // absolute
	Tools []string `json:"tools,omitempty"`
}

// File is content laid into the attempt's folder.
type File struct {
	At      string            `json:"at"`     // slash-separated, relative to the attempt's folder
	Origin  string            `json:"origin"` // for messages: "stage.proofread.text", or a path as the user wrote it
	Content contracts.Content `json:"content"`
}

// Input is a declared input: one file or folder, or the members of a collection or glob.
type Input struct {
	Name    string   `json:"name"`
	Members []File   `json:"members"`
	Read    ReadRule `json:"read"`
}

// ReadRule says how much of an input the command must open. A folder is opened when one of its files is.
type ReadRule string

// The read rules.
const (
	ReadEach       ReadRule = "each"       // every member
	ReadAny        ReadRule = "any"        // at least one member
	ReadWaived     ReadRule = "waived"     // nothing, though the audit still records what it saw
	ReadExpression ReadRule = "expression" // an expression has read it already
)

// Output is a file or folder that the command promises to leave.
type Output struct {
	Name       string `json:"name"`
	At         string `json:"at"` // slash-separated, relative to the attempt's folder
	Folder     bool   `json:"folder,omitempty"`
	AllowEmpty bool   `json:"allow_empty,omitempty"`
	// Schema is a JSON Schema file that the output must satisfy. Its At is unused.
	Schema *File `json:"schema,omitempty"`
	// Report marks a check's ${report}: it may be absent, is kept whatever the exit status, and is masked like a log.
	Report bool `json:"report,omitempty"`
}

// Runner carries out attempts, any number at once.
type Runner interface {
	// Run returns an error when the command could not be given a fair try: ctx ended, the disk is
	// full, a secret is not set. Whatever the command itself does wrong is in the Result.
	Run(ctx context.Context, attempt Attempt) (Result, error)
}
