package pipeline

import (
	"context"
	"encoding/json"
	"time"

	"baton/contracts"
	"baton/gates"
	"baton/gates/measure"
	"baton/stages"
	"baton/stages/script"
)

// Evaluator works out the parts of a definition that depend on files and results.
// Its methods are called from many goroutines at once. Each error names its place in the definition.
type Evaluator interface {
	// Expand gives the instances of every block. The world has the outputs that no gate can change any more.
	// What goes wrong with one block is told in its stand-in; an error, such as too many instances, ends the run.
	Expand(ctx context.Context, world PartialWorld) (*Expansion, error)
	// When evaluates the condition of a stage or gate. With none it is true.
	When(ctx context.Context, instance Address, world World) (bool, error)
	// Stage resolves a stage, with fixes applied in order: each set builds on the params before it, and the last run wins.
	Stage(ctx context.Context, instance Address, fixes []AppliedFix, world World) (*StageTask, error)
	// Check resolves all of a check that can be known before its command runs.
	Check(ctx context.Context, gate Address, check string, world World) (*CheckTask, error)
	// Observe evaluates a check's value, assert, message, findings and limits, given what its command printed.
	Observe(ctx context.Context, gate Address, check, stdout string, world World) (*Observation, error)
	// Do resolves the command of a fix that acts on the world. The fix's Values are those of the verdict that it answers.
	Do(ctx context.Context, fix AppliedFix, world World) (*Task, error)
}

// World is what an expression may ask of a run.
type World interface {
	// Output gives the absolute path of an output's stored result, or false when its stage was skipped.
	Output(ref OutputRef) (path string, ok bool)
	// Measure takes a measure; see measure.Meter.Take.
	Measure(ctx context.Context, name string, files []measure.File, fields []string) (json.RawMessage, error)
}

// PartialWorld is a World in which some stages have yet to settle.
type PartialWorld interface {
	World
	// Settled reports whether Output's answer for the stage's outputs is final.
	Settled(stage Address) bool
}

// SkippedError says that an evaluation needs an output of a skipped stage.
type SkippedError struct{ Needs OutputRef }

func (e *SkippedError) Error() string { return "it needs " + e.Needs.String() + ", which was skipped" }

// AppliedFix is a fix in a stage's recipe.
type AppliedFix struct {
	Gate Address
	Fix  string
	// Values are the checks' values in the verdict that the fix answered, for check.NAME.value.
	Values map[string]float64
}

// Task is a resolved command with what it needs and promises.
type Task struct {
	// Project is set inside a module: its scripts, uses and tools are its own. Other paths are still the pipeline's.
	Project *stages.Project
	Command script.Command
	Env     map[string]string
	PassEnv []string
	Secrets []string
	Uses    []string // globs
	Inputs  []TaskInput
	Outputs []TaskOutput
	Timeout time.Duration
	Cache   Cache
}

// TaskInput is a resolved input. An optional input with nothing to take is left out.
type TaskInput struct {
	Name    string
	Source  Source
	Members []Member
	Read    stages.ReadRule
}

// Member is one file or folder of an input: an output, or else a path that existed when it was evaluated.
type Member struct {
	At   string // where it is laid
	From *OutputRef
	Path string // as spelled on disk; absolute, or relative to the pipeline's folder
}

// TaskOutput is a resolved output.
type TaskOutput struct {
	stages.Output        // Schema is left unset
	SchemaPath    string // absolute, or relative to the pipeline's folder
	Publish       string // absolute, or relative to the pipeline's folder
}

// Cache says whether a result with the same key may be reused by a later run.
type Cache struct {
	Enabled bool
	MaxAge  time.Duration // zero: any age
}

// Retry says how to ride out passing faults.
type Retry struct {
	Attempts int           // in all; at least 1
	Backoff  time.Duration // before the second attempt, doubled for each after it
	OnExit   []int         // empty: any crash or timeout
}

// StageTask is a resolved stage.
type StageTask struct {
	Task
	Retry Retry
	// Params are the values in force, each as it would be written in HCL.
	Params map[string]string
}

// CheckTask is a check that is ready to be carried out.
type CheckTask struct {
	Skip bool  // its condition is false
	Task *Task // nil when it runs no command; a ${report} is among the outputs
	// Question and Show belong to an approval.
	Question string
	Show     []OutputRef
}

// Observation is what a check's expressions gave.
type Observation struct {
	Value    *float64 // nil without a value expression
	Limits   gates.Limits
	Assert   *bool
	Message  string // evaluated only when Assert is false
	Findings []contracts.Finding
}
