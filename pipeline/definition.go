// Package pipeline holds a pipeline's definition as plain data, its addresses and its graph.
package pipeline

import (
	"fmt"
	"regexp"
	"time"

	"baton/contracts"
	"baton/gates"
)

// MaxInstances is the most stage instances that one run may have.
const MaxInstances = 200_000

// Definition is a valid pipeline: what its blocks declare, and an Evaluator for what only a run can tell.
type Definition struct {
	Name        string
	Description string
	Dir         string // absolute
	Source      Source
	Budget      Budget
	Pools       map[string]int
	Tools       []string // folders relative to Dir, the defaults included
	Mask        []*regexp.Regexp
	// Secrets lists every name that any stage, check or fix declares as a secret.
	Secrets []string
	// Variables holds each variable's value as it would be written in HCL. Those with no value are absent.
	Variables map[string]string
	// Hidden holds the values of variables, locals and env entries that are named like a key, token or password.
	Hidden []string

	// Keep is how long unused results stay.
	Keep     time.Duration
	Schedule *Schedule
	Notifies []*Notify

	// These are blocks, in written order with files sorted by name. Those inside modules are among them.
	Stages  []*Stage
	Gates   []*Gate
	Modules []*Module
	// Repeated holds the blocks that have a for_each.
	Repeated map[Address]bool

	Graph     *Graph
	Evaluator Evaluator
}

// Source is a place in the definition.
type Source struct {
	File string `json:"file"` // relative to the pipeline's folder
	Line int    `json:"line"`
}

func (s Source) String() string { return fmt.Sprintf("%s:%d", s.File, s.Line) }

// Budget bounds a run or a case. Zero means no bound.
type Budget struct {
	Time time.Duration
	// Open says that a time is declared, but that its value is not at hand, as when a variable is unset.
	Open bool
}

// Bounds reports whether a run has a limit from it.
func (b Budget) Bounds() bool { return b.Time > 0 || b.Open }

// Claim is what a command occupies while it runs.
type Claim struct {
	Pool string
	CPUs int // job slots; at least 1
}

// Stage is a declared stage.
type Stage struct {
	Addr   Address
	Source Source
	// Reads lists every output that any of its expressions, or those of a fix for it, may use.
	Reads      []OutputRef
	After      []Address // stages and gates
	Inputs     []Input
	Outputs    []Output
	Claim      Claim
	HasTimeout bool
	// Always runs it once what it needs has settled, failed or not. Its inputs hold only what exists.
	Always       bool
	Irreversible bool
	Instance
}

// Input is a declared input.
type Input struct {
	Name   string
	Source Source
	From   []OutputRef // every output that it may take; empty for a path or glob
	Waived bool        // must_read = false
}

// Output is a declared output.
type Output struct {
	Name       string
	Source     Source
	Folder     bool
	Published  bool
	Supersedes []OutputRef // the drafts that it replaces
}

// Gate is a declared gate.
type Gate struct {
	Addr   Address
	Source Source
	Guards []Address
	// Reads lists every output that its condition or any of its checks may use.
	Reads    []OutputRef
	After    []Address // stages and gates
	Checks   []*Check  // in written order, without the two that every gate has
	Fixes    []*Fix    // in written order
	HasWhen  bool
	FailFast bool
	Rounds   int  // the default applied
	Stall    int  // the default applied
	Written  bool // order = "written"
	Budget   Budget
	// Pipeline is the name in the pipeline block of the module that declares it. It is empty at the top.
	Pipeline string
	Instance
}

// CheckKind says how a check judges.
type CheckKind string

// The kinds of check.
const (
	CheckRun      CheckKind = "run"   // by exit status
	CheckValue    CheckKind = "value" // by a number against limits, from an expression, a command or both
	CheckAssert   CheckKind = "assert"
	CheckFindings CheckKind = "findings"
	CheckApprove  CheckKind = "approve"
)

// Check is a declared check.
type Check struct {
	Name   string
	Source Source
	Kind   CheckKind
	Reads  []OutputRef
	Claim  Claim
	// Limits are those of a CheckValue, as far as they are known before a run.
	Limits     gates.Limits
	HasCommand bool
	HasTimeout bool
	Pending    *Pending
	// Digest covers the block as written, less layout and comments, the values of the variables
	// and locals it uses, and the project files it names.
	Digest contracts.Digest
}

// Pending says which exit statuses of a check's command mean "ask again later".
type Pending struct {
	Exit    []int
	Every   time.Duration
	Timeout time.Duration // after which the check fails
}

// OnWorld reports whether the check looks at something other than results, so that no verdict of it can be reused.
func (c *Check) OnWorld() bool {
	return c.Pending != nil || (len(c.Reads) == 0 && c.Kind != CheckApprove)
}

// Fix is a declared fix.
type Fix struct {
	Name       string
	Source     Source
	Stage      Address  // the default applied; zero for a fix that acts on the world
	On         []string // check names, the default applied
	Sets       []string // the params that it sets
	HasCommand bool
	Do         bool // it acts on the world, and no stage reruns
	Feedback   bool
	Repeat     int // the default applied
	LastResort bool
	// Digest covers what the fix does: its stage, set, run, uses, secrets, ignore and feedback as written (less layout
	// and comments), the locals they use as written, and the project files they name. Hit rates are kept under it.
	Digest contracts.Digest
	// Variant covers Digest, on, repeat, and the values of the variables that the fix uses.
	// A case counts a fix as edited when it changes.
	Variant contracts.Digest
}
